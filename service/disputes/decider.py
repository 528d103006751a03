"""One game's disputes as a `Decider`, on that game's entries in the journal."""

from typing import NamedTuple, TypeAlias

from msgspec import convert, json
from msgspec.structs import replace

from events.errors import Refused
from events.journal import NewEntry, Part, unsalted
from events.schema.digests import digest
from events.schema.journal import DISPUTE_TYPES, Actor, JournalEntry
from events.schema.journal_events import DisputeOpened, DisputeRuled, NameErased, Outcome
from projections import disputes
from projections.disputes import Dispute
from service.disputes.mentions import Fingerprint
from service.handling.decider import Decider

TYPES = (*DISPUTE_TYPES, NameErased.type)
"""The entries that the state follows from."""


class Case(NamedTuple):
    """All that the journal says about one game's disputes."""

    disputes: dict[str, Dispute] = {}
    erased: tuple[Fingerprint, ...] = ()
    """The names that no new text may keep."""
    origins: frozenset[str] = frozenset()
    """The hash that each entry had when it was first written, however often it was restored."""


class Open(NamedTuple):
    """Opens a dispute. Its claim is salted already, so that `decide` needs no randomness."""

    id: str
    game: str
    seat: int
    round: int | None
    claim: str
    receipts: str
    actor: Actor


class Rule(NamedTuple):
    """Rules on a dispute. The reason and the notice are salted already."""

    id: str
    outcome: Outcome
    reason: str
    notice: str
    actor: Actor


class Restore(NamedTuple):
    """Makes a ruling from a saved journal again, and its dispute if need be, with no texts."""

    opened: JournalEntry
    ruled: JournalEntry


Command: TypeAlias = Open | Rule | Restore


def decide(case: Case, command: Command) -> list[NewEntry]:
    match command:
        case Open(id, game, seat, round, claim, receipts, actor):
            for earlier in case.disputes.values():
                if earlier.seat == seat and earlier.status == "open":
                    raise Refused(
                        "dispute_open",
                        f"This seat has an open dispute, {earlier.id}. Wait for its ruling.",
                    )
            opened = DisputeOpened(
                id, game, seat, round, digest(claim), receipts and digest(receipts)
            )
            return [NewEntry(opened, actor, {**_kept(case, {"text": claim}), "receipts": receipts})]
        case Rule(id, outcome, reason, notice, actor):
            if id not in case.disputes:
                raise NoSuchDispute
            game, voided = case.disputes[id].game, _is_void_after(case, id, outcome)
            ruled = DisputeRuled(
                id, game, outcome, voided, digest(reason), notice and digest(notice)
            )
            return [NewEntry(ruled, actor, _kept(case, {"text": reason, "notice": notice}))]
        case Restore():
            return _restore(case, *command)


def evolve(case: Case, stored: tuple[JournalEntry, str | None]) -> Case:
    entry, text = stored
    if entry.type == NameErased.type:
        return case._replace(
            erased=case.erased + json.decode(text or "[]", type=tuple[Fingerprint, ...])
        )
    dispute = disputes.evolve(case.disputes.get(entry.data["dispute"]), entry)
    return Case(case.disputes | {dispute.id: dispute}, case.erased, case.origins | {_origin(entry)})


DISPUTES: Decider[Case, Command, list[NewEntry]] = Decider(Case(), decide, evolve)


class NoSuchDispute(Refused):
    def __init__(self) -> None:
        super().__init__("dispute_not_found", "There is no dispute with this id. Check the id.")


def _is_void_after(case: Case, id: str, outcome: Outcome) -> bool:
    return outcome == "void" or any(d.voids for d in case.disputes.values() if d.id != id)


def _kept(case: Case, texts: dict[Part, str]) -> dict[Part, str]:
    """Leaves out each text that names someone who was erased, as if it had been erased too."""
    return {
        part: text
        for part, text in texts.items()
        if not any(name.found_in(unsalted(text)) == "certain" for name in case.erased)
    }


def _restore(case: Case, opening: JournalEntry, ruling: JournalEntry) -> list[NewEntry]:
    """Returns nothing if the journal has that ruling already, or a later one on that dispute."""
    opened, ruled = convert(opening.data, DisputeOpened), convert(ruling.data, DisputeRuled)
    known = case.disputes.get(ruled.dispute)
    if _origin(ruling) in case.origins or (
        known and any(r.time > ruling.time for r in known.rulings)
    ):
        return []
    opened = replace(opened, receipts_digest="", restored_from=_origin(opening))
    voided = _is_void_after(case, ruled.dispute, ruled.outcome)
    again = NewEntry(
        replace(ruled, voided=voided, restored_from=_origin(ruling)), ruling.actor, time=ruling.time
    )
    return [again] if known else [NewEntry(opened, opening.actor, time=opening.time), again]


def _origin(entry: JournalEntry) -> str:
    return str(entry.data.get("restored_from", entry.hash))
