"""One game's or one tournament's events, live."""

import time
from collections.abc import Callable, Generator, Sequence
from functools import partial
from typing import NamedTuple

from msgspec import json

from events.errors import Refused, Unavailable
from events.games.store import GameStore
from events.redis.keys import FeedName
from events.store.event_store import PAGE
from projections.game.views import View, event_view
from service.audit.receipts import Signer
from service.limits.rate_limit import RateLimiter, TooFast
from service.live import sse
from service.live.hub import WORTH_SHARING, Hub, Interval

_TOKEN_CHECK_SECONDS = 3
_RETRY_SECONDS = 1


class Batch(NamedTuple):
    text: bytes
    length: int
    caught_up: bool
    ended: bool


def follow(
    hub: Hub, id: str, feed: FeedName, after: int, read: Callable[[int], Batch], admin: bool = False
) -> Generator[bytes, None, None]:
    """Yields a stream's events until it ends. `read` gives those after a version."""
    with hub.watch(id, feed) as watch:
        yield sse.OPENING
        while not hub.closed:
            interval, reading = watch.interval, partial(read, after)
            try:
                batch = interval.shared((after, admin), reading, lambda b: b.length < WORTH_SHARING)
            except (Unavailable, TooFast):
                yield sse.HEARTBEAT
                time.sleep(_RETRY_SECONDS)
                continue
            except Refused:
                return
            if batch.text:
                yield batch.text
            after += batch.length
            if batch.caught_up and batch.ended:
                return
            if batch.caught_up:
                yield from _wait(interval)


def batch(signer: Signer, id: str, events: Sequence[View], caught_up: bool, ended: bool) -> Batch:
    messages = [sse.message(json.encode(event), event["version"]) for event in events]
    if events:
        receipt = signer.sign(id, events[-1]["version"], events[-1]["hash"])
        messages.append(sse.message(json.encode(receipt), name="receipt"))
    return Batch(b"".join(messages), len(events), caught_up, ended)


def _wait(interval: Interval) -> Generator[bytes, None, None]:
    """Waits for a change or a heartbeat. At each empty part, the viewer's token is checked."""
    for _ in range(sse.HEARTBEAT_SECONDS // _TOKEN_CHECK_SECONDS):
        if interval.passed.wait(_TOKEN_CHECK_SECONDS):
            return
        yield b""
    yield sse.HEARTBEAT


def read_game(
    store: GameStore,
    signer: Signer,
    limiter: Callable[[], RateLimiter],
    game: str,
    admin: bool,
    after: int,
) -> Batch:
    """A viewer who is far behind is charged page by page."""
    history = store.read(game)
    if (behind := min(history.version - after, PAGE)) >= WORTH_SHARING or history.is_archived:
        limiter().replay(min(history.version, PAGE) if history.is_archived else behind)
    secrets = admin or history.ended
    events = [event_view(e, history.people, secrets) for e in history.events(after, after + PAGE)]
    return batch(signer, game, events, after + PAGE >= history.version, history.ended)
