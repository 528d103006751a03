"""Who may hold a connection open in a worker, as a live viewer or in a long poll."""

import threading
from collections import Counter
from contextlib import ExitStack

from events.errors import Unavailable

PLACES = 8000
"""The rest of a worker's connections are kept for ordinary requests."""
KEPT_FOR_STAFF = 500
PER_ADDRESS = 1000


class Admission:
    def __init__(self, addresses_are_limited: bool) -> None:
        """With the rate limit off, one address may be a proxy, and gets half of the places."""
        self._per_address = PER_ADDRESS if addresses_are_limited else PLACES // 2
        self._held: Counter[str | None] = Counter()
        self._total = 0
        self._lock = threading.Lock()

    def admit(self, address: str | None) -> ExitStack:
        """Takes a place, for staff if `address` is None. Closing the result gives it back."""
        with self._lock:
            if self._total >= PLACES - (KEPT_FOR_STAFF if address else 0):
                raise _full("This node has all the live viewers it can hold.")
            if address and self._held[address] >= self._per_address:
                raise _full("This address has its share of live viewers. Close some.")
            self._held[address] += 1
            self._total += 1
        place = ExitStack()
        place.callback(self._leave, address)
        return place

    def _leave(self, address: str | None) -> None:
        with self._lock:
            self._total -= 1
            self._held[address] -= 1
            if not self._held[address]:
                del self._held[address]


def _full(detail: str) -> Unavailable:
    return Unavailable(detail, "too_many_viewers")
