"""The audit: every check on one history, in one pass, and the verdict."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, pairwise
from typing import Annotated, Any

from more_itertools import spy
from msgspec import Meta

from events.errors import Damaged, NoSuchGame, UnknownFormat
from events.games.history import History, OnRead
from events.schema.ids import log_reference
from events.turns import taking_turns
from projections.game.views import PlayedOutView, ResultView, View, event_view, result_view
from service.audit import evidence
from service.audit.findings import HEX_64, Findings, quote
from service.audit.links import Links
from service.audit.protection import Protection, protection
from service.audit.receipts import Receipt
from service.audit.record import Record
from service.audit.referee import Referee
from service.audit.report import Report, report
from service.audit.signature import check_signature
from service.games.rules.shuffle import game_commitment
from service.games.rules.simulate import play_out


class Audit(Report):
    game: str
    version: int
    preset: bool
    voided: Annotated[Any, Meta(extra_json_schema={"type": "boolean"})]
    """None if a record was audited offline, since a record holds no rulings. Never in the API."""
    played_out: PlayedOutView | None
    log_reference: str
    result: ResultView | None
    receipts: list[evidence.Weighed]
    protection: list[Protection]


def audit_stored(
    history: History,
    receipts: Sequence[Receipt],
    keys: Collection[str],
    voided: bool = False,
    on_play: OnRead | None = None,
) -> Audit:
    """Reads the stored events and no snapshot. Until the game has ended, only their public part.

    Given `on_play`, plays a resigned game to its end, and reports how many events that took.
    """
    audit = _Examination(history.game, receipts, evidence.among(keys), voided, on_play)
    add = audit.findings.add
    last: View
    try:
        ended = history.ended
        last = event_view(history.head, history.people, ended)
    except UnknownFormat:
        raise
    except Damaged:
        ended, last = False, {}

    def events() -> Iterator[View]:
        try:
            for event in history.events():
                yield event_view(event, history.people, ended)
        except Damaged as damage:
            add("chain", damage.version, "an event", f"that {damage.cause}")

    if missing := history.deleted_end():
        add("versions", history.version + 1, f"events up to version {missing}", "them deleted")
    return audit.run(events(), last)


def audit_lost(
    game: str,
    loss: Damaged | NoSuchGame,
    receipts: Sequence[Receipt],
    keys: Collection[str],
    voided: bool = False,
) -> Audit:
    """Audits a game that cannot be opened. A missing game fails only if a receipt shows it."""
    if isinstance(loss, UnknownFormat):
        raise loss
    audit = _Examination(game, receipts, evidence.among(keys), voided)
    if isinstance(loss, Damaged):
        audit.findings.add("chain", 1, "an event", f"that {loss.cause}")
    report = audit.run([], {})
    if not audit.findings:
        raise loss
    return report


def audit_record(
    record: Record, receipts: Sequence[Receipt], key: str | None, voided: bool | None = None
) -> Audit:
    """With `key`, the record must be signed by it. Only the service can tell `voided`."""
    findings = Findings()
    signed, whose = check_signature(record, "game", key, findings)
    audit = _Examination(record.receipt.game, receipts, whose, voided, lambda _: None, findings)
    return audit.run(record.events, record.events[-1], signed)


@dataclass
class _Examination:
    """The checks that all audits share. A caller adds its own findings before `run`."""

    game: str
    receipts: Sequence[Receipt]
    whose: evidence.Whose
    voided: bool | None
    on_play: OnRead | None = None
    findings: Findings = field(default_factory=Findings)

    def run(self, events: Iterable[View], last: View, signed: str | None = None) -> Audit:
        """`last` is the last of the events, and `signed` says who has signed a record."""
        game, findings = self.game, self.findings
        (first,), stream = spy(chain(events, [{}]))
        seed = _seed(first, last, findings) if last.get("type") == "game_ended" else None
        links, referee = Links(game, findings), Referee(game, seed, findings)
        links.hashes = dict.fromkeys(receipt.version for receipt in self.receipts)
        for version, (event, following) in enumerate(pairwise(stream), 1):
            links.follow(version, event)
            referee.follow(version, event, links.time, following)
        referee.finish(links.length)
        if seed and (revealed := _field(last, "data", "seed")) != seed:
            findings.add("seed", links.length, f"the committed seed {seed}", quote(revealed))

        weighed = evidence.weigh(self.receipts, self.whose, links)
        state, end = referee.state, None
        result = state.result if state and not findings else None
        if result and referee.before_resigning and self.on_play:
            for batch in taking_turns(play_out(referee.before_resigning)):
                self.on_play(len(batch.events))
                end = batch.state.result
        return {
            "game": game,
            "version": links.length,
            **report(links, referee, weighed, signed, bool(self.voided), end),
            "preset": state is not None and state.is_preset,
            "voided": self.voided,
            "played_out": {"winner": end.winner, "drawn": end.drawn, "rounds": end.rounds}
            if end
            else None,
            "log_reference": log_reference(game),
            "result": result_view(result) if result else None,
            "receipts": weighed,
            "protection": protection(state, referee.resignations) if state else [],
        }


def _seed(first: View, last: View, findings: Findings) -> str | None:
    """The seed is written twice. If one copy is right, the fault lies with the other."""
    commitment, revealed = _field(first, "data", "commitment"), _field(last, "data", "seed")
    for seed in (revealed, _field(first, "hidden", "seed")):
        if isinstance(seed, str) and HEX_64.fullmatch(seed) and game_commitment(seed) == commitment:
            return seed
    expected = f"a seed of 64 hex digits whose SHA-256 is {quote(commitment)}"
    findings.add("seed", 1, expected, f"the seed {quote(revealed)}")
    return None


def _field(event: View, part: str, name: str) -> Any:
    fields = event.get(part)
    return fields.get(name) if isinstance(fields, dict) else None
