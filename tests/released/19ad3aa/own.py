"""Projections that use the rest of docs/projections.md at 19ad3aa. This file never changes."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from events.schema.event_types import GameEnded, PlayerJoined
from events.schema.journal import JournalEntry
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game.state import GameState
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel
from projections.results import ResultsProjection


class Lengths(ResultsProjection):
    name = "lengths"
    version = 2

    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        changes.count(f"games of {len(state.seats)}", sign)
        changes.count("rounds", sign * result.rounds)


class Guest(Struct):
    name: str | None
    player: str | None
    version: int
    time: int


class Guests(Projection):
    name = "guests"
    handles = (PlayerJoined,)
    keeps_names = True

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        match event.data:
            case PlayerJoined(seat=seat, player=player):
                key = f"{game.state.game}/{seat}"
                changes.put(key, Guest(game.people.name(seat), player, event.version, event.time))
                changes.index(key)
                changes.count("with hidden values", bool(event.hidden))

    def erase_names(self, game: str, seats: Collection[int], changes: Changes) -> None:
        for seat in seats:
            changes.put(f"{game}/{seat}", None)
            changes.unindex(f"{game}/{seat}")

    def show(self, model: ReadModel) -> Any:
        guests = model.rows(model.index_after(None, 100), Guest)
        return {
            "guests": [[g.name, g.player, g.version, g.time] for g in guests if g],
            "last": model.index_ranges([("0", "~")], 1),
            "counters": dict(model.counters()),
        }


class Complaints(Projection):
    name = "complaints"
    handles_entries = ("dispute_opened", "dispute_ruled", "name_erased")

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        changes.count(f"{entry.type} by {entry.actor.role}")
        if entry.type == "dispute_opened":
            changes.count(f"seat {entry.data['seat']}, round {entry.data['round']}")
        elif entry.type == "dispute_ruled":
            changes.count(f"{entry.data['outcome']}, voided {entry.data['voided']}")
            changes.count(f"{entry.data['game']} in entry {entry.version} at {entry.time}")
        else:
            changes.count("seats erased", len(entry.data.get("seats", ())))
