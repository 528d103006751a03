"""Every game's events, whether Redis or the archive holds them."""

import time
from collections.abc import Iterable, Iterator
from functools import cached_property

from events import codec, keys
from events.archive import Archive
from events.errors import Damaged, NoSuchGame, WrongArchive
from events.facts import Event, GameEnded
from events.meta import Meta
from events.packing import CHUNK, Packed
from events.people import People
from events.streams import Stored, Streams

_WORK_SECONDS = 0.004
_PAUSE_SECONDS = 0.0005
"""Not 0, with which gevent would not look for new requests."""


class Log:
    def __init__(self, streams: Streams, archive: Archive, meta: Meta) -> None:
        self.streams = streams
        self.archive = archive
        self._meta = meta

    def open(self, game: str) -> "History":
        return History(self, game, self.streams.load(game))

    def games(self) -> Iterator[str]:
        """Every game, once. Redis is read first, since games only move from it to the archive."""
        self.require_own_archive()
        seen = set()
        for game in self.streams.games():
            if game not in seen:
                seen.add(game)
                yield game
        yield from (game for game in self.archive.games() if game not in seen)

    def require_own_archive(self) -> None:
        """Through another archive than the store's, its archived games would seem not to exist."""
        if self._meta.get("archive") not in (None, self.archive.identity()):
            raise WrongArchive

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

    def __init__(self, log: Log, game: str, stored: Stored) -> None:
        self._log = log
        self._stored = stored
        self._unpacked: dict[int, list[Event]] = {}
        self.game = game
        self.snapshot = stored.snapshot
        self.packed: Packed | None = None
        self.version: int
        self.people: People
        if stored.head:
            self.version, self.people = codec.version_of(stored.head[0]), stored.people
        elif packed := log.archive.get(game):
            self.packed, self.version, self.people = packed, packed.version, packed.people
        else:
            raise NoSuchGame

    @cached_property
    def head(self) -> Event:
        if self._stored.head:
            return next(iter(codec.decode(self.game, [self._stored.head])))
        return self.event(self.version)

    @property
    def ended(self) -> bool:
        return self.packed is not None or isinstance(self.head.data, GameEnded)

    def event(self, version: int) -> Event:
        for event in self.events(version - 1, version):
            return event
        raise Damaged(self.game, version, "the event is missing")

    def events(self, after: int = 0, until: int | None = None) -> Iterator[Event]:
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

    def _page(self, after: int, until: int) -> Iterable[Event]:
        if self.packed is None:
            if entries := self._log.streams.entries(self.game, after, until):
                return codec.decode(self.game, entries)
            # The game may have been archived since it was opened.
            self.packed = self._log.archive.get(self.game)
        if self.packed is None:
            return ()
        index, skip = divmod(after, CHUNK)
        if index not in self._unpacked:
            self._unpacked = {index: self.packed.chunk(index)}
        return self._unpacked[index][skip : skip + until - after]
