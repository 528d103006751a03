"""The rate limit: work is charged by what it costs, to the address that caused it.

The clock stops working for an address at half of its limit, large requests are refused at the
limit, and small ones at twice that. So people go on playing while a neighbour is refused.
Refusing is work too, so refusals take turns, and at twice the limit all requests do.
"""

import hmac
import ipaddress
import logging
import math
import time
from collections.abc import Callable
from functools import lru_cache, partial
from typing import NoReturn

from events.errors import Refused, Unavailable
from events.redis.admin import RedisAdmin
from events.redis.client import RedisClient
from service.accounts.tokens import ANYONE, Caller
from service.limits.allowance import NO_LIMIT, UNIT, Allowance, Usage

# Costs, in events read.
REQUEST_COST, WRITE_COST, ROW_COST, RECEIPT_COST, MESSAGE_COST = 25, 3, 3, 10, 3
TICK_COST = 200
"""What loading and appending cost when the clock acts, apart from the events."""
BYTES_PER_COST = 50
"""Of a body that is parsed, or of an index that is written."""
LARGE_READ, LARGE_WRITE, NEVER_REFUSED_READ = 1000, 100, 100

_CLOCK, _LARGE, _SMALL = 0.5, 1, 2
_CLOCK_BYTES = 1.5
"""Ordinary play can use up a day's bytes, so there the clock outlasts new games."""
_EVENT_BYTES, _CREATION_BYTES, _REQUEST_BYTES, _KEPT_BYTES = 370, 6000, 250, 1500
_CLOCK_LOOKS_AGAIN_SECONDS = 600
_ADDRESSES_REMEMBERED = 10_000

logger = logging.getLogger(__name__)


class TooFast(Refused):
    def __init__(self, seconds: float, what: str = "is over its limit") -> None:
        self.seconds = max(1, math.ceil(seconds))
        super().__init__("rate_limited", f"This address {what}. Wait {self.seconds} seconds.")


