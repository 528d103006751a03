"""Consumer groups over the whole feed: one of Redis's own in each partition."""

import random
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.store.cursor import BEGINNING, ENTRY_ID, Cursor, number, position
from events.store.feed import Feed
from events.store.metadata import Metadata

_SETTINGS = keys.GROUPS()
DEFAULT_ACK_SECONDS = 30
DELIVERY_ID = rf"[0-9]{{1,4}}:{ENTRY_ID}"

_POSITIONS = Script("events.store", "position", "standing", "group", "positions")
_ENROL = Script("events.store", "position", "group", "enrol")
_PULL = Script("events.store", "position", "standing", "group", "pull")


class Delivery(NamedTuple):
    id: str
    attempt: int
    event: bytes


class Progress(NamedTuple):
    delivered: str
    handled: str
    """Everything up to here has been acknowledged."""
    pending: int
    lost: bool = False
    """It stands in history that a restore or a failover has lost."""


class Positions(NamedTuple):
    """One partition's feed, and how far each group is in it."""

    start: str
    end: str
    groups: dict[str, Progress]


class GroupStatus(NamedTuple):
    name: str
    ack_seconds: int | None
    lag: int
    pending: int
    passed: bool


class GroupExpired(Refused):
    def __init__(self, lost: bool) -> None:
        why = (
            "This group stands in history that a restore or a failover has lost."
            if lost
            else "Retention has dropped events that this group had not handled."
        )
        super().__init__(
            "group_expired",
            f"{why} Catch up with `war export`, then PUT the group again with the `cursor` that "
            "it gives.",
        )


class Groups:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._meta = Metadata(redis)
        self._feed = Feed(redis)

    def put(self, name: str, ack_seconds: int | None = None, cursor: Cursor | None = None) -> bool:
        """Makes a group, or changes what is given of it. Returns whether it is new."""
        start = self._feed.start()
        if cursor is not None:
            self._feed.require_readable(cursor)
        if cursor is not None or name not in self.names():
            for partition in range(len(start)):
                place = position(start if cursor is None else cursor, partition)
                self.enrol(partition, name, place, move=cursor is not None)
        command = "HSETNX" if ack_seconds is None else "HSET"
        return bool(self._redis.write(command, _SETTINGS, name, ack_seconds or DEFAULT_ACK_SECONDS))

    def enrol(self, partition: int, name: str, place: str, move: bool = False) -> None:
        self._redis.run(_ENROL, [keys.FEED(partition)], name, place, int(move), wait=True)

    def delete(self, name: str) -> None:
        self._ack_seconds(name)
        # In this order, so that retention does not enrol the group again behind us.
        self._redis.write("HDEL", _SETTINGS, name)
        for partition in self._partitions():
            if name in self.positions(partition).groups:
                key = keys.FEED(partition)
                self._redis.send(key, ("XGROUP", "DESTROY", key, name))

    def names(self) -> list[str]:
        return sorted(self._redis.fields(_SETTINGS))

    def status(self, name: str) -> GroupStatus:
        return _status(name, self._ack_seconds(name), map(self.positions, self._partitions()))

    def statuses(self) -> list[GroupStatus]:
        """Returns every group's status. One that a plain Redis client made has no `ack_seconds`."""
        settings = {name: int(seconds) for name, seconds in self._redis.fields(_SETTINGS).items()}
        partitions = [self.positions(partition) for partition in self._partitions()]
        names = settings.keys() | {name for positions in partitions for name in positions.groups}
        return [_status(name, settings.get(name), partitions) for name in sorted(names)]

    def positions(self, partition: int) -> Positions:
        """Returns a partition's bounds and each group's place, plain Redis clients' groups too."""
        start, end, *rows = self._redis.run(_POSITIONS, keys.of_feed(partition))
        groups = {
            name.decode(errors="replace"): Progress(
                delivered.decode(), handled.decode(), pending, bool(lost)
            )
            for name, delivered, handled, pending, lost in rows
        }
        return Positions(start.decode(), end.decode(), groups)

    def pull(self, name: str, consumer: str, limit: int) -> list[Delivery]:
        idle = self._ack_seconds(name) * 1000
        deliveries: list[Delivery] = []
        partitions = self._partitions()
        for partition in random.sample(partitions, len(partitions)):
            room = limit - len(deliveries)
            if not room:
                break
            reply = self._redis.run(_PULL, keys.of_feed(partition), name, consumer, room, idle)
            if isinstance(reply, bytes):
                raise GroupExpired(lost=reply == b"lost")
            deliveries += [Delivery(f"{partition}:{id.decode()}", *rest) for id, *rest in reply]
        return deliveries

    def acknowledge(self, name: str, ids: Iterable[str]) -> int:
        self._ack_seconds(name)
        by_partition = defaultdict(list)
        for partition, _, entry_id in (id.partition(":") for id in ids):
            by_partition[int(partition)].append(entry_id)
        return sum(
            self._redis.call("XACK", keys.FEED(partition), name, *entry_ids)
            for partition, entry_ids in by_partition.items()
        )

    def _partitions(self) -> range:
        return range(self._meta.partitions())

    def _ack_seconds(self, name: str) -> int:
        seconds = self._redis.call("HGET", _SETTINGS, name)
        if seconds is None:
            raise Refused("group_not_found", "There is no group with this name. PUT it first.")
        return int(seconds)


def _status(name: str, ack_seconds: int | None, partitions: Iterable[Positions]) -> GroupStatus:
    lag, pending, passed = 0, 0, False
    for start, end, groups in partitions:
        progress = groups.get(name, Progress(BEGINNING, BEGINNING, 0))
        lag += max(0, number(end) - number(progress.delivered))
        pending += progress.pending
        passed |= progress.lost or number(progress.handled) < number(start)
    return GroupStatus(name, ack_seconds, lag, pending, passed)
