"""Games as they stand, and a worker's memory of those it has seen lately."""

from typing import NamedTuple

from events.schema.people import People
from events.store.redis_store import History, Log, OnRead
from events.store.streams import Stored
from projections.game import replay
from projections.game.replay import Snapshot

CAPACITY = 2000


class Loaded(NamedTuple):
    game: Snapshot
    people: People


class Loader:
    """What is remembered is only a guess. The append checks it, and a refusal is checked too."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self._recent: dict[str, Loaded] = {}

    def guess(self, game: str) -> Loaded | None:
        return self._recent.get(game)

    def take(self, game: str, stored: Stored, on_read: OnRead) -> Loaded:
        history = History(self._log, game, stored, on_read)
        guess = self.guess(game)
        # An archived game has no snapshot, and would be replayed for every refusal.
        known = guess.game if guess and guess.game.hash == history.head.hash else None
        return self.remember(Loaded(known or replay.current(history), history.people))

    def remember(self, loaded: Loaded) -> Loaded:
        self._recent.pop(loaded.game.state.game, None)
        self._recent[loaded.game.state.game] = loaded
        if len(self._recent) > CAPACITY:
            self._recent.pop(next(iter(self._recent)), None)
        return loaded

    def knows_token(self, game: str, token_digest: str) -> bool:
        guess = self.guess(game)
        if guess and token_digest in guess.people.tokens:
            return True
        history = self._log.open(game)
        if game_now := replay.from_snapshot(history):
            # An action is likely to follow, and need not load the game again.
            self.remember(Loaded(game_now, history.people))
        return token_digest in history.people.tokens
