"""Every game's public events, read by cursor over all partitions."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeAlias

from msgspec import Struct

from events.consumers.cursor import Cursor, distance, number, position
from events.consumers.following import CursorExpired, Page
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import FeedName
from events.redis.metadata import Metadata

_READ, _BOUNDS = Script(__name__, "read"), Script(__name__, "bounds")
_SCAN = 1000
_WHY_EXPIRED = {
    b"trimmed": "Retention has dropped events after this cursor.",
    b"lost": "This cursor points into history that a restore or a failover has lost. Some of the "
    "events that were read before it no longer stand, so replace what you have stored.",
}
_CATCH_UP = "Catch up with `war export`, then follow on from the cursor that it gives."


class Entry(Struct, frozen=True, gc=False):
    partition: FeedName
    id: str
    game: str
    """In the tournaments' feed, it is a tournament's id."""
    event: bytes
    """The event's JSON."""


FeedPage: TypeAlias = Page[Entry, Cursor]


class Growth(NamedTuple):
    """What has been added to one partition."""

    position: str
    games: set[str]
    types: set[str]


class Partition:
    """One partition's part of the feed. A place in it is an entry's id, or "" for the oldest."""

    def __init__(self, redis: RedisClient, number: FeedName) -> None:
        self._redis, self._number = redis, number

    def read(self, cursor: str, limit: int, types: Collection[str]) -> Page[Entry, str]:
        feed_keys = keys.of_feed(self._number)
        if cursor and limit and not types:
            # While the entry at the cursor is there, nothing after it was trimmed or lost. Then
            # the script is not needed, which takes Redis several times as long.
            found = self._redis.call("XRANGE", feed_keys[0], cursor, "+", "COUNT", limit + 1)
            if found and found[0][0].decode() == cursor:
                return self._page(found[1:], found[-1][0], len(found) > limit)
        scan = _SCAN if types and limit else max(limit, 1)
        reply = self._redis.run(_READ, feed_keys, cursor, limit, scan, *types)
        if isinstance(reply, bytes):
            raise CursorExpired(f"{_WHY_EXPIRED[reply]} {_CATCH_UP}", lost=reply == b"lost")
        return self._page(*reply)

    def _page(self, found: list[Any], cursor: bytes, more: int) -> Page[Entry, str]:
        entries = [Entry(self._number, id.decode(), f[1].decode(), f[5]) for id, f in found]
        return Page(entries, cursor.decode(), bool(more))


class Feed:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._meta = Metadata(redis)
        self.tournaments = Partition(redis, keys.TOURNAMENTS)
        """The tournaments' events, which no cursor of the games' feed reaches."""

    def read(self, cursor: Cursor | None, limit: int, types: Collection[str] = ()) -> FeedPage:
        """Up to `limit` entries after the cursor. No cursor means the oldest that are kept."""
        partitions = range(max(self._meta.partitions(), len(cursor or ())))
        positions = ["" if cursor is None else position(cursor, p) for p in partitions]
        entries: list[Entry] = []
        more = False
        # The partition that is furthest behind goes first, so a busy one starves no other.
        for partition in sorted(partitions, key=lambda p: int(positions[p].partition("-")[0] or 0)):
            found, positions[partition], has_more = Partition(self._redis, partition).read(
                positions[partition], limit - len(entries), types
            )
            entries += found
            more = more or has_more
        return Page(entries, tuple(positions), more)

    def require_readable(self, cursor: Cursor) -> None:
        """Raises CursorExpired unless a reader could go on from the cursor."""
        self.read(cursor, 0)

    def is_numbered_in_order(self, partition: int) -> bool:
        """Whether a partition has as many entries as its first and last numbers say."""
        start, end, length = self._redis.run(_BOUNDS, [keys.FEED(partition)])
        return bool(length == number(end.decode()) - number(start.decode()))

    def pages(self, cursor: Cursor, types: Collection[str] = ()) -> Iterator[FeedPage]:
        """From the cursor to at least where the feed ends now, however fast it grows."""
        end = self.end()
        while True:
            page = self.read(cursor, _SCAN, types)
            yield page
            cursor = page.cursor
            if not page.more or not distance(cursor, end):
                return

    def partitions(self) -> int:
        return self._meta.partitions()

    def start(self) -> Cursor:
        return tuple(self.bounds(p)[0] for p in range(self._meta.partitions()))

    def end(self) -> Cursor:
        return tuple(self.bounds(p)[1] for p in range(self._meta.partitions()))

    def end_after_reading(self) -> Cursor:
        """Like `end`, for whoever has just read games: it expires if what was read is lost."""
        end = self.end()
        # A new primary's end says nothing of what was read from the old one.
        self._redis.require_no_failover()
        return end

    def bounds(self, partition: FeedName) -> tuple[str, str]:
        """The position before the oldest entry kept, and that of the newest."""
        start, end, _ = self._redis.run(_BOUNDS, [keys.FEED(partition)])
        return start.decode(), end.decode()

    def wait(self, partition: FeedName, after: str, milliseconds: int) -> Growth | None:
        """Blocks until a partition grows past `after`, or the time is up.

        Returns None if it cannot tell what was added, as when entries were trimmed or lost.
        """
        key = keys.FEED(partition)
        command = ("XREAD", "COUNT", _SCAN, "BLOCK", milliseconds, "STREAMS", key, after)
        reply = self._redis.send(key, command)[0]
        if not reply:
            return Growth(after, set(), set()) if self.bounds(partition)[1] == after else None
        entries = reply[0][1]
        if number(entries[0][0].decode()) != number(after) + 1:
            return None
        games = {fields[1].decode() for _, fields in entries}
        return Growth(entries[-1][0].decode(), games, {fields[3].decode() for _, fields in entries})
