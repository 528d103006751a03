"""What `war verify` makes of a tournament's record."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from urllib.parse import quote

from msgspec import convert, to_builtins

from events.errors import Refused
from events.schema.ids import RANDOM_ID, is_game_id
from events.schema.tournament_events import Recorded, TournamentEnded
from projections.game.views import View
from service.audit.receipts import Receipt
from service.audit.record import Record
from service.cli import terminal
from service.cli.client.http import Client
from service.cli.client.tournaments import lines
from service.cli.client.tournaments.evidence import AuditedGames, find_records
from service.cli.terminal import BadInput
from service.results_log.entries import Entry, end_of
from service.tournaments.audit import audit_record

_PLAYER = re.compile(rf"(?<![\w-]){RANDOM_ID}\b")
_GAMES_NAMED = 5


def check(
    record: Record,
    receipts: Sequence[Receipt],
    key: str | None,
    games: Sequence[Path],
    url: str | None,
) -> dict[str, Any]:
    """Returns the audit, with what became of the games and what only the service can tell."""
    saved = find_records(games)
    with ExitStack() as stack:
        if service := Client(url) if url else None:
            stack.enter_context(service.http)
            service.ride_out_outages(terminal.note_outage)
        audited = AuditedGames(key or record.receipt.key.lower(), receipts, saved, service)
        try:
            today = _as_it_is_today(service, record) if service else None
            own = [receipt for receipt in receipts if not is_game_id(receipt.game)]
            report: dict[str, Any] = to_builtins(audit_record(record, own, key, audited))
        except Refused as refusal:
            # Not exit 1, which would say that the record was forged.
            raise BadInput(f"Could not ask the service. {refusal.detail}") from None
    report |= {
        "unchecked_games": audited.unchecked,
        "failed_games": [{"game": id, "detail": why} for id, why in audited.failed.items()],
        "voided_later": _voided_later(today, report) if today and report["places"] else None,
        "names": lines.names_in(today) if today else {},
    }
    summary = " ".join([report["summary"], *_more_sentences(report)])
    return report | {"summary": _with_names(summary, report["names"])}


def entry_of(record: Record) -> Entry | None:
    """Works out the results log's entry for a tournament's record that has passed its audit."""
    last = record.events[-1]
    return end_of(convert(last, Recorded)) if last["type"] == TournamentEnded.type else None


def _as_it_is_today(service: Client, record: Record) -> View:
    id = quote(record.receipt.game, safe="")
    tournament: View = service.get(f"/v1/tournaments/{id}")["tournament"]
    return tournament


def _voided_later(today: View, report: View) -> list[View]:
    """A void before the end is in the record. One after it changes nothing, and is not."""
    dropped = {void["game"] for void in report["voids"]}
    return [
        {"match": match["number"], "game": match["game"]}
        for match in today["matches"]
        if match["voided"] and match["game"] not in dropped
    ]


def _more_sentences(report: View) -> list[str]:
    told = [f"Game {each['game']} fails. {each['detail']}" for each in report["failed_games"]]
    if games := report["unchecked_games"]:
        more = f" and {len(games) - _GAMES_NAMED:,} more" if len(games) > _GAMES_NAMED else ""
        told.append(
            f"Unchecked: {', '.join(games[:_GAMES_NAMED])}{more}. "
            "Give their records, saved once they had ended, or --url."
        )
    if report["voided_later"] is None and report["places"]:
        told.append("A ruling after the end may have voided a game, which --url would ask.")
    return told + [
        f"Game {void['game']} of match {void['match']} was ruled void after the end, "
        "which changes no place."
        for void in report["voided_later"] or ()
    ]


def _with_names(text: str, names: dict[str, str]) -> str:
    """The id stays, since that is what the record proves. A name is only the service's word."""
    return _PLAYER.sub(lambda id: f'{id[0]} ("{names[id[0]]}")' if id[0] in names else id[0], text)
