"""A worker's cache of the games that it has seen lately. A hit makes a flip one round trip."""

from typing import NamedTuple

from events.games.store import GameStore
from events.schema.people import People
from projections.game import replay
from projections.game.replay import Snapshot

CAPACITY = 2000


class Loaded(NamedTuple):
    """All of a game that a decision starts from."""

    snapshot: Snapshot
    people: People


class StateCache:
    """The state of recent games. An entry may be stale, which the append or a refusal finds out."""

    def __init__(self, store: GameStore) -> None:
        self._store = store
        self._recent: dict[str, Loaded] = {}

    def get(self, game: str) -> Loaded | None:
        return self._recent.get(game)

    def put(self, loaded: Loaded) -> Loaded:
        game = loaded.snapshot.state.game
        self._recent.pop(game, None)
        self._recent[game] = loaded
        if len(self._recent) > CAPACITY:
            self._recent.pop(next(iter(self._recent)), None)
        return loaded

    def knows_token(self, game: str, token_digest: str) -> bool:
        """Whether the token is the host's or a seat's in this game. Raises NoSuchGame."""
        cached = self.get(game)
        if cached and token_digest in cached.people.tokens:
            return True
        history = self._store.read(game)
        if snapshot := replay.from_snapshot(history):
            # An action is likely to follow, and need not load the game again.
            self.put(Loaded(snapshot, history.people))
        return token_digest in history.people.tokens
