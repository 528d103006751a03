"""The rate limit: how much one address may make the service do in a minute, over all nodes."""

import ipaddress
import math

from events.errors import Refused, Unavailable
from events.store import Script, Store

EVENTS_PER_UNIT = 1000

_SPEND = Script("service", "spend")


class TooFast(Refused):
    def __init__(self, seconds: int) -> None:
        super().__init__("rate_limited", f"This address is over its limit. Wait {seconds} seconds.")
        self.seconds = seconds


class Meter:
    """One request's use of its address's allowance. A flip never reaches Redis through here."""

    def __init__(self, store: Store, limit: int, address: str, events_are_free: bool) -> None:
        self._store = store
        self._limit = limit
        self._address = address
        self._events_are_free = events_are_free
        self._written = 0

    def create(self) -> None:
        self._spend(1, refusable=True)

    def replay(self, events: int) -> None:
        if units := self._units(events):
            self._spend(units, refusable=not self._written)

    def before_writing(self, events: int) -> None:
        """A long action is refused before its first write or not at all."""
        if self._units(events):
            self._spend(0, refusable=True)

    def after_writing(self, events: int) -> None:
        paid = self._units(self._written)
        self._written += events
        if units := self._units(self._written) - paid:
            self._spend(units, refusable=False)

    def _units(self, events: int) -> int:
        return 0 if self._events_are_free else events // EVENTS_PER_UNIT

    def _spend(self, units: int, refusable: bool) -> None:
        if not self._limit:
            return
        key = f"war:{{{_network(self._address)}}}:limit"
        try:
            wait = self._store.run(_SPEND, [key], units, self._limit, int(refusable))
        except Unavailable as error:
            # A full Redis cannot count, but its games can still be read.
            if refusable and error.code != "store_full":
                raise
        else:
            if wait:
                raise TooFast(math.ceil(wait / 1000))


def _network(address: str) -> str:
    """One IPv6 customer has a whole /64."""
    try:
        ip = ipaddress.ip_address(address)
    except ValueError:
        return "unknown"
    if isinstance(ip, ipaddress.IPv6Address):
        return str(ip.ipv4_mapped or ipaddress.IPv6Network((int(ip), 64), strict=False))
    return str(ip)
