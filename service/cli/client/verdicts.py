"""`war verify` and `war audit`: the same checks, on a file or by the service."""

import sys
import textwrap
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click
import msgspec
from more_itertools import chunked, flatten
from rich.text import Text

from events.errors import Refused
from events.schema.ids import typed_game_id, typed_tournament_id
from projections.game import moments, replay
from projections.game.views import View
from service.audit.audit import audit_record
from service.audit.findings import HEX_64
from service.audit.headline import PRESET
from service.audit.narration import narrate
from service.audit.receipts import Receipt
from service.audit.record import Record, parse_events
from service.audit.report import CheckView
from service.audit.seat_names import seat_in_words
from service.cli import terminal
from service.cli.client.files import read_receipts, read_record
from service.cli.client.http import Client, client_options, game_path
from service.cli.client.log.inclusion import entry_of, with_inclusion
from service.cli.client.log.inputs import KeyOf, read_text_as
from service.cli.client.tournaments import lines
from service.cli.client.tournaments import verdict as tournament
from service.cli.terminal import BadInput, plain
from service.cli.typed import UserPath, names_a_file
from service.results_log.notes import Proof, VerifierKey

_RECEIPTS_IN_A_BODY = 150
_COLOURS = {"verified": "bold green", "consistent": "bold yellow", "failed": "bold red"}

_saved = UserPath(allow_dash=True, readable=False, path_type=Path)
receipt_option = click.option(
    "--receipt",
    "receipt_files",
    multiple=True,
    type=_saved,
    metavar="FILE",
    help="Receipts that a player kept, or a reply that holds one. May be repeated.",
)
_round_option = click.option(
    "--round", "number", type=click.IntRange(0), help="Also give the account of this round."
)


@click.command()
@click.argument("file", type=_saved)
@click.argument("games", nargs=-1, type=UserPath(readable=False, path_type=Path))
@receipt_option
@click.option(
    "--key",
    envvar="WAR_KEY",
    metavar="HEX",
    help="The public key that must have signed the record.",
)
@click.option(
    "--proof",
    "proof_file",
    type=_saved,
    metavar="FILE",
    help="From the service's route …/ID/proof.",
)
@click.option("--log-key", type=KeyOf(), help="The results log's key, to check --proof with.")
@click.option(
    "--url", metavar="URL", help="Ask this service what is void, and for a tournament's games."
)
@_round_option
@terminal.json_option
def verify(
    file: Path,
    games: Sequence[Path],
    receipt_files: Sequence[Path],
    key: str | None,
    proof_file: Path | None,
    log_key: VerifierKey | None,
    url: str | None,
    number: int | None,
    as_json: bool,
) -> None:
    """Check a record with no server, no Redis and no network.

    FILE is a game's record or a tournament's. GAMES are the records of a tournament's games, or
    folders that hold them.
    """
    if (proof_file is None) != (log_key is None):
        raise BadInput("--proof and --log-key go together. GET /v1/log gives the key.")
    key = None if key is None else key.lower()
    if key is not None and not HEX_64.fullmatch(key):
        raise click.BadParameter(
            "a key is 64 hex digits, as /v1/keys shows it.", param_hint="--key"
        )
    if not names_a_file(str(file)) and (game := typed_game_id(str(file))):
        raise BadInput(f"That names a game, and no file that is here. Try: war audit {game}")
    if not names_a_file(str(file)) and (id := typed_tournament_id(str(file))):
        raise BadInput(f"No such file is here. A tournament's record: /v1/tournaments/{id}/record")
    if file.resolve() in [kept.resolve() for kept in receipt_files]:
        raise BadInput("A record cannot vouch for itself. Give a receipt that a player kept.")
    record = read_record(file, or_tournament=True)
    if games and not record.is_tournament:
        raise BadInput(f"{file} is a game's record. Only a tournament's is followed by more.")
    if number is not None and record.is_tournament:
        raise BadInput("--round is for a game's record, and this is a tournament's.")
    receipts = list(flatten(map(read_receipts, receipt_files)))
    proof = proof_file and read_text_as(Proof.parse, proof_file, "a proof")
    if record.is_tournament:
        report, entry_in = tournament.check(record, receipts, key, games, url), tournament.entry_of
    else:
        voided = _is_void(url, record.receipt.game) if url else None
        report, entry_in = dict(audit_record(record, receipts, key, voided)), entry_of
    if number is not None:
        report["round"] = {"round": number, "account": _account_in(record, number, report)}
    if proof and log_key:
        entry = None if report["verdict"] == "failed" else entry_in(record)
        report |= with_inclusion(report, entry, proof, log_key)
        if not (url or record.is_tournament) and report["verdict"] != "failed":
            report["summary"] += " A later ruling may have voided it, which --url would ask."
    _finish(report, as_json)


def _is_void(url: str, game: str) -> bool:
    client = Client(url)
    try:
        with client.http:
            rulings = client.get(f"{game_path(game)}/rulings")["rulings"]
    except Refused as refusal:
        # Not exit 1, which would say that the record was forged.
        raise BadInput(f"Could not ask whether the game is void. {refusal.detail}") from None
    return bool(rulings and rulings[-1]["voided"])


