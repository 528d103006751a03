"""Waiting on the feed: long polls, and the feed as server-sent events."""

import time
from collections.abc import Callable, Collection, Generator
from contextlib import AbstractContextManager, nullcontext
from typing import TypeAlias, TypeVar

from msgspec import json

from events.errors import Refused
from events.store import cursor as cursors
from events.store.cursor import Cursor
from events.store.feed import Feed, Page
from service.live import sse
from service.live.hub import Hub

Admit: TypeAlias = Callable[[], AbstractContextManager[object]]
"""Takes a place among those who wait, or raises if there is none."""

_T = TypeVar("_T")
_LOOK_AGAIN_SECONDS = 0.5
"""A redelivery falls due, or a partition is added, with no new event to say so."""


def poll(
    hub: Hub, partitions: int, seconds: float, fetch: Callable[[], list[_T]], admit: Admit
) -> list[_T]:
    """Fetch until there is something, the time is up, or the worker is stopping."""
    found = fetch()
    if found or not seconds:
        return found
    give_up = time.monotonic() + seconds
    with admit(), hub.watch(None, range(partitions)) as watch:
        while True:
            interval = watch.interval
            found, left = fetch(), give_up - time.monotonic()
            if found or left <= 0 or hub.closed:
                return found
            interval.passed.wait(min(left, _LOOK_AGAIN_SECONDS))


def read_feed(
    hub: Hub,
    feed: Feed,
    cursor: Cursor | None,
    limit: int,
    types: Collection[str],
    seconds: float,
    admit: Admit,
) -> Page:
    """Reads a page, waiting up to `seconds` for one. With a filter, it may be empty."""
    page = Page([], cursor or (), more=False)

    def fetch() -> list[Page]:
        nonlocal page
        give_up = time.monotonic() + 5
        while True:
            page = feed.read(page.cursor or None, limit, types)
            if page.entries or not page.more or time.monotonic() > give_up:
                return [page] if page.entries or page.more else []

    if not fetch():
        poll(hub, len(page.cursor), seconds, fetch, admit)
    return page


def follow_feed(
    hub: Hub, feed: Feed, cursor: Cursor, limit: int, types: Collection[str]
) -> Generator[bytes, None, None]:
    """Yields the feed as server-sent events. Each id is the cursor just after its event.

    Events that the filter passes over move the id too, so that a reader who reconnects does not ask
    for a place that retention has dropped.
    """

    def fetch() -> list[Page]:
        page = feed.read(cursor, limit, types)
        return [] if page.cursor == cursor else [page]

    yield sse.OPENING + sse.position(cursors.to_text(cursor))
    while not hub.closed:
        try:
            pages = poll(hub, len(cursor), sse.HEARTBEAT_SECONDS, fetch, nullcontext)
        except Refused as refusal:
            yield sse.message(
                json.encode({"code": refusal.code, "detail": refusal.detail}), name="problem"
            )
            return
        yield _messages(cursor, pages[0]) if pages else sse.HEARTBEAT
        cursor = pages[0].cursor if pages else cursor


def _messages(cursor: Cursor, page: Page) -> bytes:
    positions = [cursors.position(cursor, p) for p in range(len(page.cursor))]
    messages = []
    for entry in page.entries:
        positions[entry.partition] = entry.id
        messages.append(sse.message(entry.event, cursors.to_text(tuple(positions))))
    if tuple(positions) != page.cursor:
        messages.append(sse.position(cursors.to_text(page.cursor)))
    return b"".join(messages) or sse.HEARTBEAT
