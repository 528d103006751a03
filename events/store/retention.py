"""Trimming the feed. Redis would drop unread entries silently, so the choice is made here."""

from events.redis import keys
from events.redis.client import RedisClient, Script
from events.store.cursor import BEGINNING, Cursor, number, position
from events.store.groups import Groups
from events.store.heartbeat import Heartbeat
from events.store.metadata import Metadata

_TRIM = Script("events.store", "position", "group", "trim")
_STEP = 20_000


def trim(redis: RedisClient, now: int, keep: int, cap: int, reader: Cursor) -> None:
    """Drops entries older than `keep` milliseconds that `reader` and every group are past.

    Entries beyond a partition's `cap` go whoever needs them. After an outage or a jump of the
    clock, none goes by age until readers have had time to catch up.
    """
    groups, heartbeat = Groups(redis), Heartbeat(redis, "retention", when_full=True)
    names = set(groups.names())
    for partition in range(Metadata(redis).partitions()):
        # A group must hold back a partition that was added after it, too.
        for name in names - groups.positions(partition).groups.keys():
            if name in groups.names():
                groups.enrol(partition, name, BEGINNING)
        in_grace = now < heartbeat.beat(partition, now).ends(keep)
        old_before = 0 if in_grace else max(now - keep, 0)
        limits = (old_before, cap, number(position(reader, partition)), _STEP, now, keep // 100)
        feed_keys = [*keys.of_feed(partition), keys.in_partition(partition, "feed-ages")]
        while redis.run(_TRIM, feed_keys, *limits) == _STEP:
            pass
