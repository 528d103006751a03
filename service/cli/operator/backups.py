"""`war backup` and `war restore`."""

import sys
from pathlib import Path

import click
from msgspec.structs import replace

from events.errors import Unavailable
from events.schema.journal_events import BackupTaken, StoreRestored
from service.cli import terminal
from service.cli.operator.journal import apply_saved, read_saved, saved_journal
from service.cli.operator.options import opened, operator, require_secret, store_options
from service.cli.terminal import BadInput, Failure, count
from service.cli.typed import UserPath
from service.operations import backup_file, user_files
from service.operations import restore as restoring
from service.operations.backup import NEWEST_BACKUP
from service.runtime.embedded_redis import folder
from service.settings import Settings
from service.wiring import Services

_BACK_AGAIN = (
    "Tokens that were revoked since this backup work again, names that were erased since are back, "
    "and later disputes and rulings are gone. If you have a saved journal, run "
    "`war journal --apply FILE` before you start the service."
)


@click.command()
@click.argument(
    "file", type=UserPath(dir_okay=False, allow_dash=True, readable=False, path_type=Path)
)
@terminal.json_option
@store_options
def backup(settings: Settings, file: Path, as_json: bool) -> None:
    """Write everything to one file, while games go on. Guard it: it holds hidden cards.

    With - for FILE, it goes to standard output.
    """
    piped = user_files.is_standard_output(file)
    if piped and as_json:
        raise BadInput("--json needs a file, or the summary would be mixed with the backup.")
    if piped and sys.stdout.isatty():
        raise BadInput("A backup is not for a terminal. Name a file, or pipe it on.")
    with opened(settings) as services, terminal.progress("Backing up") as step:
        try:
            services.recorder.record(BackupTaken(), operator())
        except Unavailable as failure:
            # A store that takes no more writes needs its backup most.
            terminal.note(f"This backup is not in the journal. {failure.detail}")
        began, taken = services.now(), services.begin_backup()
        secret = "" if settings.secret else folder.kept_secret(settings)
        try:
            backup_file.write(file, taken.format, taken.frames(secret, step))
        except BrokenPipeError:
            raise Failure("The backup is not whole: its reader closed the pipe.") from None
        try:
            services.metadata.set(NEWEST_BACKUP, str(began))
        except Unavailable as failure:
            terminal.note(f"This backup is whole, but the metrics miss it. {failure.detail}")
    games = count(taken.games, "game")
    if piped:
        terminal.note(f"Wrote {games} to standard output.")
    else:
        summary = {"games": taken.games, "file": str(file)}
        terminal.result(summary, f"Wrote {games} to {file}.", as_json)
    terminal.note_damaged(taken.damaged)
    sys.exit(bool(taken.damaged))


@click.command()
@click.argument("file", type=UserPath(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--journal",
    "saved",
    type=saved_journal,
    help="From `war journal --json`. Later revocations, erasures and rulings are done again.",
)
@terminal.json_option
@store_options
def restore(settings: Settings, file: Path, saved: Path | None, as_json: bool) -> None:
    """Fill an empty store from a backup. With - for FILE, it comes from standard input."""
    if file == saved == user_files.DASH:
        raise BadInput("The backup and the journal cannot both come from standard input.")
    require_secret(settings)
    entries = read_saved(saved) if saved else None
    source = click.get_current_context().with_resource(user_files.rereadable(file))
    games, secret = restoring.inspect(source)
    with opened(settings, create=True) as empty:
        empty.restorer.require_empty()
        secret = settings.secret or folder.keep_secret(
            settings, secret or folder.kept_secret(settings)
        )
        services = Services(replace(empty.settings, secret=secret), empty.redis)
        with terminal.progress("Restoring", games) as step:
            services.restorer.run(source, services.signer.public_key, step)
        services.recorder.record(StoreRestored(games, bool(saved)), operator())
        terminal.note(_BACK_AGAIN if entries is None else apply_saved(services, entries)[1])
        if settings.redis_url and not settings.archive_url and services.archive.is_claimed():
            archive = Path(settings.data_dir, "archive").absolute()
            terminal.note(f"Archived games went to {archive}. Give every node that archive.")
    terminal.result({"games": games}, f"Restored {count(games, 'game')}.", as_json)
