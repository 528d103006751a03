"""`war upgrade status` and `war upgrade finish`."""

import click

from events.redis.upgrade import WATCH_SECONDS
from events.schema import timestamps
from service import __version__
from service.cli import terminal
from service.cli.operator.options import opened, store_options
from service.settings import Settings
from service.wiring import Services


@click.group()
def upgrade() -> None:
    """See where a rolling upgrade stands, and finish it."""


@upgrade.command()
@terminal.json_option
@store_options
def status(settings: Settings, as_json: bool) -> None:
    """Show whether the upgrade is finished, and when a node of an older release last ran."""
    with opened(settings) as services:
        _show(services, as_json)


@upgrade.command()
@terminal.json_option
@store_options
def finish(settings: Settings, as_json: bool) -> None:
    """Allow all that this release adds, and keep older releases out from now on.

    Run it when every node is of this release. Afterwards, going back takes a restore.
    """
    with opened(settings) as services:
        if not (services.settings.embedded or services.upgrade.keeps_older_releases_out()):
            terminal.note(f"Watching for nodes of an older release, for {WATCH_SECONDS} seconds.")
            services.upgrade.require_no_older_node()
        services.upgrade.finish()
        if services.upgrade.older_node_last_ran():
            # Older nodes index a name in fewer ways, and can count a void game whose end was lost.
            terminal.note(
                "Older releases are now kept out. What their nodes derived is made again."
            )
            with terminal.progress("Rebuilding") as step:
                damaged = services.rebuilder.run(step)
            terminal.note_damaged(damaged)
        _show(services, as_json)


def _show(services: Services, as_json: bool) -> None:
    upgrade, format = services.upgrade, int(services.metadata.format())
    finished, can_roll_back = upgrade.is_finished(), not upgrade.keeps_older_releases_out()
    last = upgrade.older_node_last_ran()
    older_node_at = timestamps.to_text(last) if last else None
    lines = [f"This is War {__version__}, and the store is in format {format}."]
    if not finished:
        lines.append(
            "The upgrade is not finished, so what an older node could not handle is refused. "
            f"Once every node is of {__version__}, run `war upgrade finish`."
        )
    elif can_roll_back:
        lines.append("The upgrade is finished: this store needs no command.")
    else:
        lines.append("The upgrade is finished.")
    lines.append(
        "The previous release can still use the store, so going back needs no restore."
        if can_roll_back
        else "Older releases refuse the store, so going back takes a restore."
    )
    if older_node_at:
        lines.append(f"A node of an older release was last seen running at {older_node_at}.")
    if not services.keyring.current():
        terminal.note("No node has started on this store. If one should have, check --redis-url.")
    if as_json:
        terminal.print_json(
            {
                "version": __version__,
                "format": format,
                "finished": finished,
                "can_roll_back": can_roll_back,
                "older_node_seen_at": older_node_at,
            }
        )
    else:
        click.echo("\n".join(lines))
