"""Every game's events, whether Redis or the archive holds them."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from events.archive.archive import Archive
from events.archive.packing import CHUNK, Packed
from events.errors import Damaged, NoSuchGame, WrongArchive
from events.redis import keys
from events.schema.event_types import GameEnded, RecordedEvent
from events.schema.people import People
from events.store import codec
from events.store.metadata import Metadata
from events.store.streams import Stored, Streams

_WORK_SECONDS = 0.004
_PAUSE_SECONDS = 0.0005
"""Not 0, with which gevent would not look for new requests."""
_EVENTS_IN_A_ROUND_TRIP = 20
"""Asking Redis for one event costs about as much as reading this many in a page."""

OnRead: TypeAlias = Callable[[int], None]
"""Told how many events are about to be decoded. It may raise, to refuse the work."""


class Log:
    def __init__(self, streams: Streams, archive: Archive, meta: Metadata) -> None:
        self.streams = streams
        self.archive = archive
        self._meta = meta

    def open(self, game: str, on_read: OnRead | None = None) -> "History":
        return History(self, game, self.streams.load(game), on_read)

    def archived(self, game: str) -> Packed | None:
        """None only if the store's own archive is there, and does not have the game."""
        packed = self.archive.get(game)
        if packed is None:
            self.require_own_archive()
        return packed

    def games(self) -> Iterator[str]:
        """Every game, once. Redis is read first, since games only move from it to the archive."""
        self.require_own_archive()
        seen = set()
        for game in self.streams.games():
            if game not in seen:
                seen.add(game)
                yield game
        yield from (game for game in self.archive.games() if game not in seen)
        self.require_own_archive()

    def require_own_archive(self) -> None:
        """Through another archive than the store's, its archived games would seem not to exist."""
        own = self._meta.get("archive")
        if own is not None and own != self.archive.identity():
            raise WrongArchive

    def offer_archive(self) -> None:
        """Notes where the service would look for its archive, for commands that are given none."""
        if self._meta.get("archive_place") != self.archive.place:
            self._meta.set("archive_place", self.archive.place)

    def is_services_archive(self) -> bool:
        """Whether the store has games in this archive, or the service would look for them here."""
        own = self._meta.get("archive")
        if own is not None:
            return own == self.archive.identity()
        return self._meta.get("archive_place") == self.archive.place

    def claim_archive(self) -> None:
        """Tie the store to this archive, before the first game goes there."""
        self.require_own_archive()
        identity = self.archive.identity()
        if identity is None:
            # The store's own mark, so that nodes which start at once write the same.
            identity = self._meta.claim("id", keys.random_id())
            self.archive.set_identity(identity)
        if self._meta.claim("archive", identity) != identity:
            raise WrongArchive


class History:
    """One game, as far as it had gone when it was opened."""

    def __init__(self, log: Log, game: str, stored: Stored, on_read: OnRead | None = None) -> None:
        self._log = log
        self._on_read = on_read or (lambda events: None)
        self._stored = stored
        self._unpacked: dict[int, list[RecordedEvent]] = {}
        self.game = game
        self.snapshot = stored.snapshot
        self.packed: Packed | None = None
        self.version: int
        self.people: People
        if stored.head:
            self.version, self.people = codec.version_of(stored.head[0]), stored.people
        elif packed := log.archived(game):
            self.packed, self.version, self.people = packed, packed.version, packed.people
        else:
            raise NoSuchGame

    @cached_property
    def head(self) -> RecordedEvent:
        if self._stored.head:
            return next(iter(codec.decode(self.game, [self._stored.head])))
        return self.event(self.version)

    @property
    def ended(self) -> bool:
        return self.packed is not None or isinstance(self.head.data, GameEnded)

    def event(self, version: int) -> RecordedEvent:
        for event in self.events(version - 1, version):
            return event
        raise Damaged(self.game, version, "the event is missing")

    def events(self, after: int = 0, until: int | None = None) -> Iterator[RecordedEvent]:
        """Reads a page at a time, and lets other requests in while a long game is worked on."""
        until = self.version if until is None else min(until, self.version)
        pause_at = time.monotonic() + _WORK_SECONDS
        while after < until:
            start = after
            for event in self._page(after, until):
                yield event
                after = event.version
                if after % 50 == 0 and time.monotonic() > pause_at:
                    time.sleep(_PAUSE_SECONDS)
                    pause_at = time.monotonic() + _WORK_SECONDS
            if after == start:
                raise Damaged(self.game, after + 1, "the event is missing")

    def _page(self, after: int, until: int) -> Iterable[RecordedEvent]:
        if self.packed is None:
            if entries := self._log.streams.entries(self.game, after, until):
                self._on_read(max(len(entries), _EVENTS_IN_A_ROUND_TRIP))
                return codec.decode(self.game, entries)
            # The game may have been archived since it was opened.
            self.packed = self._log.archived(self.game)
        if self.packed is None:
            return ()
        index, skip = divmod(after, CHUNK)
        if index not in self._unpacked:
            self._on_read(min(CHUNK, self.version - index * CHUNK))
            self._unpacked = {index: self.packed.chunk(index)}
        return self._unpacked[index][skip : skip + until - after]
