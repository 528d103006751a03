"""The games' streams in Redis, and the one way to add to them."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

from more_itertools import chunked
from msgspec import Struct

from events.errors import Damaged, Unavailable
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.node import RedisCommand
from events.schema.event_types import RecordedEvent
from events.schema.people import People, name_field
from events.store import codec

REQUEST_SECONDS = 24 * 3600
PAGE = 1000

_LOAD = Script("events.store", "state", "load")
_APPEND = Script("events.store", "state", "position", "derived", "append")
_DERIVE = Script("events.store", "state", "derived", "rederive")
_LOST_END = Script("events.store", "position", "lost_end")
_REMOVE = Script("events.store", "state", "remove")


class Stored(Struct, frozen=True):
    """What Redis holds for a game at one instant. `head` is its newest entry, not yet decoded."""

    head: Any
    people: People
    snapshot: bytes | None
    request: bytes | None


class Expected(Struct, frozen=True):
    """What a decision relied on. The append is refused if any of it has changed."""

    version: int
    hash: str
    people_count: int
    request: bytes | None = None


class Batch(Struct, frozen=True):
    """Events, and all that must be written with them or not at all."""

    events: list[RecordedEvent]
    texts: list[bytes]
    snapshot: bytes
    deadline: int | None
    """When the clock must next act on the game, or None once it has ended."""
    time: int
    """The time now. The events' own is later in a game that a clock which was ahead wrote to."""
    people: People | None = None
    request: bytes | None = None
    payer: str | None = None
    """Who is charged for what the clock does in a new game."""


class Streams:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def load(self, game: str, request_id: str = "", wait: bool = False) -> Stored:
        return _stored(self._redis.run(_LOAD, keys.of_game(game, request_id), wait=wait))

    def append(self, expected: Expected, batch: Batch, request_id: str = "") -> Stored | None:
        """Returns None when the batch is stored, and otherwise what the game is now."""
        first = batch.events[0]
        people = batch.people.to_fields() if batch.people else []
        append_id: bytes | None = secrets.token_bytes(8)
        entries: list[str | bytes] = []
        for event, text in zip(batch.events, batch.texts, strict=True):
            entries += (codec.encode(event, append_id), event.data.type, text)
            append_id = None
        arguments: RedisCommand = (
            first.game,
            expected.version,
            bytes.fromhex(expected.hash),
            expected.people_count,
            expected.request or b"",
            batch.time,
            batch.snapshot,
            batch.request or b"",
            REQUEST_SECONDS,
            batch.deadline or b"",
            codec.FIELD,
            batch.payer or b"",
            len(people),
            *people,
            *entries,
        )
        try:
            reply = self._redis.run(
                _APPEND, keys.of_game(first.game, request_id), *arguments, wait=True
            )
        except Unavailable as error:
            if "equal or smaller" in str(error.__cause__):
                raise Damaged(first.game, first.version, "its newest events were deleted") from None
            raise
        return None if reply == 1 else _stored(reply)

    def entries(self, game: str, after: int, until: int) -> list[Any]:
        """One page of entries as Redis holds them."""
        stream = keys.of_game(game).stream
        page: list[Any] = self._redis.call("XRANGE", stream, after + 1, until, "COUNT", PAGE)
        return page

    def deleted_from_end(self, game: str) -> int | None:
        """The highest version ever appended, if it is gone. Redis remembers it even so."""
        stream = keys.of_game(game).stream
        last_id = self._redis.run(_LOST_END, [stream])
        return codec.version_of(last_id) if last_id else None

    def games(self) -> Iterator[str]:
        found = (key.rpartition(":")[2] for key in self._redis.scan("war:{*}:game:*"))
        return filter(keys.is_game_id, found)

    def due(self, partition: int, time: int, limit: int) -> list[str]:
        return self._up_to(keys.deadlines(partition), time, limit)

    def ended_by(self, partition: int, time: int, limit: int) -> list[str]:
        return self._up_to(keys.ended(partition), time, limit)

    def schedule(self, partition: int) -> Iterator[tuple[str, int]]:
        """Every running game, with the time at which the clock is to look at it."""
        cursor = None
        while cursor != b"0":
            cursor, rows = self._redis.call(
                "ZSCAN", keys.deadlines(partition), cursor or 0, "COUNT", PAGE
            )
            yield from ((game.decode(), int(float(time))) for game, time in chunked(rows, 2))

    def is_due(self, game: str, time: int) -> bool:
        scheduled = self._redis.call("ZSCORE", keys.of_game(game).deadlines, game)
        return scheduled is not None and float(scheduled) <= time

    def payer(self, game: str) -> str | None:
        payer = self._redis.call("HGET", keys.of_game(game).payers, game)
        return payer.decode() if payer else None

    def backdate_endings(self, partition: int, now: int) -> None:
        """Games that are listed as ending in the future count as having ended now."""
        ended = keys.ended(partition)
        while games := self._redis.call(
            "ZRANGEBYSCORE", ended, f"({now}", "+inf", "LIMIT", 0, PAGE
        ):
            self._redis.call("ZADD", ended, "XX", *(part for game in games for part in (now, game)))

    def postpone(self, game: str, until: int) -> None:
        self._redis.call("ZADD", keys.of_game(game).deadlines, "XX", "GT", until, game)

    def forget(self, game: str) -> None:
        """Take a game whose stream is gone off the clock's list."""
        self._redis.call("ZREM", keys.of_game(game).deadlines, game)

    def derive(
        self, game: str, version: int, time: int, snapshot: bytes, deadline: int | None
    ) -> None:
        self._redis.run(_DERIVE, keys.of_game(game), game, version, time, snapshot, deadline or b"")

    def remove(self, game: str, people_count: int) -> bool:
        return bool(self._redis.run(_REMOVE, keys.of_game(game), game, people_count))

    def erase(self, game: str, seats: Sequence[int]) -> None:
        self._redis.write("HDEL", keys.of_game(game).people, *map(name_field, seats))

    def _up_to(self, queue: str, time: int, limit: int) -> list[str]:
        games = self._redis.call("ZRANGEBYSCORE", queue, "-inf", time, "LIMIT", 0, limit)
        return [game.decode() for game in games]


def _stored(reply: list[Any]) -> Stored:
    head, people, snapshot, request = reply
    return Stored(head, People.from_fields(people), snapshot, request)
