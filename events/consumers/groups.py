"""Consumer groups over the whole feed: one of Redis's own in each partition."""

import random
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Annotated, NamedTuple

from msgspec import UNSET, Meta, Raw, Struct, UnsetType

from events.consumers.cursor import BEGINNING, ENTRY_ID, Cursor, number, position
from events.consumers.feed import Feed
from events.consumers.pending import MOST_PARKED, PendingDeliveries, totals
from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import TOURNAMENTS, FeedName
from events.schema.event_types import EVENT_TYPES

DEFAULT_ACK_SECONDS = 30
SUBSCRIPTION = "subscription/"
DELIVERY_ID = rf"[0-9]{{1,4}}:{ENTRY_ID}"

_GROUPS, _OPTIONS = keys.GROUPS(), keys.GROUP_OPTIONS()
_POSITIONS = Script(__name__, "positions")
_SUBSCRIBE = Script(__name__, "subscribe")
_IDLE_CONSUMERS = Script(__name__, "remove_idle_consumers")
_PULL = Script("events.consumers.pull", "deliveries")
_SEARCH_SECONDS = 5
"""How long one pull passes over events of other types, before it answers with none."""
_WHY_EXPIRED = {
    b"trimmed": "Retention has dropped events that this group had not handled.",
    b"lost": "This group stands in history that a restore or a failover has lost.",
}
_CATCH_UP = "Catch up with `war export`, then PUT the group again with the `cursor` that it gives."


class Delivery(Struct, gc=False):
    id: str
    attempt: int
    event: Raw


class GroupSettings(NamedTuple):
    ack_seconds: int = 0
    """0 for a group that a plain Redis client made."""
    types: list[str] | None = None
    max_attempts: int | None = None


class Progress(NamedTuple):
    delivered: str
    handled: str
    """Everything up to here has been acknowledged."""
    pending: int
    lost: int = 0
    """1 if the group stands in history that a restore or a failover has lost."""


class Positions(NamedTuple):
    """One partition's feed, and how far each group is in it."""

    start: str
    end: str
    groups: dict[str, Progress]


class GroupStatus(Struct):
    name: str
    ack_seconds: int
    types: list[Annotated[str, Meta(extra_json_schema={"enum": list(EVENT_TYPES)})]] | None
    max_attempts: int | None
    lag: int
    """Events of any type that it has not reached."""
    pending: int
    parked: int
    passed: bool


class GroupExpired(Refused):
    def __init__(self, why: bytes) -> None:
        super().__init__("group_expired", f"{_WHY_EXPIRED[why]} {_CATCH_UP}")


