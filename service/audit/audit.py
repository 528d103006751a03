"""The audit: every check on one history, in one pass, and the verdict."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Annotated, Any, NamedTuple

from more_itertools import peekable
from msgspec import Meta

from events.errors import Damaged, NoSuchGame, UnknownFormat
from events.games.history import History, OnRead
from events.schema.ids import log_reference
from projections.game.views import PlayedOutView, ResultView, View, event_view, result_view
from service.audit import evidence
from service.audit.findings import Findings, quote
from service.audit.links import Links
from service.audit.played_out import play_out
from service.audit.protection import Protection, protection
from service.audit.receipts import Receipt
from service.audit.record import Record
from service.audit.referee import Referee
from service.audit.report import Evidence, Report, report
from service.games.rules.shuffle import game_commitment

_SEED = re.compile("[0-9a-f]{64}")


class Audit(Report):
    game: str
    version: int
    preset: bool
    voided: Annotated[Any, Meta(extra_json_schema={"type": "boolean"})]
    """None only in the audit of a record, which does not say, and which the API never gives."""
    played_out: PlayedOutView | None
    log_reference: str
    result: ResultView | None
    receipts: list[evidence.Weighed]
    protection: list[Protection]


class _Setting(NamedTuple):
    """What differs between the service's own audit and that of a record."""

    keys: Collection[str] | None
    """The service's own. Offline they are not known, and any key is trusted."""
    whose: Callable[[str], str]
    """Says in words whose a receipt's key is."""
    signed: str | None = None
    voided: bool | None = None
    """None offline, since a record does not say."""
    on_play: OnRead | None = None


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
    findings = Findings()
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
            findings.add("chain", damage.version, "an event", f"that {damage.cause}")

    if missing := history.deleted_end():
        findings.add(
            "versions", history.version + 1, f"events up to version {missing}", "them deleted"
        )
    return _audit(
        history.game,
        events(),
        last,
        receipts,
        findings,
        _Setting(keys, _services, voided=voided, on_play=on_play),
    )


def audit_lost(
    game: str,
    loss: Damaged | NoSuchGame,
    receipts: Sequence[Receipt],
    keys: Collection[str],
    voided: bool = False,
) -> Audit:
    """A game that cannot be opened. With no receipt to show that it was played, it never was."""
    findings = Findings()
    if isinstance(loss, UnknownFormat):
        raise loss
    if isinstance(loss, Damaged):
        findings.add("chain", 1, "an event", f"that {loss.cause}")
    report = _audit(game, [], {}, receipts, findings, _Setting(keys, _services, voided=voided))
    if not findings:
        raise loss
    return report


def audit_record(record: Record, receipts: Sequence[Receipt], key: str | None) -> Audit:
    """With `key`, the record must be signed by it."""
    findings, receipt, length = Findings(), record.receipt, len(record.events)
    game, last = record.events[0].get("game"), record.events[-1]
    if not receipt.is_genuine():
        findings.add("signature", length, "the service's signature on the record", "a forged one")
    elif key and receipt.key.lower() != key:
        findings.add(
            "signature",
            length,
            f"a record signed by {key}",
            f"one signed by {receipt.key}. If /v1/keys lists both, the secret was rotated: "
            "pass that key, or check who gave you the record",
        )
    elif (receipt.game, receipt.version, receipt.hash) != (game, length, last.get("hash")):
        findings.add(
            "signature",
            max(1, min(receipt.version, length) + (receipt.version != length)),
            "the record to end as it was signed, "
            f"at version {receipt.version} with {quote(receipt.hash)}",
            f"it to end at version {length} with {quote(last.get('hash'))}",
        )
    signed = (
        f"The record is signed by the key that was given, {key}."
        if key
        else f"The record is signed by {receipt.key}. That key is unchecked: "
        "compare it with the service's /v1/keys, or pass --key."
    )

    def whose(signer: str) -> str:
        if signer == key:
            return "the key that was given"
        if signer == receipt.key.lower():
            return "the same key as the record"
        return f"another key than the record's, {signer}, which nobody has checked"

    setting = _Setting(None, whose, signed, on_play=lambda events: None)
    return _audit(receipt.game, record.events, last, receipts, findings, setting)


def _services(signer: str) -> str:
    return "this service's key"


def _audit(
    game: str,
    events: Iterable[View],
    last: View,
    receipts: Sequence[Receipt],
    findings: Findings,
    setting: _Setting,
) -> Audit:
    stream = peekable(events)
    ended = last.get("type") == "game_ended"
    seed = _seed(stream.peek({}), last, findings) if ended else None
    links, referee = Links(game, findings), Referee(game, seed, findings)
    hashes: dict[int, Any] = dict.fromkeys(receipt.version for receipt in receipts)
    length = 0
    for length, event in enumerate(stream, 1):
        links.follow(length, event)
        referee.follow(length, event, links.time, stream.peek(None))
        if length in hashes:
            hashes[length] = event.get("hash")
    referee.finish(length)
    if seed and _field(last, "data", "seed") != seed:
        findings.add(
            "seed", length, f"the committed seed {seed}", quote(_field(last, "data", "seed"))
        )

    weighed = evidence.weigh(game, receipts, setting.keys, setting.whose, hashes, length, findings)
    state, played_out = referee.state, None
    result = state.result if state and not findings else None
    if result and referee.before_resigning and setting.on_play:
        played_out = play_out(referee.before_resigning, setting.on_play)
    chain_holds = "chain" not in findings
    outside = Evidence(
        evidence.summarise(weighed, chain_holds),
        chain_holds and any(receipt["status"] == "matches" for receipt in weighed),
        setting.signed,
        bool(setting.voided),
        played_out,
    )
    return {
        "game": game,
        "version": length,
        **report(findings, outside, links, referee, length, seed is not None),
        "preset": state is not None and state.setup.hands is not None,
        "voided": setting.voided,
        "played_out": {
            "winner": played_out.winner,
            "drawn": played_out.drawn,
            "rounds": played_out.rounds,
        }
        if played_out
        else None,
        "log_reference": log_reference(game),
        "result": result_view(result) if result else None,
        "receipts": weighed,
        "protection": protection(referee.state, referee.resignations) if referee.state else [],
    }


def _seed(first: View, last: View, findings: Findings) -> str | None:
    """The seed is written twice. If one copy is right, the fault lies with the other."""
    commitment, revealed = _field(first, "data", "commitment"), _field(last, "data", "seed")
    for seed in (revealed, _field(first, "hidden", "seed")):
        if isinstance(seed, str) and _SEED.fullmatch(seed) and game_commitment(seed) == commitment:
            return seed
    findings.add(
        "seed",
        1,
        f"a seed of 64 hex digits whose SHA-256 is {quote(commitment)}",
        f"the seed {quote(revealed)}",
    )
    return None


def _field(event: View, part: str, name: str) -> Any:
    fields = event.get(part)
    return fields.get(name) if isinstance(fields, dict) else None
