"""A projection that counts finished games, and takes one out again while it is void.

This is how event sourcing corrects: no event is edited. A ruling is one more entry, and undoes in
the read model what the game's end did.
"""

from abc import abstractmethod

from events.schema.event_types import GameEnded
from events.schema.journal import JournalEntry
from events.schema.recorded import RecordedEvent
from projections import early_voids
from projections.changes import Changes
from projections.game.state import GameState
from projections.projection import GameSoFar, Projection


class ResultsProjection(Projection):
    handles = (GameEnded,)
    handles_entries = ("dispute_ruled",)

    @abstractmethod
    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        """Adds a game that counts if `sign` is 1, and takes it out again if it is -1."""

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        if early_voids.take(event.game, changes):
            changes.put(event.game, True)
        elif game.state.result and game.state.counts:
            self.count(game.state, game.state.result, changes, 1)

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        game, voided = entry.data["game"], entry.data["voided"]
        if not (state and state.result):
            early_voids.note(game, voided, changes)
        elif state.counts and voided != bool(changes.get(game, bool)):
            changes.put(game, voided or None)
            self.count(state, state.result, changes, -1 if voided else 1)
