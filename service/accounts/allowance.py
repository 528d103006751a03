"""What one address has used, over all nodes: work in this minute, and bytes stored in this day."""

import time

from events.redis import keys
from events.redis.client import RedisClient, Script

UNIT = 1000
"""Work is counted in thousandths of the rate limit's unit. Reading an event costs one."""

_SPEND = Script("service", "spend")


class Allowance:
    """A worker's view of one address. Small charges add up here, and go to Redis together."""

    def __init__(self, redis: RedisClient, payer: str) -> None:
        self._redis = redis
        self._keys = [keys.WORK_DONE(payer), keys.BYTES_STORED(payer)]
        self._owed = self._owed_bytes = 0
        self._used = self._stored = 0
        self._minute_ends = self._day_ends = 0.0

    def owe(self, cost: int, stored_bytes: int) -> None:
        """Charges for work that has been done."""
        self._owed += cost
        self._owed_bytes += stored_bytes
        if self._owed >= UNIT:
            self.spend(0, 0)

    def spend(self, cost: int, ceiling: int) -> bool:
        """Charges in advance, unless the minute has reached `ceiling`. Returns whether it did."""
        owed, owed_bytes = self._owed, self._owed_bytes
        self._owed = self._owed_bytes = 0
        allowed, self._used, minute_left, self._stored, day_left = self._redis.run(
            _SPEND, self._keys, owed, owed_bytes, cost, ceiling
        )
        now = time.monotonic()
        self._minute_ends, self._day_ends = now + minute_left / 1000, now + day_left / 1000
        return bool(allowed)

    def seconds_over(self, ceiling: float) -> float:
        """For how long the minute's work stays at `ceiling` or above, as far as is known here."""
        return max(0, self._minute_ends - time.monotonic()) if self._used >= ceiling else 0

    def seconds_over_bytes(self, ceiling: float) -> float:
        """The same for the day's bytes."""
        return max(0, self._day_ends - time.monotonic()) if self._stored >= ceiling else 0
