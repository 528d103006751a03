"""The rate limit: work is charged by what it costs, to the address that caused it.

The clock stops working for an address at half of its limit, large requests are refused at the
limit, and small ones at twice that. So people go on playing while a neighbour is refused.
"""

import hmac
import ipaddress
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial

from events.errors import Refused, Unavailable
from events.redis.admin import RedisAdmin
from events.redis.client import RedisClient
from service.accounts.allowance import UNIT, Allowance
from service.accounts.tokens import ANYONE, Caller

WRITE_COST = 3
TICK_COST = 200
"""What loading and appending cost when the clock acts, apart from the events."""
LARGE_READ, LARGE_WRITE, NEVER_REFUSED_READ = 1000, 100, 100
"""In events."""

_CLOCK, _LARGE, _SMALL = 0.5, 1, 2
_CLOCK_BYTES = 1.5
"""Ordinary play can use up a day's bytes, so there the clock outlasts new games."""
_EVENT_BYTES, _CREATION_BYTES = 370, 6000
_LEAST_DAILY_BYTES = 16 << 20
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
        self.per_minute = limit * UNIT
        self.bytes_per_day = math.inf
        self.report = report
        self._next_warning = 0.0

    def limiter(self, address: str, caller: Caller = ANYONE) -> "RateLimiter":
        """Returns a request's limiter. An app pays nothing, and other staff only to create."""
        pays = self.is_on and caller.role != "app"
        return self.limiter_of(self.payer_at(address) if pays else None, caller.is_staff)

    def limiter_of(self, payer: str | None, is_staff: bool = False) -> "RateLimiter":
        return RateLimiter(
            self, self._allowance(payer) if payer else None, None if is_staff else payer
        )

    def warn_of_memory(self) -> None:
        """Tells the operator, once an hour at most, that an address was refused for its bytes."""
        if time.monotonic() >= self._next_warning:
            self._next_warning = time.monotonic() + 3600
            logger.warning(
                "An address has stored its day's share of Redis's memory, %d MiB, and gets 429. "
                "If that is ordinary play, give Redis more memory, or archive sooner.",
                self.bytes_per_day // 2**20,
            )

    def measure_memory(self) -> None:
        """Sets what an address may store in a day: a quarter of what Redis has room for."""
        try:
            primaries = self._admin.info("memory")
        except Unavailable as failure:
            # The doctor reports a Redis that forbids INFO.
            if failure.cause not in ("permission", "command"):
                raise
            primaries = []
        sizes = [(int(p.get("maxmemory", 0)), int(p["used_memory"])) for p in primaries]
        room = min((cap - used for cap, used in sizes if cap), default=0)
        # With no room at all, Redis's own refusal says more.
        self.bytes_per_day = max(room / 4, _LEAST_DAILY_BYTES) if room > 0 else math.inf


class RateLimiter:
    """Charges one request, or one action of the clock. Each method may raise TooFast."""

    def __init__(self, limits: RateLimits, allowance: Allowance | None, payer: str | None) -> None:
        self._limits = limits
        self._for_creating = allowance
        self._allowance = allowance if payer else None
        self._read = self._paid_reads = 0
        self._admitted = self._created = False
        self.payer = payer
        """Stands for the address, which is itself never stored. None if events are free."""

    def create(self) -> None:
        """Charges for a new game or player."""
        if self._for_creating:
            self._pay_first(self._for_creating, UNIT)
        if self._allowance:
            self._require_room(self._allowance, _LARGE)
            self._owe(0, _CREATION_BYTES)

    def create_once(self) -> None:
        """Like `create`, for a request that may be decided more than once."""
        if not self._created:
            self.create()
            self._created = True

    def replay(self, events: int) -> None:
        """Pays in advance for events that are about to be read."""
        more = self._read + events - self._paid_reads
        if not self._allowance or more <= 0:
            return
        if self._paid_reads + more >= LARGE_READ and not self._admitted:
            self._pay_first(self._allowance, more)
        else:
            if more >= NEVER_REFUSED_READ and not self._admitted:
                self._require_under(self._allowance, _SMALL)
            self._owe(more)
        self._paid_reads += more

    def require_allowance(self) -> None:
        """Refuses a large request that is paid for later, if the address is at its limit."""
        if self._allowance:
            self._pay_first(self._allowance, 0)

    def on_read(self, events: int) -> None:
        """Pays for events as they are read, unless that was done in advance."""
        self.replay(events)
        self._read += events

    def before_writing(self, events: int) -> None:
        """Refuses an action if the address is over its limit. None is refused halfway."""
        if self._allowance:
            large = events >= LARGE_WRITE
            if large:
                self._pay_first(self._allowance, 0)
            else:
                self._require_under(self._allowance, _SMALL)
            self._require_room(self._allowance, _LARGE if large else _SMALL)

    def after_writing(self, events: int) -> None:
        self._admitted = True
        self._owe(events * WRITE_COST, events * _EVENT_BYTES)

    def clock_must_wait(self) -> int:
        """Milliseconds until the clock may act for this payer. At 0, the action is charged."""
        if not self._allowance:
            return 0
        seconds = self._allowance.seconds_over(_CLOCK * self._limits.per_minute) or min(
            self._allowance.seconds_over_bytes(_CLOCK_BYTES * self._limits.bytes_per_day),
            _CLOCK_LOOKS_AGAIN_SECONDS,
        )
        if not seconds:
            self._admitted = True
            self._owe(TICK_COST)
        return math.ceil(seconds * 1000)

    def _pay_first(self, allowance: Allowance, cost: int) -> None:
        with self._uncounted_if_refused():
            if not allowance.spend(cost, self._limits.per_minute):
                raise TooFast(allowance.seconds_over(0))
        self._admitted = True

    def _owe(self, cost: int, stored_bytes: int = 0) -> None:
        """Charges for work that is done. A failure to count it does not fail the request."""
        try:
            if self._allowance:
                self._allowance.owe(cost, stored_bytes)
        except Unavailable as failure:
            self._limits.report(failure)

    def _require_under(self, allowance: Allowance, share: float) -> None:
        if seconds := allowance.seconds_over(share * self._limits.per_minute):
            raise TooFast(seconds)

    def _require_room(self, allowance: Allowance, share: float) -> None:
        if seconds := allowance.seconds_over_bytes(share * self._limits.bytes_per_day):
            self._limits.warn_of_memory()
            raise TooFast(seconds, "has stored its share of the service's memory for today")

    @contextmanager
    def _uncounted_if_refused(self) -> Iterator[None]:
        """Lets the work go uncounted while Redis takes no writes, so that reads go on."""
        try:
            yield
        except Unavailable as failure:
            if failure.cause == "unreachable":
                raise
            self._limits.report(failure)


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
