"""Games on the event store: a stream for each, with its names, snapshot and deadline attached."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from more_itertools import unique_everseen

from events.archive.packing import Packed
from events.errors import Damaged, Unavailable
from events.games import codec
from events.games.history import History, OnRead, Stored
from events.games.own_archive import OwnArchive
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import REQUEST_SECONDS, GameKeys
from events.redis.metadata import Metadata
from events.schema.ids import is_game_id
from events.schema.people import People, name_field
from events.schema.recorded import RecordedEvent
from events.store.event_store import Conflict, Entry, Position
from events.store.redis_store import Attached, Head, KeyCommand, Publication, RedisEventStore

_REMOVE = Script(__name__, "remove")


class Expected(NamedTuple):
    """What a decision relied on. The append is a conflict if any of it has changed."""

    position: Position = Position()
    people_count: int = 0
    request: bytes = b""


class Derived(NamedTuple):
    """What is worked out from a game's events, and stored beside them to save a replay."""

    snapshot: bytes
    deadline: int | None
    """When the clock must next act on the game, or None once it has ended."""
    time: int
    """The newest event's time, or the time now if that event is dated in the future."""


class Batch(NamedTuple):
    """Events, and all that must be written with them or not at all."""

    format: int
    events: list[RecordedEvent]
    texts: list[bytes]
    """Each event's public JSON, for the feed."""
    derived: Derived
    people: People | None = None
    """Names and token digests to add."""
    request: bytes | None = None
    """The record by which a repeat of the request is recognised."""
    payer: str | None = None
    """Who is charged for what the clock does in a new game."""


class GameStore:
    """`request` is the id of a request with an Idempotency-Key, whose record lies by its game."""

    def __init__(self, redis: RedisClient, archive: OwnArchive) -> None:
        self._redis, self._archive = redis, archive
        self._store = RedisEventStore(redis)

    def read(
        self, game: str, on_read: OnRead | None = None, request: str = "", replicated: bool = False
    ) -> History:
        """Returns the game as it is now, in Redis or in the archive. Raises NoSuchGame."""
        return History(self, game, self.load(game, request, replicated), on_read)

    def load(self, game: str, request: str = "", replicated: bool = False) -> Stored:
        own = keys.of_game(game)
        return stored(self._store.head(own.stream, _lookups(own, request), replicated))

    def append(self, expected: Expected, batch: Batch, request: str = "") -> None:
        """Stores the batch and adds it to the feed. Raises MovedOn, whose head `stored` reads."""
        first, *later = batch.events
        game, own = first.game, keys.of_game(first.game)
        if first.version == 1 and batch.format > 1:
            # A release that does not know this format then refuses the store, and does not
            # report its games as forged.
            Metadata(self._redis).raise_format(batch.format)
        writes = _writes(own, game, batch.derived)
        conditions: list[KeyCommand] = [("HLEN", own.people, expected.people_count)]
        if batch.people:
            writes.append(("HSET", own.people, *batch.people.to_fields()))
        if batch.payer:
            writes.append(("HSET", own.payers, game, batch.payer))
        if batch.request:
            record = own.request(request)
            conditions.append(("GET", record, expected.request))
            writes.append(("SET", record, batch.request, "EX", REQUEST_SECONDS))
        entries = [codec.encode(batch.format, first, append_id=secrets.token_bytes(8))]
        entries += (codec.encode(batch.format, event) for event in later)
        messages = [
            (e.stored.type, text) for e, text in zip(batch.events, batch.texts, strict=True)
        ]
        publication = Publication(own.feed, batch.derived.time, ("game", game), messages)
        attached = Attached(writes, conditions, _lookups(own, request), publication)
        try:
            self._store.append(own.stream, expected.position, entries, attached)
        except Unavailable as error:
            if "equal or smaller" in error.said:
                raise Damaged(game, first.version, "its newest events were deleted") from None
            raise

    def save_derived(self, game: str, version: int, derived: Derived) -> None:
        """Stores a snapshot and a deadline again, unless the game has moved past `version`."""
        own = keys.of_game(game)
        with suppress(Conflict):
            self._store.append(
                own.stream, Position(version), [], Attached(_writes(own, game, derived))
            )

    def created_by(self, request: str) -> str | None:
        """Returns the id that is reserved for the game which this request creates, if one is."""
        # As a write, since the first try may not have waited long enough for the replicas.
        game = self._redis.write("GET", keys.CREATED_BY(request))
        return game.decode() if game else None

    def reserve_id(self, request: str, game: str) -> str:
        """Reserves the id for the request unless it has one, and returns the reserved one."""
        key = keys.CREATED_BY(request)
        earlier = self._redis.write("SET", key, game, "NX", "GET", "EX", REQUEST_SECONDS)
        return earlier.decode() if earlier else game

    def ids(self) -> Iterator[str]:
        """Yields every game's id, once. Redis comes first, since games only ever leave it."""
        self._archive.require()
        yield from unique_everseen(chain(self.ids_in_redis(), self._archive.games()))
        self._archive.require()

    def ids_in_redis(self) -> Iterator[str]:
        found = (key.rpartition(":")[2] for key in self._redis.scan(keys.GAME.pattern))
        return unique_everseen(filter(is_game_id, found))

    def remove(self, game: str, people_count: int) -> bool:
        """Deletes an archived game. Returns False, and leaves it, if a name was erased since."""
        own = keys.of_game(game)
        every_key = [own.stream, own.people, own.snapshot, own.ended]
        return bool(self._redis.run(_REMOVE, every_key, game, people_count))

    def erase_names(self, game: str, seats: Sequence[int]) -> None:
        self._redis.write("HDEL", keys.of_game(game).people, *map(name_field, seats))

    # The rest is what a `History` reads through.

    def entries(self, game: str, after: int, until: int) -> list[Entry]:
        return self._store.read(keys.of_game(game).stream, after, until)

    def archived(self, game: str) -> Packed | None:
        return self._archive.get(game)

    def deleted_end(self, game: str) -> int | None:
        return self._store.deleted_end(keys.of_game(game).stream)


def stored(head: Head) -> Stored:
    people, *snapshot_and_request = head.found
    return Stored(head.entry, People.from_fields(people), *snapshot_and_request)


def _lookups(own: GameKeys, request: str) -> list[KeyCommand]:
    lookups: list[KeyCommand] = [("HGETALL", own.people), ("GET", own.snapshot)]
    return [*lookups, ("GET", own.request(request))] if request else lookups


def _writes(own: GameKeys, game: str, derived: Derived) -> list[KeyCommand]:
    """Returns the commands that store a snapshot, and say who must look at the game next."""
    snapshot = ("SET", own.snapshot, derived.snapshot)
    if derived.deadline:
        return [snapshot, ("ZADD", own.deadlines, derived.deadline, game)]
    ended = ("ZADD", own.ended, derived.time, game)
    return [snapshot, ended, ("ZREM", own.deadlines, game), ("HDEL", own.payers, game)]
