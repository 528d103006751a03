"""Which games the clock must look at and when, and which have ended. Each append updates both."""

from collections.abc import Iterator
from typing import NamedTuple

from more_itertools import chunked

from events.redis import keys
from events.redis.client import RedisClient
from events.redis.keys import FeedName
from events.store.event_store import PAGE


class Waiting(NamedTuple):
    games: int
    first_due: int | None


def waiting_in(redis: RedisClient, key: str) -> Waiting:
    """Sums up a sorted set of games, whose scores are the times at which they are due."""
    first = ("ZRANGEBYSCORE", key, "-inf", "+inf", "WITHSCORES", "LIMIT", 0, 1)
    games, row = redis.send(key, ("ZCARD", key), first)
    return Waiting(games, int(float(row[1])) if row else None)


def due_in(redis: RedisClient, key: str, time: int | str, limit: int) -> list[str]:
    """Returns the ids in such a set that are due by `time`, earliest first. -1 is no `limit`."""
    ids = redis.call("ZRANGEBYSCORE", key, "-inf", time, "LIMIT", 0, limit)
    return [id.decode() for id in ids]


class Schedule:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def due(self, partition: int, time: int, limit: int) -> list[str]:
        """Running games whose deadline is at or before `time`."""
        return due_in(self._redis, keys.DEADLINES(partition), time, limit)

    def ended_by(self, partition: int, time: int, limit: int) -> list[str]:
        """Games that ended at or before `time`, and are still in Redis."""
        return due_in(self._redis, keys.ENDED(partition), time, limit)

    def ended_since(self, partition: int, time: int) -> Iterator[list[str]]:
        """Yields pages of the games in Redis that ended at or after `time`, newest first."""
        key, newest, seen = keys.ENDED(partition), b"+inf", 0
        while rows := self._redis.call(
            "ZREVRANGEBYSCORE", key, newest, time, "WITHSCORES", "LIMIT", seen, PAGE
        ):
            yield [game.decode() for game in rows[::2]]
            # The next page starts at this one's last time, after the games seen at that time.
            seen = rows[1::2].count(rows[-1]) + (seen if rows[-1] == newest else 0)
            newest = rows[-1]

    def running(self, partition: FeedName) -> Waiting:
        return waiting_in(self._redis, keys.DEADLINES(partition))

    def deadlines(self, partition: int) -> Iterator[tuple[str, int]]:
        """Every running game, with its deadline."""
        key, cursor = keys.DEADLINES(partition), None
        while cursor != b"0":
            cursor, rows = self._redis.call("ZSCAN", key, cursor or 0, "COUNT", PAGE)
            yield from ((game.decode(), int(float(time))) for game, time in chunked(rows, 2))

    def is_due(self, game: str, time: int) -> bool:
        deadline = self._redis.call("ZSCORE", keys.of_game(game).deadlines, game)
        return deadline is not None and float(deadline) <= time

    def payer(self, game: str) -> str | None:
        """Who is charged for what the clock does in the game."""
        return self._redis.text("HGET", keys.of_game(game).payers, game)

    def postpone(self, game: str, until: int) -> None:
        """Never makes a deadline earlier, nor gives one to a game that has ended meanwhile."""
        self._redis.call("ZADD", keys.of_game(game).deadlines, "XX", "GT", until, game)

    def forget(self, game: str) -> None:
        """Drops the deadline of a game whose stream is gone."""
        self._redis.call("ZREM", keys.of_game(game).deadlines, game)

    def backdate_endings(self, partition: int, now: int) -> None:
        """Games that are listed as ending in the future count as having ended now."""
        key = keys.ENDED(partition)
        while games := self._redis.call("ZRANGEBYSCORE", key, f"({now}", "+inf", "LIMIT", 0, PAGE):
            self._redis.call("ZADD", key, "XX", *(part for game in games for part in (now, game)))
