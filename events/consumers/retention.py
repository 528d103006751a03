"""Trimming the feed. Redis would drop unread entries silently, so the choice is made here."""

from events.consumers.cursor import BEGINNING, Cursor, number, position
from events.consumers.groups import Groups
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.heartbeat import Heartbeat
from events.redis.keys import TOURNAMENTS, FeedName

_TRIM = Script(__name__, "trim")
_STEP = 20_000


class Retention:
    def __init__(self, redis: RedisClient, groups: Groups) -> None:
        self._redis, self._groups = redis, groups
        self._heartbeat = Heartbeat(redis, "retention", when_full=True)

    def trim(self, now: int, keep: int, cap: int, reader: Cursor) -> None:
        """Drops entries older than `keep` milliseconds that `reader` and every group are past.

        Entries beyond a partition's `cap` go whoever needs them. After an outage or a jump of the
        clock, none goes by age until readers have had time to catch up.
        """
        groups, names = self._groups, set(self._groups.names())
        for partition in groups.partitions():
            # A group must hold back a partition that was added after it, too.
            for name in names - groups.positions(partition).groups.keys():
                if name in groups.names():
                    groups.subscribe(partition, name, BEGINNING)
            in_grace = now < self._heartbeat.beat(partition, now).ends(keep)
            old_before = 0 if in_grace else max(now - keep, 0)
            self._trim(partition, old_before, cap, number(position(reader, partition)), now, keep)
        # Whoever else follows the tournaments' feed can catch up from their streams.
        self._trim(TOURNAMENTS, old_before, cap, -1, now, keep)

    def _trim(
        self, feed: FeedName, old_before: int, cap: int, reader: int, now: int, keep: int
    ) -> None:
        feed_keys = [*keys.of_feed(feed), keys.FEED_AGES(feed)]
        limits = (old_before, cap, reader, _STEP, now, keep // 100)
        while self._redis.run(_TRIM, feed_keys, *limits) == _STEP:
            pass
