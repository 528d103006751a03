"""One game's events, live."""

import time
from collections.abc import Callable, Generator
from functools import partial
from typing import NamedTuple

from msgspec import json

from events.errors import Refused, Unavailable
from events.games.store import GameStore
from events.store.event_store import PAGE
from projections.game.views import event_view
from service.audit.receipts import Signer
from service.limits.rate_limit import RateLimiter, TooFast
from service.live import sse
from service.live.hub import WORTH_SHARING, Hub, Interval

_TOKEN_CHECK_SECONDS = 3
_RETRY_SECONDS = 1


class _Batch(NamedTuple):
    text: bytes
    length: int
    caught_up: bool
    ended: bool


def follow_game(
    hub: Hub,
    store: GameStore,
    signer: Signer,
    game: str,
    after: int,
    admin: bool,
    limiter: Callable[[], RateLimiter],
) -> Generator[bytes, None, None]:
    """Yields a game's events until it ends. A long backlog is charged page by page."""
    with hub.watch(game) as watch:
        yield sse.OPENING
        while not hub.closed:
            interval, read = (
                watch.interval,
                partial(_read, store, signer, game, after, admin, limiter),
            )
            try:
                batch = interval.shared((after, admin), read, lambda b: b.length < WORTH_SHARING)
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


def _wait(interval: Interval) -> Generator[bytes, None, None]:
    """Waits for a change or a heartbeat. At each empty part, the viewer's token is checked."""
    for _ in range(sse.HEARTBEAT_SECONDS // _TOKEN_CHECK_SECONDS):
        if interval.passed.wait(_TOKEN_CHECK_SECONDS):
            return
        yield b""
    yield sse.HEARTBEAT


def _read(
    store: GameStore,
    signer: Signer,
    game: str,
    after: int,
    admin: bool,
    limiter: Callable[[], RateLimiter],
) -> _Batch:
    history = store.read(game)
    if (behind := min(history.version - after, PAGE)) >= WORTH_SHARING or history.is_archived:
        limiter().replay(min(history.version, PAGE) if history.is_archived else behind)
    events = list(history.events(after, after + PAGE))
    secrets = admin or history.ended
    messages = [
        sse.message(json.encode(event_view(e, history.people, secrets)), e.version) for e in events
    ]
    if events:
        receipt = signer.sign(game, events[-1].version, events[-1].hash)
        messages.append(sse.message(json.encode(receipt), name="receipt"))
    return _Batch(b"".join(messages), len(events), after + PAGE >= history.version, history.ended)
