"""`war doctor`, `war archive` and `war erase`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from events.schema.names import clean_name
from service.cli import terminal
from service.cli.operator import archivers
from service.cli.operator.options import opened, operator, rewrite_files, store_options
from service.cli.terminal import Failure, count
from service.cli.typed import choice, game_id, random_id_in
from service.operations.doctor.examination import CHECKS
from service.operations.doctor.finding import Finding
from service.operations.erasure import SeveralPlayers
from service.runtime.preparation import as_last_started
from service.settings import Settings


class _Seconds(click.IntRange):
    name = "number of seconds"


@click.command()
@click.option(
    "--skip",
    multiple=True,
    metavar="CHECK",
    help="Leave out a check, named as in brackets after its finding. May be repeated. "
    "`games` is the slow one: it reads every event in Redis.",
)
@click.option(
    "--dismiss",
    multiple=True,
    type=game_id,
    metavar="GAME",
    help="Stop reporting that this game has failed its audit. May be repeated.",
)
@terminal.json_option
@store_options
def doctor(settings: Settings, skip: Sequence[str], dismiss: Sequence[str], as_json: bool) -> None:
    """Check Redis, the data, the secret and deliveries, and say what to do about each finding."""
    skip = [choice(name, CHECKS, "check") for names in skip for name in names.split(",")]
    with opened(settings, check_format=False) as services, terminal.progress("Checking") as step:
        if unknown := [game for game in dismiss if not services.audit_failures.dismiss(game)]:
            raise Failure(f"No failed audit is noted for {', '.join(unknown)}.")
        findings = as_last_started(services).doctor.examine(skip, step)
    left_out = [*skip]
    if not services.settings.secret:
        terminal.note("WAR_SECRET is not set, so the secret was not checked.")
        left_out.append("secret")
    if as_json:
        unchecked = {*left_out, *(finding.check for finding in findings if finding.unchecked)}
        terminal.print_json(
            {"ok": not findings, "findings": findings, "unchecked": sorted(unchecked)}
        )
    else:
        lines = [f"{_level(finding)}: {finding.text} [{finding.check}]" for finding in findings]
        click.echo("\n".join(map(terminal.plain, lines)) or "No problem was found.")
        if skip:
            terminal.note(f"Left out, as asked: {', '.join(skip)}.")
    sys.exit(bool(findings))


def _level(finding: Finding) -> str:
    return "error" if finding.fatal else "unchecked" if finding.unchecked else "warning"


@click.command()
@click.option(
    "--older-than",
    type=_Seconds(0),
    default=0,
    show_default=True,
    envvar="WAR_OLDER_THAN",
    metavar="SECONDS",
    help="Only games that ended at least this long ago.",
)
@terminal.json_option
@store_options
def archive(settings: Settings, older_than: int, as_json: bool) -> None:
    """Move ended games and the log's full tiles out of Redis. A game that fails its audit stays."""
    moved, left = 0, {}
    with opened(settings) as services:
        chosen = settings.archive_url or services.settings.embedded
        if not chosen and not services.archive.is_known_to_service():
            raise Failure(
                f"The service would not look for games in {Path(settings.data_dir).absolute()}. "
                "Pass the --archive-url that it uses, or run this in the folder where it runs."
            )
        with (
            archivers.started(services.settings) as move_all,
            terminal.progress("Archiving") as step,
        ):
            for game, failure in services.archiver.run(older_than, move_all):
                if failure:
                    left[game] = failure
                moved += not failure
                step()
            services.results_log.store.tiles.move_to_archive()
    for game, failure in left.items():
        terminal.note(f"Game {game} stays in Redis. {failure}")
    terminal.result({"archived": moved, "left": left}, f"Archived {count(moved, 'game')}.", as_json)
    sys.exit(bool(left))


@click.command()
@click.option(
    "--name",
    type=clean_name,
    metavar="TEXT",
    help="Everyone of this name, in any case: guests and the registered player.",
)
@click.option(
    "--game",
    "games",
    multiple=True,
    type=game_id,
    metavar="ID",
    help="With --name: only in this game. May be repeated.",
)
@click.option(
    "--player", metavar="ID", help="One registered player, and no guest of the same name."
)
@click.option(
    "--loose", is_flag=True, help="Also erase texts in which the name may be an ordinary word."
)
@terminal.json_option
@store_options
def erase(
    settings: Settings,
    name: str | None,
    games: Sequence[str],
    player: str | None,
    loose: bool,
    as_json: bool,
) -> None:
    """Remove a person's name everywhere. Their games still verify."""
    if (name is None) == (player is None) or (games and player):
        raise click.UsageError("Give --name, with or without --game, or else --player.")
    with opened(settings) as services:
        eraser = services.eraser
        try:
            erased = (
                eraser.erase_name(name, operator(), games, loose)
                if name
                else eraser.erase_player(random_id_in(player or ""), operator(), loose)
            )
        except SeveralPlayers as refusal:
            for each in refusal.players:
                external = f"  (external id {each.external_id})" if each.external_id else ""
                terminal.note(f"{each.id}  {each.name}{external}")
            raise
        # Even if nothing was found, since an earlier run may have been cut off just before this.
        erased.remaining = rewrite_files(services)
        if replicas := eraser.replicas():
            terminal.note(
                f"The files of {count(replicas, 'Redis replica')} are out of this command's reach. "
                "Run BGREWRITEAOF and then BGSAVE on each."
            )
    for remaining in erased.remaining:
        terminal.note(remaining)
    terminal.note_damaged(erased.damaged)
    for registered in erased.still_registered:
        terminal.note(f"A player's account has the name still: war erase --player {registered}")
    for dispute in erased.doubtful:
        terminal.note(
            f"A text in dispute {dispute} resembles the name, and was kept. If `war dispute show` "
            "shows that it means the person, run: war erase --loose --name NAME --game ID"
        )
    if not (erased.games or erased.player or erased.texts):
        raise Failure("Nobody of that name was found.")
    texts = f" and {count(erased.texts, 'text')}" if erased.texts else ""
    account = f", and from player {erased.player}" if erased.player else ""
    places = f"{count(len(erased.games), 'game')}{texts}{account}"
    terminal.result(erased, f"Erased the name from {places}.", as_json)
    sys.exit(bool(erased.damaged or erased.remaining))
