"""One reader of the feed in each worker, for any number of viewers.

The hub passes on no events, only the news that there are some. Each viewer then reads on from
its own position, so a slow one misses nothing and has nothing queued for it.
"""

import threading
import time
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.consumers.feed import Feed, Growth
from events.errors import Unavailable
from events.redis.keys import FeedName

Topic: TypeAlias = str | frozenset[str]
"""A game's or tournament's id, or the types of event wanted from all games. No type means all."""

WORTH_SHARING = 100
"""A read of this many events is catching up, and is too large to keep for other viewers."""

_BLOCK_MILLISECONDS = 1000
_SHARE_SECONDS = 0.5
_T = TypeVar("_T")


class Interval:
    """The time between two changes. Viewers who stand at the same place share one read of it."""

    def __init__(self) -> None:
        self.passed = threading.Event()
        self.quiet_until: dict[FeedName, str] = {}
        """Once it has passed: by partition, how far the feed had grown with no change."""
        self._reading = threading.Lock()
        self._read: dict[Hashable, Any] = {}
        self._fresh_until = 0.0

    def shared(
        self, place: Hashable, read: Callable[[], _T], keep: Callable[[_T], bool] = lambda _: True
    ) -> _T:
        with self._reading:
            # An erasure changes what is shown, and writes no event to say so.
            if time.monotonic() > self._fresh_until:
                self._read, self._fresh_until = {}, time.monotonic() + _SHARE_SECONDS
            result: _T = self._read[place] if place in self._read else read()
            if keep(result):
                self._read[place] = result
            return result


class Watch:
    """One topic's present interval, shared by all who watch the topic."""

    def __init__(self) -> None:
        self.interval = Interval()
        self.watchers = 0


class Hub:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._watches: dict[Topic, Watch] = {}
        self._filters: set[frozenset[str]] = set()
        """The watched topics that are sets of types."""
        self._readers: set[FeedName] = set()
        self._announced: dict[FeedName, str] = {}
        """By partition, the position up to which every event has woken its watchers."""
        self._lock = threading.Lock()
        self.closed = False

    @contextmanager
    def watch(self, topic: Topic, feed: FeedName | None = None) -> Iterator[Watch]:
        """`feed` is where the topic's events appear, if that is not every partition."""
        with self._lock:
            watch = self._watches.setdefault(topic, Watch())
            watch.watchers += 1
            if isinstance(topic, frozenset):
                self._filters.add(topic)
        try:
            if feed is None:
                self.read_every_partition()
            else:
                self._start_readers([feed])
            yield watch
        finally:
            with self._lock:
                watch.watchers -= 1
                if not watch.watchers:
                    del self._watches[topic]
                    self._filters.discard(topic)

    def read_every_partition(self) -> None:
        self._start_readers(range(self._feed.partitions()))

    def skip(self, interval: Interval, cursor: Cursor) -> Cursor:
        """Moves a cursor past the events that came in an interval and were not of its topic.

        The cursor must have reached the end of the feed during that interval. Without this, each
        reader who waits for a rare type would search all other events for it in Redis.
        """
        announced = self._announced.copy()
        quiet = interval.quiet_until if interval.passed.is_set() else announced
        return cursors.latest([cursor, tuple(quiet.get(p, at) for p, at in enumerate(cursor))])

    def close(self) -> None:
        self.closed = True
        self._wake(list(self._watches))

    def _start_readers(self, partitions: Iterable[FeedName]) -> None:
        with self._lock:
            for partition in set(partitions) - self._readers:
                self._readers.add(partition)
                threading.Thread(target=self._read, args=(partition,), daemon=True).start()

    def _read(self, partition: FeedName) -> None:
        while self._still_needed(partition):
            try:
                position = self._announced.get(partition)
                growth = position and self._feed.wait(partition, position, _BLOCK_MILLISECONDS)
                if growth:
                    self._announce(partition, growth)
                else:
                    self._start_at_end(partition)
            except Unavailable:
                self._announced.pop(partition, None)
                time.sleep(0.25)

    def _start_at_end(self, partition: FeedName) -> None:
        """Wakes every watcher, since anything may have happened before the end was known."""
        self._announced.pop(partition, None)
        end = self._feed.bounds(partition)[1]
        self._wake(list(self._watches))
        self._announced[partition] = end

    def _announce(self, partition: FeedName, growth: Growth) -> None:
        if growth.types:
            met = [types for types in list(self._filters) if not types or types & growth.types]
            self._wake([*met, *growth.games])
        self._announced[partition] = growth.position

    def _still_needed(self, partition: FeedName) -> bool:
        with self._lock:
            if self.closed or not self._watches:
                self._readers.discard(partition)
                self._announced.pop(partition, None)
            return partition in self._readers

    def _wake(self, topics: Iterable[Topic]) -> None:
        announced = self._announced.copy()
        for topic in topics:
            if watch := self._watches.get(topic):
                over, watch.interval = watch.interval, Interval()
                over.quiet_until = announced
                over.passed.set()
