"""What one address has used, over all nodes: work, bytes stored, and bytes kept for good."""

import time
from typing import NamedTuple

from events.redis import keys
from events.redis.client import RedisClient, Script

UNIT = 1000
"""Work is counted in thousandths of the rate limit's unit. Reading an event costs one."""
NO_LIMIT = 2**53

_SPEND = Script(__name__, "spend")
_TURN_SECONDS = 0.0002
"""The wait in the queue for each thousandth of a unit: ten times as long as that work takes."""


class Usage(NamedTuple):
    work: int = 0
    stored: int = 0
    """Bytes in Redis."""
    kept: int = 0
    """Those of the stored bytes that neither archiving nor retention will ever free."""


_WINDOW_SECONDS = Usage(work=60, stored=86_400, kept=365 * 86_400)


class _Counter:
    def __init__(self, seconds: int) -> None:
        self.seconds, self.total, self.owed, self.ends = seconds, 0, 0, 0.0

    def owe(self, amount: int) -> None:
        if (now := time.monotonic()) >= self.ends:
            self.total, self.ends = 0, now + self.seconds
        self.total += amount
        self.owed += amount


class Allowance:
    """A worker's view of one address. Small charges add up here, and go to Redis together."""

    def __init__(self, redis: RedisClient, payer: str) -> None:
        self._redis = redis
        self._keys = [keys.WORK_DONE(payer), keys.BYTES_STORED(payer), keys.BYTES_KEPT(payer)]
        self._counters = [_Counter(seconds) for seconds in _WINDOW_SECONDS]
        self._next_turn = 0.0

    def owe(self, usage: Usage) -> None:
        """Charges for work that is done, even if the address is over its limit."""
        for counter, amount in zip(self._counters, usage, strict=True):
            if amount:
                counter.owe(amount)
        if self._counters[0].owed >= UNIT:
            self.spend(Usage(), Usage())

    def spend(self, cost: Usage, ceilings: Usage) -> bool:
        """Charges in advance, unless a total has reached its ceiling. Returns whether it did."""
        arguments: list[int] = []
        for counter, amount, ceiling in zip(self._counters, cost, ceilings, strict=True):
            arguments += (counter.seconds, counter.owed, amount, ceiling)
            counter.owed = 0
        allowed, *totals = self._redis.run(_SPEND, self._keys, *arguments)
        for counter, (total, left) in zip(self._counters, totals, strict=True):
            counter.total, counter.ends = total + counter.owed, time.monotonic() + left / 1000
        return bool(allowed)

    def is_over(self, ceilings: Usage) -> bool:
        """Whether any total is at its ceiling or above, as far as is known here."""
        for counter, ceiling in zip(self._counters, ceilings, strict=True):
            if counter.total >= ceiling and counter.ends > time.monotonic():
                return True
        return False

    def seconds_over(self, ceilings: Usage) -> list[float]:
        """For how long each total stays at its ceiling or above, as far as is known here."""
        return [
            max(0, counter.ends - time.monotonic()) if counter.total >= ceiling else 0
            for counter, ceiling in zip(self._counters, ceilings, strict=True)
        ]

    def wait_for_turn(self, work: int) -> None:
        """Queues behind this address's earlier turns. A lone request does not wait.

        However many connections the address has, its turns take a tenth of the worker's time.
        """
        now = time.monotonic()
        start = max(now, self._next_turn)
        self._next_turn = start + work * _TURN_SECONDS
        time.sleep(min(start - now, _WINDOW_SECONDS.work))
