"""`war projections` and `war rebuild`."""

import sys
from contextlib import suppress

import click

from projections.engine.runner import NotCurrent
from service.cli import terminal
from service.cli.operator.options import opened, store_options
from service.cli.terminal import count
from service.cli.typed import choice
from service.settings import Settings


@click.command()
@click.argument("name", required=False)
@terminal.json_option
@store_options
def projections(settings: Settings, name: str | None, as_json: bool) -> None:
    """Show each projection's version, state and lag, or with NAME what that one holds."""
    with opened(settings) as services:
        runner = services.projections
        if name is not None:
            name = choice(name, runner.names, "projection")
            # With no service running, nothing else would build it. Otherwise it is shown as it is.
            with suppress(NotCurrent):
                runner.require_current([name])
            terminal.print_json(runner.show(name))
        statuses = [status for status in runner.statuses() if name in (None, status.name)]
    if as_json and name is None:
        terminal.print_json({"projections": [status._asdict() for status in statuses]})
    else:
        width = max(len(status.name) for status in statuses)
        for each in statuses:
            line = f"{each.name:{width}}  version {each.version}  {each.state:8}  lag {each.lag:,}"
            if name is None or each.state != "current":
                click.echo(terminal.plain(f"{line}  {each.detail or ''}".strip()), err=bool(name))
    sys.exit(any(status.state == "failing" for status in statuses))


@click.command()
@terminal.json_option
@store_options
def rebuild(settings: Settings, as_json: bool) -> None:
    """Make every projection again from the games' events, while the service goes on answering."""
    with opened(settings) as services:
        index = services.read_models.live("game_index")
        with terminal.progress("Rebuilding", index.game_count() or None) as step:
            damaged = services.rebuilder.run(step)
        games = index.game_count()
    terminal.note_damaged(damaged)
    terminal.result(
        {"games": games, "damaged": damaged}, f"Rebuilt from {count(games, 'game')}.", as_json
    )
    sys.exit(bool(damaged))
