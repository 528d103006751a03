"""Makes everything that is derived again, from the games' own events."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from events.games.store import GameStore
from projections.engine.runner import Runner
from projections.game.replay import Snapshot
from service.games.repository import derive


@dataclass
class Rebuilder:
    store: GameStore
    indexes: Sequence[Callable[[], None]]
    """Each makes one index again, of data that is no game's."""
    projections: Runner
    now: Callable[[], int]

    def run(self, on_game: Callable[[], None] = lambda: None) -> list[str]:
        """Rebuilds snapshots, deadlines, indexes and projections. Returns the damaged games."""

        def save_derived(game: Snapshot | None) -> None:
            # The projections replay each game from its first event, and that serves here too.
            if game:
                self.store.save_derived(game.state.game, game.version, derive(game, self.now()))
            on_game()

        for rebuild in self.indexes:
            rebuild()
        self.projections.rebuild(self.store.ids(), save_derived)
        return self.projections.skipped()
