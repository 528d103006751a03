"""A reader that the service itself delivers for, such as a webhook.

It is a consumer group whose events go straight into its backlog, so a receiver that is down holds
back no retention until that is full. It follows the journal in the same way.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Literal

from msgspec import Struct, json

from events.consumers import backlog
from events.consumers.backlog import Backlog, Source
from events.consumers.cursor import Cursor, number, position
from events.consumers.feed import Feed
from events.consumers.groups import SUBSCRIPTION, Groups, is_subscription
from events.errors import Unavailable
from events.games.history import PAGE
from events.journal import Journal
from events.redis import keys
from events.redis.client import RedisClient
from events.redis.metadata import Metadata
from events.schema.ids import random_id
from events.schema.journal import DISPUTE_TYPES

MOST_WAITING = 10_000
"""In one backlog. Beyond it, events stay in the feed."""

_SET_ASIDE = backlog.script("standing", "group", "reader", "set_aside")
_TAKE_ENTRIES = backlog.script("take_entries")
_PLACES = keys.JOURNAL_READERS()
_SCANS_AT_ONCE = 20

Intake = Literal["done", "more", "full", "missed"]
"""`missed` says that the feed's cap has dropped events that the reader had not reached."""


class Start(Struct, frozen=True):
    feed: Cursor
    journal: int


def new_reader() -> str:
    """Returns a name that no reader has had."""
    return SUBSCRIPTION + random_id()


class Subscriptions:
    def __init__(self, redis: RedisClient, groups: Groups, journal: Journal) -> None:
        self._redis, self._groups, self._journal = redis, groups, journal
        self._feed, self._meta = Feed(redis), Metadata(redis)

    def now(self) -> Start:
        return Start(self._feed.end(), self._journal_end())

    def ends(self, report: Callable[[Unavailable], None]) -> dict[Source, str]:
        """Returns where each source ends. One that does not answer is reported, and left out."""
        ends: dict[Source, str] = {}
        sources: list[Source] = ["journal", *range(self._meta.partitions())]
        for source in sources:
            try:
                ends[source] = self._end(source)
            except Unavailable as failure:
                report(failure)
        return ends

    def backlogs(self, reader: str) -> list[Backlog]:
        return [Backlog(self._redis, "journal", reader), *self._groups.backlogs(reader)]

    def take_in(self, into: Backlog, start: Start, types: Collection[str], now: int) -> Intake:
        """Moves its source's new events of these types to a reader's backlog."""
        if into.source == "journal":
            return self._take_entries(into, start.journal, types, now)
        every_key = [*keys.of_feed(into.source), *into.keys]
        place = position(start.feed, into.source)
        arguments = (into.reader, "", " ".join(types), place, MOST_WAITING, now)
        for _ in range(_SCANS_AT_ONCE):
            intake: Intake = self._redis.run(_SET_ASIDE, every_key, *arguments).decode()
            if intake != "more":
                break
        return intake

    def lag(self, reader: str, start: Start) -> int:
        """Counts the feed's events, of any type, that the reader has not yet looked at."""
        lag = 0
        for partition in range(self._meta.partitions()):
            _, end, groups = self._groups.positions(partition)
            place = (
                groups[reader].delivered if reader in groups else position(start.feed, partition)
            )
            lag += max(0, number(end) - number(place))
        return lag

    def readers(self) -> Iterator[str]:
        """Yields the name of every reader that has a place, some more than once."""
        yield from self._redis.fields(_PLACES)
        for partition in range(self._meta.partitions()):
            yield from (
                name for name in self._groups.positions(partition).groups if is_subscription(name)
            )

    def delete(self, reader: str) -> None:
        Backlog(self._redis, "journal", reader).delete()
        self._groups.remove_from_feed(reader)
        self._redis.call("HDEL", _PLACES, reader)

    def reschedule(self, starts: Mapping[str, Start]) -> None:
        """Schedules every backlog again, groups' too, and forgets what a restore lost."""
        for each in backlog.every_backlog(self._redis):
            each.reschedule(number(self._end(each.source)))
        for reader, start in starts.items():
            place = self._redis.call("HGET", _PLACES, reader)
            if int(place or start.journal) > (last := self._journal_end()):
                self._redis.call("HSET", _PLACES, reader, last)

    def _end(self, source: Source) -> str:
        """Returns the id of a source's last entry, as a backlog would have it."""
        return f"0-{self._journal_end()}" if source == "journal" else self._feed.bounds(source)[1]

    def _journal_end(self) -> int:
        head = self._journal.head()
        return head.version if head else 0

    def _take_entries(self, into: Backlog, start: int, types: Collection[str], now: int) -> Intake:
        place = self._redis.call("HGET", _PLACES, into.reader)
        if not (entries := self._journal.page(int(place or start), PAGE, DISPUTE_TYPES)):
            return "done"
        wanted = (entry for entry in entries if entry.type in types)
        self._redis.run(
            _TAKE_ENTRIES,
            [_PLACES, *into.keys],
            *(into.reader, place or "", entries[-1].version, now),
            *(part for entry in wanted for part in (f"0-{entry.version}", json.encode(entry))),
        )
        return "more"
