"""One reader of the feed in each worker, for any number of viewers.

The hub passes on no events, only the news that there are some. Each viewer then reads on from
its own position, so a slow one misses nothing and has nothing queued for it.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from events.errors import Unavailable
from events.schema import ids
from events.store.feed import Feed

_BLOCK_MILLISECONDS = 1000
_SHARE_SECONDS = 0.5
_T = TypeVar("_T")


class Interval:
    """The time between two changes. Viewers who stand at the same place share one read of it."""

    def __init__(self) -> None:
        self.passed = threading.Event()
        self._reading = threading.Lock()
        self._read: dict[Hashable, Any] = {}
        self._fresh_until = 0.0

    def shared(self, place: Hashable, read: Callable[[], _T], keep: Callable[[_T], bool]) -> _T:
        with self._reading:
            # An erasure changes what is shown, and writes no event to say so.
            if time.monotonic() > self._fresh_until:
                self._read, self._fresh_until = {}, time.monotonic() + _SHARE_SECONDS
            result: _T = self._read[place] if place in self._read else read()
            if keep(result):
                self._read[place] = result
            return result


class Watch:
    def __init__(self) -> None:
        self.interval = Interval()
        self.watchers = 0

    def change(self) -> None:
        interval, self.interval = self.interval, Interval()
        interval.passed.set()


class Hub:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._watches: dict[str | None, Watch] = {}
        self._readers: set[int] = set()
        self._lock = threading.Lock()
        self.closed = False

    @contextmanager
    def watch(self, game: str | None, partitions: Iterable[int] = ()) -> Iterator[Watch]:
        """Watch one game, or with None every game in the partitions."""
        with self._lock:
            watch = self._watches.setdefault(game, Watch())
            watch.watchers += 1
            for partition in {ids.partition_of(game)} if game else set(partitions):
                if partition not in self._readers:
                    self._readers.add(partition)
                    threading.Thread(target=self._read, args=(partition,), daemon=True).start()
        try:
            yield watch
        finally:
            with self._lock:
                watch.watchers -= 1
                if not watch.watchers:
                    del self._watches[game]

    def close(self) -> None:
        self.closed = True
        self._wake(list(self._watches))

    def _read(self, partition: int) -> None:
        position = None
        while self._still_needed(partition):
            try:
                if position is None:
                    position = self._feed.bounds(partition)[1]
                    # Anything may have happened before the position was known.
                    self._wake(list(self._watches))
                position, games = self._feed.wait(partition, position, _BLOCK_MILLISECONDS)
                if games:
                    self._wake([None, *games])
            except Unavailable:
                position = None
                time.sleep(0.25)

    def _still_needed(self, partition: int) -> bool:
        with self._lock:
            if self.closed or not self._watches:
                self._readers.discard(partition)
            return partition in self._readers

    def _wake(self, games: Iterable[str | None]) -> None:
        for game in games:
            if watch := self._watches.get(game):
                watch.change()