class Groups:
    def __init__(self, redis: RedisClient, now: Callable[[], int]) -> None:
        self._redis, self._now, self._feed = redis, now, Feed(redis)

    def put(
        self,
        name: str,
        ack_seconds: int | None = None,
        cursor: Cursor | None = None,
        types: Sequence[str] | UnsetType | None = UNSET,
        max_attempts: int | UnsetType | None = UNSET,
    ) -> bool:
        """Makes a group, or changes what is given of it. Returns whether it is new."""
        start, is_new = self._feed.start(), name not in self.names()
        if cursor is not None:
            self._feed.require_readable(cursor)
        if cursor is not None or is_new:
            for partition in range(len(start)):
                place = position(start if cursor is None else cursor, partition)
                self.subscribe(partition, name, place, move=cursor is not None)
        types_field, attempts_field = _option_fields(name)
        if types is not UNSET:
            self._redis.write("HSET", _OPTIONS, types_field, " ".join(dict.fromkeys(types or ())))
        if max_attempts is not UNSET:
            self._redis.write("HSET", _OPTIONS, attempts_field, max_attempts or "")
        command = "HSETNX" if ack_seconds is None else "HSET"
        return bool(self._redis.write(command, _GROUPS, name, ack_seconds or DEFAULT_ACK_SECONDS))

    def subscribe(self, partition: FeedName, name: str, place: str, move: bool = False) -> None:
        self._redis.run(_SUBSCRIBE, [keys.FEED(partition)], name, place, int(move), wait=True)

    def delete(self, name: str) -> None:
        self._settings(name)
        self._redis.call("HDEL", _OPTIONS, *_option_fields(name))
        # In this order, so that retention does not subscribe the group again behind us.
        self._redis.write("HDEL", _GROUPS, name)
        self.remove_from_feed(name)

    def remove_from_feed(self, name: str) -> None:
        for feed in self.feeds():
            PendingDeliveries(self._redis, feed, name).delete()
            if name in self.positions(feed).groups:
                key = keys.FEED(feed)
                self._redis.send(key, ("XGROUP", "DESTROY", key, name))

    def feeds(self) -> list[FeedName]:
        """Returns the partitions, which groups read, and the feed that only subscriptions do."""
        return [*self.partitions(), TOURNAMENTS]

    def names(self) -> list[str]:
        return sorted(self._redis.fields(_GROUPS))

    def queues(self, name: str) -> list[PendingDeliveries]:
        return [PendingDeliveries(self._redis, partition, name) for partition in self.partitions()]

    def status(self, name: str) -> GroupStatus:
        return self._status(name, self._settings(name), map(self.positions, self.partitions()))

    def statuses(self) -> list[GroupStatus]:
        """Returns every group's status, plain Redis clients' too, but no subscription's."""
        settings = {name: self._find_settings(name) for name in self.names()}
        partitions = [self.positions(partition) for partition in self.partitions()]
        in_feed = {name for each in partitions for name in each.groups if not is_subscription(name)}
        return [
            self._status(name, settings.get(name, GroupSettings()), partitions)
            for name in sorted(settings.keys() | in_feed)
        ]

    def positions(self, partition: FeedName) -> Positions:
        """Returns a partition's bounds and each group's place, plain Redis clients' groups too."""
        start, end, *rows = self._redis.run(_POSITIONS, keys.of_feed(partition))
        groups = {
            name.decode(errors="replace"): Progress(delivered.decode(), handled.decode(), *rest)
            for name, delivered, handled, *rest in rows
        }
        return Positions(start.decode(), end.decode(), groups)

    def pull(self, name: str, consumer: str, limit: int, ack: Iterable[str] = ()) -> list[Delivery]:
        """Takes deliveries, after it has acknowledged those in `ack`."""
        settings, queues, done = self._settings(name), self.queues(name), _by_partition(ack)
        give_up = time.monotonic() + _SEARCH_SECONDS
        deliveries: list[Delivery] = []
        for queue in random.sample(queues, len(queues)):
            more = True
            while more and (room := limit - len(deliveries)):
                own = done.pop(int(queue.source), [])
                more, found = self._pull(queue, settings, consumer, room, own)
                deliveries += found
                # What has been found is waiting to be acknowledged, so it is not held up for long.
                if deliveries:
                    give_up = min(give_up, time.monotonic() + 0.1)
                more = more and time.monotonic() < give_up
        for partition, entry_ids in done.items():
            self._acknowledge(name, partition, entry_ids)
        # An event that makes its consumer fail comes last, and so fails no other with it.
        return sorted(deliveries, key=attrgetter("attempt"))

    def park_overdue(self, name: str) -> list[PendingDeliveries]:
        """Parks what has had its last attempt, as the next pull would. Returns the queues."""
        settings, queues = self._settings(name), self.queues(name)
        for queue in queues if settings.max_attempts else ():
            # What is parked can still be read when the group itself has expired.
            with suppress(GroupExpired):
                while self._pull(queue, settings, "", 0)[0]:
                    pass
        return queues

    def acknowledge(self, name: str, ids: Iterable[str]) -> int:
        self._settings(name)
        return sum(self._acknowledge(name, *each) for each in _by_partition(ids).items())

    def remove_idle_consumers(self) -> None:
        """Forgets each consumer that holds nothing, and has been idle for `ack_seconds`."""
        groups = self._redis.fields(_GROUPS).items()
        if limits := [part for name, seconds in groups for part in (name, int(seconds) * 1000)]:
            for partition in self.partitions():
                self._redis.run(_IDLE_CONSUMERS, [keys.FEED(partition)], *limits)

    def _acknowledge(self, name: str, partition: int, entry_ids: list[str]) -> int:
        count: int = self._redis.call("XACK", keys.FEED(partition), name, *entry_ids)
        if count < len(entry_ids):
            count += PendingDeliveries(self._redis, partition, name).finish(*entry_ids)
        return count

    def _pull(
        self,
        queue: PendingDeliveries,
        settings: GroupSettings,
        consumer: str,
        room: int,
        done: Iterable[str] = (),
    ) -> tuple[bool, Iterable[Delivery]]:
        """Returns whether there may be more, and the deliveries."""
        reply = self._redis.run(
            _PULL,
            [*keys.of_feed(int(queue.source)), *queue.keys],
            *(queue.reader, consumer, " ".join(settings.types or ()), room),
            *(settings.ack_seconds * 1000, self._now(), settings.max_attempts or "", MOST_PARKED),
            " ".join(done),
        )
        if isinstance(reply, bytes):
            raise GroupExpired(reply)
        ids = [f"{queue.source}:{id.decode()}" for id in reply[1::3]]
        return reply[0], map(Delivery, ids, reply[2::3], map(Raw, reply[3::3]))

    def partitions(self) -> range:
        return range(self._feed.partitions())

    def _settings(self, name: str) -> GroupSettings:
        settings = self._find_settings(name)
        if not settings.ack_seconds:
            raise Refused("group_not_found", "There is no group with this name. PUT it first.")
        return settings

    def _find_settings(self, name: str) -> GroupSettings:
        seconds, (types, attempts) = self._redis.send(
            _GROUPS, ("HGET", _GROUPS, name), ("HMGET", _OPTIONS, *_option_fields(name))
        )
        listed = types.decode().split() if types else None
        return GroupSettings(int(seconds or 0), listed, int(attempts) if attempts else None)

    def _status(
        self, name: str, settings: GroupSettings, partitions: Iterable[Positions]
    ) -> GroupStatus:
        lag, passed, (pending, parked) = 0, False, totals(self.queues(name))
        for start, end, groups in partitions:
            progress = groups.get(name, Progress(BEGINNING, BEGINNING, 0))
            lag += max(0, number(end) - number(progress.delivered))
            pending += progress.pending
            passed |= bool(progress.lost) or number(progress.handled) < number(start)
        return GroupStatus(name, *settings, lag, pending, parked, passed)


def is_subscription(name: str) -> bool:
    """Whether the service reads for this group itself. No other group's name can start so."""
    return name.startswith(SUBSCRIPTION)


def _by_partition(ids: Iterable[str]) -> dict[int, list[str]]:
    """Returns the entries' ids that are in the deliveries' ids."""
    found = defaultdict(list)
    for id in ids:
        partition, _, entry_id = id.partition(":")
        found[int(partition)].append(entry_id)
    return found


def _option_fields(name: str) -> tuple[str, str]:
    return f"{name} types", f"{name} max_attempts"
