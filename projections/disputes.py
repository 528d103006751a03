"""Disputes, from the journal's entries: one dispute's state, and the list of them all."""

from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from events.schema.journal import DISPUTE_TYPES, Actor, JournalEntry
from events.schema.journal_events import DisputeOpened, DisputeRuled, Outcome
from projections.changes import Changes
from projections.game.state import GameState
from projections.projection import Projection
from projections.read_model import ReadModel

POSITION = r"[0-9]{16}[a-z2-7]{20}"
STATUSES = ("open", "ruled")


class Ruling(Struct, array_like=True, frozen=True):
    version: int
    """Of its entry in the journal, beside which its reason lies."""
    outcome: Outcome
    time: str
    actor: Actor


class Dispute(Struct, array_like=True, frozen=True):
    id: str
    version: int
    """Of the entry that opened it, beside which its claim and its receipts lie."""
    game: str
    seat: int
    round: int | None
    opened_at: str
    rulings: list[Ruling] = []

    @property
    def status(self) -> str:
        return "ruled" if self.rulings else "open"

    @property
    def voids(self) -> bool:
        return bool(self.rulings) and self.rulings[-1].outcome == "void"

    @property
    def position(self) -> str:
        return f"{self.version:016}{self.id}"


def evolve(dispute: Dispute | None, entry: JournalEntry) -> Dispute:
    """Returns a dispute as it is after one of its entries."""
    match entry.event:
        case DisputeOpened() as event:
            return Dispute(
                event.dispute, entry.version, event.game, event.seat, event.round, entry.time
            )
        case DisputeRuled(outcome=outcome) if dispute:
            ruling = Ruling(entry.version, outcome, entry.time, entry.actor)
            return replace(dispute, rulings=[*dispute.rulings, ruling])
    raise ValueError("a dispute is opened, and then ruled on")


def fold(entries: Iterable[JournalEntry]) -> dict[str, Dispute]:
    """Returns the disputes that these entries make, by id, oldest first."""
    disputes: dict[str, Dispute] = {}
    for entry in entries:
        id = entry.data["dispute"]
        disputes[id] = evolve(disputes.get(id), entry)
    return disputes


class DisputeList(Projection):
    name = "disputes"
    handles_entries = DISPUTE_TYPES

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        before = changes.get(entry.data["dispute"], Dispute)
        after = evolve(before, entry)
        if before:
            changes.unindex(f"{before.status}|{before.position}")
            changes.count(before.status, -1)
        changes.put(after.id, after)
        changes.index(f"all|{after.position}", f"{after.status}|{after.position}")
        changes.count(after.status)


def page(
    model: ReadModel, status: str | None, after: str | None, limit: int
) -> tuple[list[Dispute], str | None]:
    """Returns disputes, oldest first, and the position to ask `after` for the next page."""
    prefix = f"{status or 'all'}|"
    found = model.index_after(prefix + (after or ""), limit + 1)
    positions = [text.removeprefix(prefix) for text in found if text.startswith(prefix)]
    disputes = model.rows([position[16:] for position in positions[:limit]], Dispute)
    return [d for d in disputes if d], positions[limit - 1] if len(positions) > limit else None