@click.command()
@click.argument("game", metavar="ID|LINK")
@receipt_option
@_round_option
@terminal.json_option
@client_options
def audit(
    client: Client, game: str, receipt_files: Sequence[Path], number: int | None, as_json: bool
) -> None:
    """Have the service check a game, and tell what happened in a round."""
    if game.lower().endswith(".json") and names_a_file(game):
        if not typed_game_id(game):
            raise BadInput(f"That is a file, and no game's id. Try: war verify {game}")
        terminal.note(f"This checks the service's copy. To check the file: war verify {game}")
    path = game_path(game)
    report = _ask(client, path, list(flatten(map(read_receipts, receipt_files))))
    if number is not None:
        try:
            report["round"] = client.get(f"{path}/rounds/{number}")
        except Refused as refusal:
            if report["verdict"] != "failed":
                raise (
                    BadInput(refusal.detail) if refusal.code == "round_not_found" else refusal
                ) from None
            report["round"] = {"round": number, "account": [refusal.detail]}
    _finish(report, as_json)


def _ask(client: Client, path: str, receipts: list[Receipt]) -> dict[str, Any]:
    """Sends the receipts in batches that fit a body. The newest prove the most, and go last."""
    receipts = sorted(receipts, key=lambda receipt: -receipt.version)
    batches = list(chunked(receipts, _RECEIPTS_IN_A_BODY))[::-1] or [[]]
    reports: list[dict[str, Any]] = [
        client.post(f"{path}/audit", {"receipts": msgspec.to_builtins(batch)}) for batch in batches
    ]
    failed = [report for report in reports if report["verdict"] == "failed"]
    report = min(failed, key=lambda report: report["first_bad_version"]) if failed else reports[-1]
    others = [receipt for each in reports if each is not report for receipt in each["receipts"]]
    if others:
        counts = Counter(receipt["status"] for receipt in others)
        report["summary"] += (
            f" Of the other receipts: {', '.join(f'{n} {s}' for s, n in counts.items())}."
        )
    return {**report, "receipts": report["receipts"] + others}


def _account_in(record: Record, number: int, report: View) -> list[str]:
    """Tells the round from events that passed the audit, since anything may follow a bad one."""
    first_bad = report["first_bad_version"]
    sound = record.events[: first_bad - 1] if first_bad else record.events
    try:
        events, people = parse_events(sound)
        versions = moments.versions_to_tell(
            lambda version: events[version - 1], len(events), number
        )
        before = replay.fold(events[: versions[0] - 1]) if versions[0] > 1 else None
        return narrate(
            before, events[versions[0] - 1 : versions[-1]], people, report["verdict"] == "verified"
        )
    except (ValueError, Refused) as error:
        if report["verdict"] != "failed":
            raise BadInput(str(error)) from None
        return ["The record cannot be trusted as far as this round."]


def _finish(report: View, as_json: bool) -> None:
    if as_json:
        terminal.print_json(report)
    elif "tournament" in report:
        print_checks(f"Checks on tournament {report['tournament']}", report["checks"])
        if report["places"]:
            click.echo("\n".join(["", *lines.places(report["places"], report["names"])]))
        print_verdict(report["verdict"], report["summary"])
    else:
        print_report(report)
    sys.exit(report["verdict"] == "failed")


def print_report(report: View) -> None:
    console = terminal.console()
    if report.get("preset"):
        console.print(PRESET + "\n", style="bold yellow", soft_wrap=True)
    if "round" in report:
        console.print(plain(f"Round {report['round']['round']}"), style="bold")
        for sentence in report["round"]["account"]:
            click.echo(_wrapped(sentence, 2, console.width))
        console.print()

    print_checks(f"Checks on game {report['game']}", report["checks"])
    if seats := report["protection"]:
        console.print("\nProtection", style="bold")
        _print_rows([(Text(seat_in_words(s["seat"])), s["level"], s["detail"]) for s in seats])

    if report.get("voided") is not None:
        console.print(
            "\n" + plain(f"In the service's log, this game is {report['log_reference']}.")
        )
    print_verdict(report["verdict"], report["summary"])


def print_checks(title: str, checks: Sequence[CheckView]) -> None:
    terminal.console().print(plain(title), style="bold", soft_wrap=True)
    _print_rows([(_mark(check), check["name"], check["detail"]) for check in checks])


def print_verdict(verdict: str, summary: str) -> None:
    word = Text(verdict.upper(), _COLOURS[verdict])
    terminal.console().print(Text("\n") + word + f": {plain(summary)}", soft_wrap=True)


def _mark(check: CheckView) -> Text:
    if not check["ok"]:
        return Text("FAIL", "bold red")
    return Text("ok", "green") if check["complete"] else Text("-", "dim")


def _print_rows(rows: Sequence[tuple[Text, str, str]]) -> None:
    """Wrapped between words only, so that a key or a hash can be copied whole."""
    console = terminal.console()
    mark_width = max(len(mark) for mark, _, _ in rows)
    name_width = max(len(name) for _, name, _ in rows)
    for mark, name, detail in rows:
        lead = (
            Text("  ") + mark + " " * (mark_width - len(mark)) + f"  {plain(name):{name_width}}  "
        )
        console.print(lead + _wrapped(detail, len(lead), console.width).lstrip(), soft_wrap=True)


def _wrapped(text: str, indent: int, width: int) -> str:
    margin = " " * indent
    return textwrap.fill(
        plain(text),
        max(width, indent + 20),
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )
