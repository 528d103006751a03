"""What the process manager keeps between looks. None of it is needed to know what is true.

That is when each running tournament is next due for a look, which tournament each game belongs to,
which tournaments wait for a review, and the checkpoints. `war rebuild` makes the first two again.
"""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from more_itertools import chunked
from msgspec import json

from events.games.schedule import due_in, waiting_in
from events.redis import keys
from events.redis.client import RedisClient
from events.redis.keys import TOURNAMENTS
from events.schema.ids import random_id
from events.schema.tournament_events import MatchOpened, TournamentEvent, TournamentStarted
from events.store.event_store import PAGE
from events.store.redis_store import KeyCommand
from service.tournaments.state import Tournament

_Place = TypeVar("_Place")

_DUE, _REVIEWS = keys.DEADLINES(TOURNAMENTS), keys.TOURNAMENTS_TO_REVIEW()
_GAMES, _CHECKPOINTS = keys.TOURNAMENT_GAMES(), keys.TOURNAMENT_CHECKPOINTS()
_TURN_MILLISECONDS = 2000
_AT_ONCE = 20


def writes(after: Tournament, events: Sequence[TournamentEvent], now: int) -> Iterator[KeyCommand]:
    """Yields the writes that keep the agenda current. They go in one script with the events."""
    if after.result:
        yield "ZREM", _DUE, after.id
        yield "HDEL", keys.PAYERS(TOURNAMENTS), after.id
        for game in after.games():
            yield "HDEL", _GAMES, game
        return
    for event in events:
        if isinstance(event, TournamentStarted):
            yield due_at(after, now)
        elif isinstance(event, MatchOpened):
            yield "HSET", _GAMES, event.game, after.id


def due_at(state: Tournament, time: int) -> KeyCommand:
    return "ZADD", _DUE, time, state.id


class Agenda:
    def __init__(self, redis: RedisClient) -> None:
        self._redis, self._worker = redis, random_id().encode()

    def has_the_turn(self) -> bool:
        """A lease gives the work to one worker at a time. Two would be safe, but wasteful."""
        if not self._redis.call("EXISTS", keys.FEED(TOURNAMENTS)):
            # There has never been a tournament.
            return False
        options = ("NX", "GET", "PX", _TURN_MILLISECONDS)
        holder = self._redis.call("SET", keys.TOURNAMENT_LEASE(), self._worker, *options)
        return holder in (None, self._worker)

    def running(self) -> int:
        return waiting_in(self._redis, _DUE).games

    def due(self, now: int) -> list[str]:
        return due_in(self._redis, _DUE, now, _AT_ONCE)

    def postpone(self, id: str, until: int) -> None:
        """Sets a running tournament's next look, even if that makes it earlier."""
        self._redis.call("ZADD", _DUE, "XX", until, id)

    def forget(self, id: str) -> None:
        """Drops a tournament whose stream is gone."""
        self._redis.send(_DUE, ("ZREM", _DUE, id), ("ZREM", _REVIEWS, id))

    def ask_for_review(self, ids: Sequence[str], time: int = 0) -> None:
        """Has the manager look at all of these tournaments' games, at once or from `time` on."""
        for some in chunked(ids, PAGE):
            self._redis.call("ZADD", _REVIEWS, *(part for id in some for part in (time, id)))

    def review_all(self) -> None:
        self.ask_for_review(due_in(self._redis, _DUE, "+inf", -1))

    def to_review(self, now: int) -> list[str]:
        return due_in(self._redis, _REVIEWS, now, _AT_ONCE)

    def reviewed(self, id: str) -> None:
        self._redis.call("ZREM", _REVIEWS, id)

    def by_tournament(self, games: Sequence[str]) -> dict[str, set[str]]:
        """Groups games by their tournament. Those of no running tournament are left out."""
        owners = self._redis.call("HMGET", _GAMES, *games) if games else []
        found: dict[str, set[str]] = {}
        for game, owner in zip(games, owners, strict=True):
            if owner:
                found.setdefault(owner.decode(), set()).add(game)
        return found

    def checkpoint(self, source: str, kind: type[_Place]) -> _Place | None:
        stored = self._redis.call("HGET", _CHECKPOINTS, source)
        return json.decode(stored, type=kind) if stored else None

    def save_checkpoint(self, source: str, place: object) -> None:
        self._redis.call("HSET", _CHECKPOINTS, source, json.encode(place))

    def drop_checkpoints(self, *sources: str) -> None:
        self._redis.call("HDEL", _CHECKPOINTS, *sources)
