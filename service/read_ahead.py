"""Keeps a command busy while it waits for the service or for Redis."""

import threading
from collections.abc import Iterator
from queue import Queue
from typing import TypeVar

_T = TypeVar("_T")


def fetched_ahead(items: Iterator[_T]) -> Iterator[_T]:
    """Takes the items in another thread, one ahead of the caller."""
    handed: Queue[list[_T] | Exception] = Queue(1)

    def fetch() -> None:
        try:
            for item in items:
                handed.put([item])
            handed.put([])
        except Exception as error:
            handed.put(error)

    # A daemon, since it may be waiting out an outage when the command is stopped.
    threading.Thread(target=fetch, daemon=True).start()
    while found := handed.get():
        if isinstance(found, Exception):
            raise found
        yield found[0]
