"""Makes everything that is derived again, from the games' own events."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from projections.engine.runner import Runner
from projections.game import replay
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

        def games() -> Iterator[str]:
            for game in self.store.ids():
                # The projections meet the same damage, and report it.
                with suppress(Damaged, NoSuchGame):
                    self._save_derived(game)
                yield game
                on_game()

        for rebuild in self.indexes:
            rebuild()
        self.projections.rebuild(games())
        return self.projections.skipped()

    def _save_derived(self, game: str) -> None:
        history = self.store.read(game)
        if not history.is_archived:
            snapshot = replay.at_version(history, history.version)
            self.store.save_derived(game, snapshot.version, derive(snapshot, self.now()))
