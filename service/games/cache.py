"""A worker's cache of the games that it has seen lately. A hit makes a flip one round trip."""

from typing import NamedTuple

from events.games.store import GameStore
from events.recent import Recent
from events.schema.people import People
from projections.game import replay
from projections.game.replay import Snapshot

_CAPACITY = 2000


class Loaded(NamedTuple):
    """All of a game that a decision starts from."""

    snapshot: Snapshot
    people: People


class StateCache:
    """An entry may be stale. That is safe, since appends and refusals are checked in the store."""

    def __init__(self, store: GameStore) -> None:
        self._store = store
        self._recent = Recent[Loaded](_CAPACITY)

    def get(self, game: str) -> Loaded | None:
        return self._recent.get(game)

    def put(self, loaded: Loaded) -> Loaded:
        self._recent.put(loaded.snapshot.state.game, loaded)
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
