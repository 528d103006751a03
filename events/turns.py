"""Long work that lets other requests in, since a worker's requests share one thread."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar("_T")
_PAUSE_SECONDS = 0.0005
"""Not 0, with which gevent would not look for new requests."""


def taking_turns(items: Iterable[_T], seconds: float = 0.002) -> Iterator[_T]:
    """Yields the items, with a pause whenever the caller has worked on them for `seconds`."""
    # A command has its thread to itself, and a pause would only slow it.
    monkey = sys.modules.get("gevent.monkey")
    return _pausing(items, seconds) if monkey and monkey.is_module_patched("time") else iter(items)


def _pausing(items: Iterable[_T], seconds: float) -> Iterator[_T]:
    pause_at = time.monotonic() + seconds
    for item in items:
        yield item
        if time.monotonic() > pause_at:
            time.sleep(_PAUSE_SECONDS)
            pause_at = time.monotonic() + seconds
