"""Limits what slow or waiting clients hold in a worker, so that one address cannot take it all."""

import threading
from collections import Counter
from contextlib import ExitStack

from events.errors import Unavailable

PLACES = 8000
"""For live viewers and long polls. The rest of a worker's connections are for ordinary requests."""
KEPT_FOR_STAFF = 500
BODY_BYTES = 256 << 20
"""For the bodies of requests that are still arriving, and of replies that are still being read."""
SMALL_BODY = 16 << 10
"""A body up to this size is not counted, since the limit on connections bounds those."""


class Shares:
    """Counts how much of one resource each address holds."""

    def __init__(self, what: str, code: str, total: int, per_address: int) -> None:
        self._what, self._code = what, code
        self._most, self._per_address = total, per_address
        self._held: Counter[str | None] = Counter()
        self._total = 0
        self._lock = threading.Lock()

    def take(self, address: str | None, amount: int = 1, spare: int = 0) -> ExitStack:
        """Takes `amount` until the result is closed. With no address, only the total limits it.

        Raises Unavailable if the address has its share already, or only `spare` is left in all.
        """
        with self._lock:
            if self._total >= self._most - spare:
                raise Unavailable(f"This node has all the {self._what} it can hold.", self._code)
            if address and self._held[address] >= self._per_address:
                detail = f"This address has its share of {self._what}. Close some."
                raise Unavailable(detail, self._code)
            self._held[address] += amount
            self._total += amount
        taken = ExitStack()
        taken.callback(self._give_back, address, amount)
        return taken

    def _give_back(self, address: str | None, amount: int) -> None:
        with self._lock:
            self._total -= amount
            self._held[address] -= amount
            if not self._held[address]:
                del self._held[address]


class Admission:
    def __init__(self, addresses_are_limited: bool) -> None:
        """An address gets an eighth. With the rate limit off it may be a proxy, and gets half."""
        parts = 8 if addresses_are_limited else 2
        self._places = Shares("live viewers", "too_many_viewers", PLACES, PLACES // parts)
        self.bodies = Shares(
            "unfinished requests and replies", "too_many_bodies", BODY_BYTES, BODY_BYTES // parts
        )

    def admit(self, address: str | None) -> ExitStack:
        """Takes a place to wait in, for staff if `address` is None. Closing the result frees it."""
        return self._places.take(address, spare=KEPT_FOR_STAFF if address else 0)
