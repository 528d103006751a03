"""Waiting on the feed: long polls, groups' pulls, and the feed as server-sent events."""

import time
from collections.abc import Callable, Collection, Generator
from contextlib import AbstractContextManager
from functools import partial
from typing import Protocol

from msgspec import json

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.consumers.feed import Feed, FeedPage
from events.consumers.groups import Delivery, Groups
from events.errors import Refused
from service.accounts.tokens import Caller
from service.live import sse
from service.live.hub import WORTH_SHARING, Hub, Interval, Watch

_LOOK_AGAIN_SECONDS = 1
"""A token is revoked, a partition added or a redelivery due, with no new event to say so."""
_SEARCH_SECONDS = 5


class Client(Protocol):
    """The request that waits."""

    caller: Caller

    def admit(self) -> AbstractContextManager[object]:
        """Takes a place among those who wait, or raises if there is none."""

    def confirm_token(self) -> None:
        """Raises Refused if the caller's token has been stopped."""


def read_feed(
    hub: Hub,
    feed: Feed,
    cursor: Cursor | None,
    limit: int,
    types: Collection[str],
    seconds: float,
    client: Client,
) -> FeedPage:
    """Reads a page, waiting up to `seconds` for one. With a filter, it may be empty."""
    search = partial(_search, feed, limit, types)
    page = search(cursor)
    if page.entries or page.more or not seconds:
        return page
    with client.admit(), hub.watch(frozenset(types)) as watch:
        return _next_page(hub, watch, search, page.cursor, limit, seconds, client)


def follow_feed(
    hub: Hub, feed: Feed, cursor: Cursor, limit: int, types: Collection[str], client: Client
) -> Generator[bytes, None, None]:
    """Yields the feed as server-sent events. Each id is the cursor just after its event.

    Events that the filter passes over move the id too, with each heartbeat, so that a reader who
    reconnects does not ask for a place that retention has dropped.
    """
    search, seconds = partial(_search, feed, limit, types), sse.HEARTBEAT_SECONDS
    yield sse.OPENING + sse.position(cursors.to_text(cursor))
    try:
        with hub.watch(frozenset(types)) as watch:
            if (page := search(cursor)).cursor != cursor:
                yield _messages(cursor, page)
            while not hub.closed:
                cursor = page.cursor
                if page.more:
                    # A backlog is read apart, so that it holds up no reader who is caught up.
                    page = search(cursor)
                else:
                    page = _next_page(hub, watch, search, cursor, limit, seconds, client)
                yield _messages(cursor, page)
    except Refused as refusal:
        problem = {"code": refusal.code, "detail": refusal.detail}
        yield sse.message(json.encode(problem), name="problem")


def wait_for_deliveries(
    hub: Hub, groups: Groups, name: str, consumer: str, limit: int, seconds: float, client: Client
) -> list[Delivery]:
    """Waits up to `seconds` for deliveries, after a pull has found none."""

    def pull() -> list[Delivery]:
        # First, since a pull uses up an attempt and keeps the event from other consumers.
        client.confirm_token()
        return groups.pull(name, consumer, limit)

    give_up = time.monotonic() + seconds
    with client.admit(), hub.watch(frozenset(groups.status(name).types or ())) as watch:
        while True:
            interval = watch.interval
            # A pull that finds nothing answers for the group's other consumers too.
            found = interval.shared(("group", name), pull, keep=lambda found: not found)
            if found or time.monotonic() >= give_up or hub.closed:
                return found
            _pause(hub, interval, give_up, client)


def _next_page(
    hub: Hub,
    watch: Watch,
    search: Callable[[Cursor], FeedPage],
    cursor: Cursor,
    limit: int,
    seconds: float,
    client: Client,
) -> FeedPage:
    """Reads until there is something, the time is up, or the worker is stopping."""
    give_up = time.monotonic() + seconds
    while True:
        interval = watch.interval
        page = interval.shared(
            (cursor, limit), partial(search, cursor), lambda page: len(page.entries) < WORTH_SHARING
        )
        if page.entries or page.more or time.monotonic() >= give_up or hub.closed:
            return page
        while _pause(hub, interval, give_up, client):
            pass
        cursor = hub.skip(interval, page.cursor)


def _pause(hub: Hub, interval: Interval, give_up: float, client: Client) -> bool:
    """Waits for a moment. Returns False once the interval has passed or the time is up."""
    left = give_up - time.monotonic()
    if left <= 0 or interval.passed.wait(min(left, _LOOK_AGAIN_SECONDS)):
        return False
    interval.shared(("token", client.caller.token_digest), client.confirm_token)
    interval.shared("partitions", hub.read_every_partition)
    return True


def _search(feed: Feed, limit: int, types: Collection[str], cursor: Cursor | None) -> FeedPage:
    """Reads on past events of other types, for a few seconds at most."""
    give_up = time.monotonic() + _SEARCH_SECONDS
    page = feed.read(cursor, limit, types)
    while page.more and not page.entries and time.monotonic() < give_up:
        page = feed.read(page.cursor, limit, types)
    return page


def _messages(cursor: Cursor, page: FeedPage) -> bytes:
    positions = [cursors.position(cursor, p) for p in range(len(page.cursor))]
    messages = []
    for entry in page.entries:
        positions[int(entry.partition)] = entry.id
        messages.append(sse.message(entry.event, cursors.to_text(tuple(positions))))
    if tuple(positions) != page.cursor:
        messages.append(sse.position(cursors.to_text(page.cursor)))
    return b"".join(messages) or sse.HEARTBEAT
