"""`war journal`, and applying a saved one after a restore."""

from collections.abc import Sequence
from pathlib import Path

import click
import msgspec

from events.schema.journal import ENTRY_TYPES, JournalEntry, chained
from service import json_input
from service.cli import terminal
from service.cli.operator.options import opened, operator, rewrite_files, store_options
from service.cli.operator.reapplying import reapply
from service.cli.terminal import BadInput, Failure, count
from service.cli.typed import UserPath, game_id
from service.operations.user_files import DASH
from service.settings import Settings
from service.wiring import Services

saved_journal = UserPath(exists=True, dir_okay=False, allow_dash=True, path_type=Path)


@click.command()
@click.option(
    "--type",
    "types",
    multiple=True,
    type=click.Choice(ENTRY_TYPES, case_sensitive=False),
    metavar="TYPE",
    help="Only entries of this type. May be repeated.",
)
@click.option("--game", type=game_id, metavar="ID", help="Only entries about this game.")
@click.option(
    "--after", type=click.IntRange(0, 2**53), default=0, help="Only entries after this version."
)
@click.option(
    "--apply",
    "saved",
    type=saved_journal,
    help="After a restore: revoke, erase and rule again as this saved journal says. "
    "- is standard input.",
)
@click.option(
    "--json", "as_json", is_flag=True, help="Print one entry a line, to save or to parse."
)
@store_options
def journal(
    settings: Settings,
    types: Sequence[str],
    game: str | None,
    after: int,
    saved: Path | None,
    as_json: bool,
) -> None:
    """Print what was done to the service, and by whom."""
    if saved and (types or game or after):
        raise click.UsageError("--apply takes the whole journal, and no filter.")
    entries = read_saved(saved) if saved else None
    with opened(settings) as services:
        if entries is not None:
            terminal.result(*apply_saved(services, entries), as_json)
        elif types or game or after:
            for entry in services.journal.read(set(types) or ENTRY_TYPES, game or "", after):
                _print(entry, as_json)
        else:
            try:
                for entry in chained(services.journal.everything()):
                    _print(entry, as_json)
            except ValueError as error:
                raise Failure(f"The journal has been altered: {error}.") from None


def read_saved(path: Path) -> list[JournalEntry]:
    """Reads what `war journal --json` printed, one entry a line or as one list."""
    try:
        with click.open_file(path, "rb") as file:
            saved = json_input.parse_json_or_lines(json_input.text_of(file.read()))
        rows = saved if isinstance(saved, list) else [saved]
        if not rows:
            raise ValueError("it is empty")
        return list(chained(msgspec.convert(rows, list[JournalEntry])))
    except (ValueError, msgspec.ValidationError) as error:
        source = "Standard input" if path == DASH else path
        raise BadInput(
            f"{source} cannot be read as a whole journal: {error}. `war journal --json` writes one."
        ) from None


def apply_saved(services: Services, entries: Sequence[JournalEntry]) -> tuple[dict[str, int], str]:
    """Returns the counts of what the journal held since the backup, and a sentence on them."""
    found = reapply(entries, services, operator())
    if found["name_erased"] and (remaining := rewrite_files(services)):
        raise Failure(" ".join(remaining))
    revoked = count(found["token_revoked"], "revocation")
    sentence = f"Applied {revoked} and {count(found['name_erased'], 'erasure')} again."
    if replaced := found["player_token_replaced"]:
        sentence += (
            f" Stopped {count(replaced, 'token')} that players had replaced since the backup. "
            "Their new ones are lost, so an app or an admin must replace them again."
        )
    if ruled := found["dispute_ruled"]:
        sentence += f" Restored {count(ruled, 'ruling')}, without the texts."
    if lost := found["dispute_lost"]:
        sentence += f" Lost {count(lost, 'dispute')} with no ruling, which must be opened again."
    return dict(found), sentence


def _print(entry: JournalEntry, as_json: bool) -> None:
    if as_json:
        click.echo(msgspec.json.encode(entry))
        return
    shown = {name: value for name, value in entry.data.items() if not name.endswith("_digest")}
    details = " ".join(f"{name}={value}" for name, value in shown.items() if value is not None)
    who = f"{entry.actor.role} {entry.actor.id}"
    click.echo(
        terminal.plain(f"{entry.version:4}  {entry.time}  {entry.type:19}  {who}  {details}")
    )