class RateLimits:
    """Hands out a worker's rate limiters, one for each request. A `limit` of 0 turns them off."""

    def __init__(
        self, redis: RedisClient, limit: int, secret: str, report: Callable[[Unavailable], None]
    ) -> None:
        self._admin = RedisAdmin(redis)
        self._allowance = lru_cache(_ADDRESSES_REMEMBERED)(partial(Allowance, redis))
        self.payer_at = lru_cache(_ADDRESSES_REMEMBERED)(partial(_payer, secret.encode()))
        self.is_on = bool(limit)
        self.allowed = Usage(limit * UNIT, NO_LIMIT, NO_LIMIT)
        self.report = report
        self._next_warning = 0.0

    def limiter(self, address: str, caller: Caller = ANYONE) -> "RateLimiter":
        """Returns a request's limiter. An app pays nothing, and other staff only to create."""
        pays = self.is_on and caller.role != "app"
        return self.limiter_of(self.payer_at(address) if pays else None, caller.is_staff)

    def limiter_of(self, payer: str | None, is_staff: bool = False) -> "RateLimiter":
        """With the limits off nobody pays, not even a payer that was stored while they were on."""
        if not (payer and self.is_on):
            return RateLimiter(self, None, None)
        return RateLimiter(self, self._allowance(payer), None if is_staff else payer)

    def warn_of_memory(self) -> None:
        """Tells the operator, once an hour at most, that an address was refused for its bytes."""
        if time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + 3600
            logger.warning(
                "An address has stored its share of Redis's memory, %d KiB in a day or %d KiB for "
                "good, and gets 429. If that is ordinary play, give Redis more memory.",
                self.allowed.stored // 1024,
                self.allowed.kept // 1024,
            )

    def measure_memory(self) -> None:
        """Sets what an address may store, so that no one address can fill Redis.

        In a day that is a quarter of the room that is left above a reserve. The reserve holds a
        week of the least that an address is ever allowed, after which its games are archived.
        """
        try:
            primaries = self._admin.info("memory")
        except Unavailable as failure:
            # The doctor reports a Redis that forbids INFO.
            if failure.cause not in ("permission", "command"):
                raise
            primaries = []
        sizes = [(int(p.get("maxmemory", 0)), int(p["used_memory"])) for p in primaries]
        cap, used = min((s for s in sizes if s[0]), key=lambda s: s[0] - s[1], default=(0, 0))
        # With no room at all, Redis's own refusal says more.
        daily = max((cap - used - cap // 8) // 4, cap // 200) if cap > used else NO_LIMIT
        self.allowed = Usage(self.allowed.work, daily, cap // 8 or NO_LIMIT)


class RateLimiter:
    """Charges one request, or one action of the clock. Each method may raise TooFast."""

    def __init__(self, limits: RateLimits, allowance: Allowance | None, payer: str | None) -> None:
        self._limits = limits
        self._for_creating = allowance
        self._allowance = allowance if payer else None
        self._read = self._paid_reads = self._work = 0
        self._admitted = self._created = self._takes_turns = False
        self.payer = payer
        """Stands for the address, which is itself never stored. None if events are free."""

    def admit(self, cost: int = REQUEST_COST) -> None:
        """Charges for answering at all. It never refuses, so that health checks get through."""
        if self._allowance:
            self._takes_turns = self._allowance.is_over(self._ceilings(_SMALL))
            self._owe(Usage(cost))

    def create(self, kept: int = 0, count: int = 1) -> None:
        """Charges once for new games, players or disputes, with `kept` bytes above the usual."""
        if self._created or not self._for_creating:
            return
        if self._allowance:
            cost = Usage(
                count * UNIT + kept // BYTES_PER_COST,
                count * _CREATION_BYTES + kept,
                count * _KEPT_BYTES + kept,
            )
            self._pay_first(self._allowance, cost, self._limits.allowed)
        else:
            self._pay_first(self._for_creating, Usage(UNIT), self._ceilings(_LARGE))
        self._created = True

    def replay(self, events: int) -> None:
        """Pays in advance for events that are about to be read, or for as much other work."""
        more = self._read + events - self._paid_reads
        if not self._allowance or more <= 0:
            return
        if self._paid_reads + more >= LARGE_READ and not self._admitted:
            self._pay_first(self._allowance, Usage(more), self._ceilings(_LARGE))
        else:
            if more >= NEVER_REFUSED_READ and not self._admitted:
                self._require_under(self._allowance, self._ceilings(_SMALL))
            self._owe(Usage(more))
        self._paid_reads += more

    def require_allowance(self) -> None:
        """Refuses a large request that is paid for later, if the address is at its limit."""
        if self._allowance:
            self._pay_first(self._allowance, Usage(), self._ceilings(_LARGE))

    def on_read(self, events: int) -> None:
        """Pays for events as they are read, unless that was done in advance."""
        self.replay(events)
        self._read += events

    def before_writing(self, events: int, keyed: bool = False, kept: int = 0) -> None:
        """Pays for an action's first events in advance, so that many at once cannot overshoot."""
        if not self._allowance:
            return
        stored = events * _EVENT_BYTES + keyed * _REQUEST_BYTES + kept
        cost = Usage(events * WRITE_COST + kept // BYTES_PER_COST, stored, kept)
        if events >= LARGE_WRITE:
            # Deciding on these events is done, and counts even if they are refused.
            self._owe(Usage(events))
            cost = cost._replace(work=cost.work - events)
            self._pay_first(self._allowance, cost, self._ceilings(_LARGE, _LARGE))
        else:
            self._require_under(self._allowance, self._ceilings(_SMALL, _SMALL))
            self._owe(cost)
        self._admitted = True

    def before_writing_more(self, events: int) -> None:
        """Pays for a long action's next batch. Far over the limit, the action is cut off."""
        if self._allowance and self._allowance.is_over(self._ceilings(_SMALL, _SMALL)):
            # Not a 429, which promises that nothing was written.
            raise Unavailable(
                "This address is far over its limit, so the game was left between two rounds.",
                "game_busy",
            )
        self.after_writing(events)

    def after_writing(self, events: int) -> None:
        self._admitted = True
        self._owe(Usage(events * WRITE_COST, events * _EVENT_BYTES))

    def clock_must_wait(self) -> int:
        """Milliseconds until the clock may act for this payer. At 0, the action is charged."""
        if not self._allowance:
            return 0
        seconds = max(self._allowance.seconds_over(self._ceilings(_CLOCK, _CLOCK_BYTES)))
        if not seconds:
            self._admitted = True
            self._owe(Usage(TICK_COST))
        return math.ceil(min(seconds, _CLOCK_LOOKS_AGAIN_SECONDS) * 1000)

    def _ceilings(self, work: float, stored: float = 0) -> Usage:
        """Returns these shares of what is allowed. With no `stored`, bytes are not looked at."""
        return _shares(self._limits.allowed, work, stored)

    def _pay_first(self, allowance: Allowance, cost: Usage, ceilings: Usage) -> None:
        try:
            if not allowance.spend(cost, ceilings):
                self._refuse(allowance, ceilings)
        except Unavailable as failure:
            if failure.cause == "unreachable":
                raise
            # The work goes uncounted while Redis takes no writes, so that reads go on.
            self._limits.report(failure)
        self._admitted = True

    def _owe(self, usage: Usage) -> None:
        """Charges for work that is done. A failure to count it does not fail the request."""
        if not self._allowance:
            return
        if self._takes_turns:
            self._allowance.wait_for_turn(usage.work)
        else:
            self._work += usage.work
        try:
            self._allowance.owe(usage)
        except Unavailable as failure:
            self._limits.report(failure)

    def _require_under(self, allowance: Allowance, ceilings: Usage) -> None:
        if allowance.is_over(ceilings):
            self._refuse(allowance, ceilings)

    def _refuse(self, allowance: Allowance, ceilings: Usage) -> NoReturn:
        work, stored, kept = allowance.seconds_over(ceilings)
        if not self._takes_turns:
            allowance.wait_for_turn(self._work)
        if not (stored or kept):
            raise TooFast(work)
        self._limits.warn_of_memory()
        period = "this year" if kept else "today"
        raise TooFast(kept or stored, f"has stored its share of the service's memory for {period}")


@lru_cache(16)
def _shares(allowed: Usage, work: float, stored: float) -> Usage:
    return Usage(int(work * allowed.work), int(stored * allowed.stored) or NO_LIMIT, NO_LIMIT)


def _payer(secret: bytes, address: str) -> str:
    return hmac.digest(secret, f"address:{_network(address)}".encode(), "sha256")[:8].hex()


def _network(address: str) -> str:
    """Returns what counts as one address: an IPv4 address, or an IPv6 /64."""
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(ip, ipaddress.IPv6Address):
        return str(ip.ipv4_mapped or ipaddress.IPv6Network((int(ip), 64), strict=False))
    return str(ip)
