"""Notices outages and jumps of the clock, so that time which nobody could use is given back."""

from typing import NamedTuple

from events.redis import keys
from events.redis.client import RedisClient, Script

GAP = 60 * 1000
"""A job that has not run for longer than this has met an outage, or the clock has jumped."""
LONGEST_GRACE = 24 * 3600 * 1000

_HEARTBEAT = Script(__name__, "beat")


class Grace(NamedTuple):
    """The time after the latest outage or jump. It is as long as that was, and a day at most."""

    since: int
    until: int
    went_back: bool
    """The clock may have gone back, and what was scheduled before has not been reviewed since."""

    def ends(self, wait: int) -> int:
        """When a wait of this many milliseconds may run out, however long ago it began."""
        return min(self.since + wait, self.until)


class Heartbeat:
    """One job's record of when it last ran in each partition, shared by all nodes.

    While Redis is out of memory nothing is recorded, so that counts as an outage too, unless
    `when_full` is set.
    """

    def __init__(self, redis: RedisClient, job: str, when_full: bool = False) -> None:
        self._redis = redis
        self._job = job
        self._when_full = when_full

    def beat(self, partition: int, now: int) -> Grace:
        arguments = (now, GAP, LONGEST_GRACE, int(self._when_full))
        since, until, went_back = self._redis.run(_HEARTBEAT, [self._key(partition)], *arguments)
        return Grace(since, until, bool(went_back))

    def reviewed(self, partition: int) -> None:
        """Notes that what was scheduled before the clock went back has been reviewed."""
        self._redis.call("HSET", self._key(partition), "went_back", 0)

    def last_of_older_release(self) -> int | None:
        """When a node of an older release last ran the job, by its own clock, if one ever has."""
        seen, signed, older = self._redis.call("HMGET", self._key(0), "seen", "signed", "older")
        last = older if seen == signed else seen
        return int(last) if last else None

    def _key(self, partition: int) -> str:
        return keys.HEARTBEAT(partition, self._job)
