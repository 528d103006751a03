"""`war log verify`: the monitor that anyone can run, from cron too."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path

import click

from events.errors import Refused
from events.schema.options import check_reference
from service.cli import terminal
from service.cli.client.http import Client, client_options
from service.cli.client.log.inputs import KeyOf, read_text_as
from service.cli.client.log.monitor import Monitor
from service.cli.client.log.remote import RemoteLog
from service.cli.client.verdicts import print_checks, print_verdict
from service.cli.terminal import BadInput
from service.cli.typed import UserPath
from service.operations import user_files
from service.results_log.notes import WITNESS, Checkpoint, Note, VerifierKey

_file = UserPath(dir_okay=False, readable=False, path_type=Path)


@click.group()
def log() -> None:
    """Check the results log, which proves the standings."""


@log.command()
@click.option("--key", required=True, type=KeyOf(), help="The log's key, from GET /v1/log.")
@click.option("--since", type=_file, help="A checkpoint that the log must extend.")
@click.option(
    "--save",
    type=_file,
    help="Keep the checkpoint here if all is well. It may be the file of --since. "
    "With FILE.sqlite beside it, the next run reads only new entries.",
)
@click.option("--league", type=check_reference, metavar="NAME", help="Compare this league's table.")
@click.option(
    "--witness",
    "witnesses",
    multiple=True,
    type=KeyOf(WITNESS),
    help="A witness that must have cosigned the checkpoint. May be repeated.",
)
@terminal.json_option
@client_options
def verify(
    client: Client,
    key: VerifierKey,
    since: Path | None,
    save: Path | None,
    league: str | None,
    witnesses: Sequence[VerifierKey],
    as_json: bool,
) -> None:
    """Read the log, work out the table, and compare it with the standings that all are shown.

    Exit 0 means that all holds, 1 that something does not, and 2 that it could not be checked.
    """
    with Monitor(RemoteLog(client), key, witnesses, league) as monitor:
        try:
            monitor.run(_kept(since, save), since and _ledger_beside(since))
            fault = next((check["detail"] for check in monitor.checks if not check["ok"]), None)
            if save and not fault:
                _save(monitor, save)
        except Refused as refusal:
            # Not exit 1, which would say that the service was caught.
            old = (
                " It may be of a release with no log." if refusal.code == "route_not_found" else ""
            )
            raise BadInput(f"The log could not be checked. {refusal.detail}{old}") from None
        except (OSError, sqlite3.Error) as error:
            raise BadInput(f"A file of the monitor's cannot be used: {error}.") from None
    checkpoint = monitor.note.checkpoint if monitor.note else None
    table = f"The standings of {league}" if league else "The standings"
    verdict, summary = "failed" if fault else "verified", fault or f"{table} follow from the log."
    if as_json:
        report = {
            "verdict": verdict,
            "summary": summary,
            "origin": checkpoint and checkpoint.origin,
            "size": checkpoint and checkpoint.size,
            "entries_read": monitor.entries_read,
            "checks": monitor.checks,
        }
        terminal.print_json(report)
    else:
        size = f", at size {checkpoint.size:,}" if checkpoint and not fault else ""
        print_checks(f"Checks on the log {key.name}{size}", monitor.checks)
        print_verdict(verdict, summary.partition(". ")[0].removesuffix(".") + ".")
    raise SystemExit(bool(fault))


def _kept(since: Path | None, save: Path | None) -> Checkpoint | None:
    if since is None:
        return None
    if save and since.resolve() == save.resolve() and not since.exists():
        terminal.note(f"There is no {since} yet, so this is taken for the first run.")
        return None
    return read_text_as(Note.parse, since, "a checkpoint").checkpoint


def _save(monitor: Monitor, path: Path) -> None:
    """The ledger goes first. One that does not fit the checkpoint beside it is passed over."""
    if user_files.is_replaceable(path):
        monitor.keep_ledger(_ledger_beside(path))
    with user_files.writing(path) as file:
        file.write(str(monitor.note).encode())


def _ledger_beside(checkpoint: Path) -> Path:
    return checkpoint.with_name(f"{checkpoint.name}.sqlite")
