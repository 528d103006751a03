"""The games' streams in Redis, and the one script that adds to them."""

import secrets
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from events.errors import Damaged, Unavailable
from events.games import codec
from events.games.event_store import REQUEST_SECONDS, Batch, Derived, Expected
from events.games.history import PAGE
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema.ids import is_game_id
from events.schema.people import People, name_field

_LOAD = Script("events.store", "state", "load")
_APPEND = Script("events.store", "state", "position", "derived", "append")
_SAVE_DERIVED = Script("events.store", "state", "derived", "rederive")
_DELETED_END = Script("events.store", "position", "lost_end")
_REMOVE = Script("events.store", "state", "remove")


class Stored(Struct, frozen=True):
    """What Redis holds for a game at one instant. `head` is its newest entry, not yet decoded."""

    head: Any
    people: People
    snapshot: bytes | None
    request: bytes | None


class Streams:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def load(self, game: str, request: str = "", replicated: bool = False) -> Stored:
        return _stored(self._redis.run(_LOAD, keys.of_game(game, request), wait=replicated))

    def append(self, expected: Expected, batch: Batch, request: str = "") -> Stored | None:
        """Returns None when the batch is stored, and otherwise what the game is now."""
        first, derived = batch.events[0], batch.derived
        people = batch.people.to_fields() if batch.people else []
        append_id: bytes | None = secrets.token_bytes(8)
        entries: list[str | bytes] = []
        for event, text in zip(batch.events, batch.texts, strict=True):
            entries += (codec.encode(event, append_id), event.stored.type, text)
            append_id = None
        try:
            reply = self._redis.run(
                _APPEND,
                keys.of_game(first.game, request),
                first.game,
                expected.version,
                bytes.fromhex(expected.hash),
                expected.people_count,
                expected.request or b"",
                derived.time,
                derived.snapshot,
                batch.request or b"",
                REQUEST_SECONDS,
                derived.deadline or b"",
                batch.format,
                batch.payer or b"",
                len(people),
                *people,
                *entries,
                wait=True,
            )
        except Unavailable as error:
            if "equal or smaller" in error.said:
                raise Damaged(first.game, first.version, "its newest events were deleted") from None
            raise
        return None if reply == 1 else _stored(reply)

    def entries(self, game: str, after: int, until: int) -> list[Any]:
        """One page of entries as Redis holds them."""
        stream = keys.of_game(game).stream
        page: list[Any] = self._redis.call("XRANGE", stream, after + 1, until, "COUNT", PAGE)
        return page

    def deleted_end(self, game: str) -> int | None:
        """The highest version ever appended, if it is gone. Redis remembers it even so."""
        last_id = self._redis.run(_DELETED_END, [keys.of_game(game).stream])
        return codec.version_of(last_id) if last_id else None

    def games(self) -> Iterator[str]:
        """Yields each game that is in Redis, at least once."""
        found = (key.rpartition(":")[2] for key in self._redis.scan(keys.GAME.pattern))
        return filter(is_game_id, found)

    def save_derived(self, game: str, version: int, derived: Derived) -> None:
        arguments = (game, version, derived.time, derived.snapshot, derived.deadline or b"")
        self._redis.run(_SAVE_DERIVED, keys.of_game(game), *arguments)

    def created_by(self, request: str) -> str | None:
        # As a write, since the first try may not have waited long enough for the replicas.
        game = self._redis.write("GET", keys.CREATED_BY(request))
        return game.decode() if game else None

    def reserve_id(self, request: str, game: str) -> str:
        key = keys.CREATED_BY(request)
        earlier = self._redis.write("SET", key, game, "NX", "GET", "EX", REQUEST_SECONDS)
        return earlier.decode() if earlier else game

    def remove(self, game: str, people_count: int) -> bool:
        """Deletes an archived game. Returns False, and leaves it, if a name was erased since."""
        return bool(self._redis.run(_REMOVE, keys.of_game(game), game, people_count))

    def erase_names(self, game: str, seats: Sequence[int]) -> None:
        self._redis.write("HDEL", keys.of_game(game).people, *map(name_field, seats))


def _stored(reply: list[Any]) -> Stored:
    head, people, snapshot, request = reply
    return Stored(head, People.from_fields(people), snapshot, request)
