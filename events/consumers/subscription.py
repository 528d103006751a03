"""A reader that the service itself delivers for, such as a webhook.

It is a consumer group whose events go straight into its queue, so a receiver that is down holds
back no retention until that is full. It follows the journal in the same way.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal, cast

from more_itertools import flatten
from msgspec import Struct, json

from events.consumers import pending
from events.consumers.cursor import BEGINNING, Cursor, number, position
from events.consumers.feed import Entry, Feed, Partition
from events.consumers.following import CursorExpired, Page, follow
from events.consumers.groups import Groups, is_subscription
from events.consumers.journal_source import JournalCursor, JournalSource
from events.consumers.pending import PendingDeliveries, Source
from events.errors import Unavailable
from events.journal import Journal
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import TOURNAMENTS, FeedName
from events.schema.journal import DISPUTE_TYPES, JournalEntry
from events.store.event_store import PAGE

MOST_WAITING = 10_000
"""In one queue. Beyond it, events stay in the feed."""

_SUBSCRIBE, _COMMIT = Script("events.consumers.groups", "subscribe"), Script(__name__, "commit")
_PLACES = keys.JOURNAL_READERS()
_PAGES_AT_ONCE = 20

Intake = Literal["done", "more", "missed"]
"""`missed` says that the feed's cap has dropped events that the reader had not reached."""


class Start(Struct, frozen=True):
    feed: Cursor
    journal: int
    tournaments: str = BEGINNING

    def place_in(self, feed: FeedName) -> str:
        return position(self.feed, feed) if isinstance(feed, int) else self.tournaments


class Subscriptions:
    def __init__(self, redis: RedisClient, groups: Groups, journal: Journal) -> None:
        self._redis, self._groups, self._journal = redis, groups, journal
        self._feed = Feed(redis)

    def now(self) -> Start:
        return Start(self._feed.end(), self._journal.end(), self._end(TOURNAMENTS))

    def ends(self, report: Callable[[Unavailable], None]) -> dict[Source, str]:
        """Returns where each source ends. One that does not answer is reported, and left out."""
        ends: dict[Source, str] = {}
        for source in self._sources():
            try:
                ends[source] = self._end(source)
            except Unavailable as failure:
                report(failure)
        # Until the first tournament, an older release may share the store, and finds no trace.
        return {k: end for k, end in ends.items() if (k, end) != (TOURNAMENTS, BEGINNING)}

    def queues(self, reader: str) -> list[PendingDeliveries]:
        return [PendingDeliveries(self._redis, source, reader) for source in self._sources()]

    def take_in(
        self, into: PendingDeliveries, start: Start, types: Collection[str], now: int
    ) -> Intake:
        """Makes its source's new events of these types pending for a reader."""
        redis, journal = self._redis, self._journal
        if into.source == "journal":
            entries = _EntryIntake(redis, into, DISPUTE_TYPES, now, start.journal, journal, types)
            return "done" if follow(JournalSource(journal), entries, _PAGES_AT_ONCE) else "more"
        events = _EventIntake(redis, into, types, now, start.place_in(into.source))
        caught_up = follow(Partition(redis, into.source), events, _PAGES_AT_ONCE)
        return "missed" if events.missed else "done" if caught_up and events.limit else "more"

    def lag(self, reader: str, start: Start) -> int:
        """Counts the feed's events, of any type, that the reader has not yet looked at."""
        lag = 0
        for feed in self._groups.feeds():
            _, end, groups = self._groups.positions(feed)
            place = groups[reader].delivered if reader in groups else start.place_in(feed)
            lag += max(0, number(end) - number(place))
        return lag

    def readers(self) -> Iterator[str]:
        """Yields the name of every reader that has a place, some more than once."""
        yield from self._redis.fields(_PLACES)
        for feed in self._groups.feeds():
            yield from filter(is_subscription, self._groups.positions(feed).groups)

    def delete(self, reader: str) -> None:
        PendingDeliveries(self._redis, "journal", reader).delete()
        self._groups.remove_from_feed(reader)
        self._redis.call("HDEL", _PLACES, reader)

    def reschedule(self, starts: Mapping[str, Start]) -> None:
        """Schedules every queue again, groups' too, and forgets what a restore lost."""
        for each in pending.every_queue(self._redis):
            each.reschedule(number(self._end(each.source)))
        for reader, start in starts.items():
            place = self._redis.call("HGET", _PLACES, reader)
            if int(place or start.journal) > (last := self._journal.end()):
                self._redis.call("HSET", _PLACES, reader, last)

    def _sources(self) -> list[Source]:
        return ["journal", *self._groups.feeds()]

    def _end(self, source: Source) -> str:
        """Returns the id of a source's last entry, as a queue would have it."""
        return f"0-{self._journal.end()}" if source == "journal" else self._feed.bounds(source)[1]


@dataclass
class _Intake:
    """A consumer that makes each event a pending delivery."""

    redis: RedisClient
    into: PendingDeliveries
    types: Collection[str]
    now: int
    limit = PAGE

    def _commit(self, key: str, old: str | int, new: str | int, *deliveries: Any) -> bool:
        arguments = (self.into.reader, int(key != _PLACES), old, new, self.now, *deliveries)
        return bool(self.redis.run(_COMMIT, [key, *self.into.keys], *arguments))


@dataclass
class _EventIntake(_Intake):
    first_place: str
    missed = False

    def checkpoint(self) -> str:
        arguments = (self.into.reader, self.first_place)
        place: bytes = self.redis.run(_SUBSCRIBE, [keys.FEED(self.into.source)], *arguments)
        # With no room it reads nothing, but still finds out if the feed's cap has passed it.
        self.limit = max(0, min(PAGE, MOST_WAITING - self.into.counts()[0]))
        return place.decode()

    def commit(self, start: str, page: Page[Entry, str]) -> bool:
        deliveries = flatten((entry.id, entry.event) for entry in page.entries)
        return self._commit(keys.FEED(self.into.source), start, page.cursor, *deliveries)

    def recover(self, start: str, expired: CursorExpired) -> None:
        """Goes on from the last entry before lost history, or else from the oldest that is kept."""
        feed = keys.FEED(self.into.source)
        before = expired.lost and self.redis.call("XREVRANGE", feed, start, "-", "COUNT", 1)
        oldest = Feed(self.redis).bounds(cast(FeedName, self.into.source))[0]
        place = before[0][0].decode() if before else oldest
        self.missed |= self._commit(feed, start, place) and not expired.lost


@dataclass
class _EntryIntake(_Intake):
    first_place: int
    journal: Journal
    wanted: Collection[str]
    """It reads every type of dispute, so that a type which is added later starts from then."""

    def checkpoint(self) -> JournalCursor:
        stored = self.redis.call("HGET", _PLACES, self.into.reader)
        return JournalCursor(int(stored or self.first_place))

    def commit(self, start: JournalCursor, page: Page[JournalEntry, JournalCursor]) -> bool:
        self.journal.require_replicated(page.entries[-1])
        wanted = (entry for entry in page.entries if entry.type in self.wanted)
        deliveries = flatten((f"0-{entry.version}", json.encode(entry)) for entry in wanted)
        return self._commit(_PLACES, start.version, page.cursor.version, *deliveries)

    def recover(self, start: JournalCursor, expired: CursorExpired) -> None:
        self._commit(_PLACES, start.version, self.journal.end())
