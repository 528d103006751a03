"""The event store that the service runs on: Redis streams, with an archive behind them."""

from collections.abc import Iterable, Iterator
from functools import cached_property, partial

from events.archive.packing import CHUNK, Packed
from events.errors import NoSuchGame
from events.games import codec
from events.games.event_store import Batch, Conflict, Derived, Expected
from events.games.history import History, OnRead
from events.games.own_archive import OwnArchive
from events.games.streams import Stored, Streams
from events.redis.metadata import Metadata
from events.schema.recorded import RecordedEvent

_EVENTS_IN_A_ROUND_TRIP = 20
"""Asking Redis for one event costs about as much as reading this many in a page."""


class RedisEventStore:
    """Implements `EventStore`, which documents the methods."""

    def __init__(self, streams: Streams, archive: OwnArchive, metadata: Metadata) -> None:
        self._streams = streams
        self._archive = archive
        self._metadata = metadata

    def read(
        self, game: str, on_read: OnRead | None = None, request: str = "", replicated: bool = False
    ) -> History:
        return self._history(game, self._streams.load(game, request, replicated), on_read)

    def append(self, expected: Expected, batch: Batch, request: str = "") -> None:
        if not expected.version and batch.format > 1:
            # A release that does not know this format then refuses the store, and does not
            # report its games as forged.
            self._metadata.raise_format(batch.format)
        if stored := self._streams.append(expected, batch, request):
            raise Conflict(partial(self._history, batch.events[0].game, stored))

    def save_derived(self, game: str, version: int, derived: Derived) -> None:
        self._streams.save_derived(game, version, derived)

    def created_by(self, request: str) -> str | None:
        return self._streams.created_by(request)

    def reserve_id(self, request: str, game: str) -> str:
        return self._streams.reserve_id(request, game)

    def games(self) -> Iterator[str]:
        # Redis is read first, since games only ever move from it to the archive.
        self._archive.require()
        seen = set()
        for game in self._streams.games():
            if game not in seen:
                seen.add(game)
                yield game
        yield from (game for game in self._archive.games() if game not in seen)
        self._archive.require()

    def _history(self, game: str, stored: Stored, on_read: OnRead | None) -> History:
        return _History(self._streams, self._archive, game, stored, on_read)


class _History(History):
    def __init__(
        self,
        streams: Streams,
        archive: OwnArchive,
        game: str,
        stored: Stored,
        on_read: OnRead | None,
    ) -> None:
        self._streams, self._archive, self._on_read = streams, archive, on_read
        self._head = stored.head
        self._packed: Packed | None = None
        self._unpacked: dict[int, list[RecordedEvent]] = {}
        self.game, self.snapshot, self.request = game, stored.snapshot, stored.request
        if stored.head:
            self.version, self.people = codec.version_of(stored.head[0]), stored.people
        elif packed := archive.get(game):
            self._packed, self.version, self.people = packed, packed.version, packed.people
            self.is_archived = True
        else:
            raise NoSuchGame

    @property
    def format(self) -> int:
        return self._packed.format if self._packed else codec.format_of(self.game, self._head)

    @cached_property
    def head(self) -> RecordedEvent:
        if self._head:
            return next(iter(codec.decode(self.game, [self._head])))
        return self.event(self.version)

    def deleted_end(self) -> int | None:
        return self._streams.deleted_end(self.game)

    def _page(self, after: int, until: int) -> Iterable[RecordedEvent]:
        if self._packed is None:
            if entries := self._streams.entries(self.game, after, until):
                self._will_decode(max(len(entries), _EVENTS_IN_A_ROUND_TRIP))
                return codec.decode(self.game, entries)
            # The game may have been archived since it was read.
            self._packed = self._archive.get(self.game)
        if self._packed is None:
            return ()
        index, skip = divmod(after, CHUNK)
        if index not in self._unpacked:
            self._will_decode(min(CHUNK, self.version - index * CHUNK))
            self._unpacked = {index: self._packed.chunk(index)}
        return self._unpacked[index][skip : skip + until - after]

    def _will_decode(self, events: int) -> None:
        if self._on_read:
            self._on_read(events)
