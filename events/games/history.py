"""One game's events, as far as the game had gone when it was read, from Redis or the archive."""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple, Protocol, TypeAlias, cast

from events.archive.packing import CHUNK, Packed
from events.errors import Damaged, NoSuchGame
from events.games import codec
from events.schema.event_types import GameEnded
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from events.store.event_store import Entry
from events.turns import taking_turns

OnRead: TypeAlias = Callable[[int], None]
"""Told how many events are about to be decoded. It may raise, to refuse the work."""

_WORK_SECONDS = 0.006
_EVENTS_IN_A_ROUND_TRIP = 20
"""Asking Redis for one event costs about as much as reading this many in a page."""


class Stored(NamedTuple):
    """What Redis holds for a game at one instant."""

    head: Entry | None
    people: People
    snapshot: bytes | None
    request: bytes | None = None
    """The record of the request that it was read for, if that has written before."""


class Storage(Protocol):
    def entries(self, game: str, after: int, until: int) -> list[Entry]: ...

    def archived(self, game: str) -> Packed | None: ...

    def deleted_end(self, game: str) -> int | None: ...


class History:
    def __init__(
        self, storage: Storage, game: str, stored: Stored, on_read: OnRead | None = None
    ) -> None:
        self._storage, self._head = storage, stored.head
        self._will_decode = on_read or (lambda events: None)
        self._packed: Packed | None = None
        self._unpacked: dict[int, list[RecordedEvent]] = {}
        self._pages: dict[tuple[int, int], list[RecordedEvent]] | None = None
        self.game, self.snapshot, self.request = game, stored.snapshot, stored.request
        self.is_archived = stored.head is None
        if stored.head:
            self.version, self.people = stored.head.version, stored.people
        elif packed := storage.archived(game):
            self._packed, self.version, self.people = packed, packed.version, packed.people
            self.format = packed.format
        else:
            raise NoSuchGame

    @cached_property
    def format(self) -> int:
        return codec.format_of(self.game, cast(Entry, self._head))

    @cached_property
    def head(self) -> RecordedEvent:
        """The newest event."""
        head = self._head
        return next(codec.decode(self.game, [head])) if head else self.event(self.version)

    @property
    def ended(self) -> bool:
        return self.is_archived or isinstance(self.head.data, GameEnded)

    def event(self, version: int) -> RecordedEvent:
        for event in self.events(version - 1, version):
            return event
        raise Damaged(self.game, version, "the event is missing")

    def events(self, after: int = 0, until: int | None = None) -> Iterator[RecordedEvent]:
        """Yields the events after one version, up to another, and lets other requests in."""
        until = self.version if until is None else min(until, self.version)
        return taking_turns(self._events(after, until), _WORK_SECONDS)

    def keep_pages(self) -> None:
        """Keeps each page that is read from here on, for a caller who goes through them again."""
        self._pages = {}

    def deleted_end(self) -> int | None:
        """Returns the highest version ever appended, if the store knows that it was deleted."""
        return self._storage.deleted_end(self.game)

    def _events(self, after: int, until: int) -> Iterator[RecordedEvent]:
        while after < until:
            page = start, _ = after, until
            if self._pages is not None and page not in self._pages:
                self._pages[page] = list(self._page(*page))
            for event in self._pages[page] if self._pages else self._page(*page):
                yield event
                after = event.version
            if after == start:
                raise Damaged(self.game, after + 1, "the event is missing")

    def _page(self, after: int, until: int) -> Iterable[RecordedEvent]:
        if self._packed is None:
            if entries := self._storage.entries(self.game, after, until):
                self._will_decode(max(len(entries), _EVENTS_IN_A_ROUND_TRIP))
                return codec.decode(self.game, entries)
            # The game may have been archived since it was read.
            self._packed = self._storage.archived(self.game)
        if self._packed is None:
            return ()
        index, skip = divmod(after, CHUNK)
        if index not in self._unpacked:
            self._will_decode(min(CHUNK, self.version - index * CHUNK))
            self._unpacked = {index: self._packed.chunk(index)}
        return self._unpacked[index][skip : skip + until - after]
