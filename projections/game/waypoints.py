"""Snapshots along long games, so that a late round costs no replay from the first event."""

from events.games.history import History
from projections.game import replay
from projections.game.replay import Snapshot

SPACING = 500
"""In events."""
CAPACITY = 2000
"""In snapshots, over all games."""


class Waypoints:
    """A worker's cache of snapshots. One is used only while the game has its event, by hash."""

    def __init__(self) -> None:
        self._by_game: dict[str, dict[int, Snapshot]] = {}
        """By version. The game that was added to longest ago comes first."""

    def before_round(self, history: History, number: int) -> Snapshot | None:
        """The latest snapshot that stands before every event of the round, if one is cached."""
        earlier = [
            snapshot
            for snapshot in self._by_game.get(history.game, {}).values()
            if snapshot.state.round < number and snapshot.version <= history.version
        ]
        latest = max(earlier, key=lambda snapshot: snapshot.version, default=None)
        if latest and history.event(latest.version).hash != latest.hash:
            # A failover or a restore has given that version to another event.
            self._by_game.pop(history.game, None)
            return None
        return latest

    def replay(self, history: History, start: Snapshot | None, version: int) -> Snapshot | None:
        """Replays from `start`, or from nothing, to a version, and caches snapshots on the way."""
        while (after := start.version if start else 0) < version:
            start = replay.fold(history.events(after, min(after + SPACING, version)), start)
            if start.version % SPACING == 0:
                self._keep(history.game, start)
        return start

    def _keep(self, game: str, snapshot: Snapshot) -> None:
        self._by_game[game] = self._by_game.pop(game, {}) | {snapshot.version: snapshot}
        while sum(map(len, self._by_game.values())) > CAPACITY:
            del self._by_game[next(iter(self._by_game))]
