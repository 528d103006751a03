"""The background job that acts in games whose time has run out."""

import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress

from events.errors import Damaged, NoSuchGame, Unavailable
from events.store.heartbeat import GAP, Grace, Heartbeat
from events.store.redis_store import Log
from projections.game import replay
from service.accounts.limits import RateLimits
from service.games.handler import Games

_GAMES_AT_ONCE = 50
_RETRY_DAMAGED = 3600 * 1000

logger = logging.getLogger(__name__)


class Timekeeper:
    def __init__(
        self,
        games: Games,
        log: Log,
        heartbeat: Heartbeat,
        limits: RateLimits,
        now: Callable[[], int],
    ) -> None:
        self._games = games
        self._log = log
        self._heartbeat = heartbeat
        self._limits = limits
        self._now = now
        self._next_review: dict[int, float] = {}

    def run(self, partitions: int) -> None:
        away = None
        for partition in range(partitions):
            try:
                while self._tick_some(partition) == _GAMES_AT_ONCE:
                    pass
            except Unavailable as error:
                # One primary that is away must not stop the clock for the others.
                away = error
        if away:
            raise away

    def _tick_some(self, partition: int) -> int:
        streams, now = self._log.streams, self._now()
        grace = self._heartbeat.beat(partition, now)
        if grace.went_back:
            self._review(partition, now)
        due, failure = streams.due(partition, now, _GAMES_AT_ONCE), None
        # Shuffled, so that workers share the games instead of racing for each.
        for game in random.sample(due, len(due)):
            if abs(self._now() - now) > GAP:
                # The clock has jumped since the grace period was read.
                return 0
            try:
                self._tick(game, grace)
            except NoSuchGame:
                streams.forget(game)
            except Damaged as damage:
                logger.warning("the clock passes over a game: %s", damage.detail)
                streams.postpone(game, now + _RETRY_DAMAGED)
            except Unavailable as error:
                if error.cause not in ("wrong_type", "archive"):
                    raise
                # It is this game's own trouble, and must not hold up the others.
                streams.postpone(game, now + GAP)
                failure = error
        if failure:
            raise failure
        return len(due)

    def _tick(self, game: str, grace: Grace) -> None:
        """The clock's work is charged to whoever created the game, and waits if they are over."""
        payer = self._log.streams.payer(game) if self._limits.is_on else None
        limiter = self._limits.limiter_of(payer)
        if wait := limiter.clock_must_wait():
            self._log.streams.postpone(game, self._now() + wait)
        else:
            self._games.tick(game, grace, limiter)

    def _review(self, partition: int, now: int) -> None:
        """Brings back what was scheduled while the clock was ahead."""
        started = time.monotonic()
        if started < self._next_review.get(partition, 0):
            return
        streams, writer = self._log.streams, self._games.writer
        for game, scheduled in streams.schedule(partition):
            if scheduled > now:
                # The game is reported when its time comes.
                with suppress(Damaged, NoSuchGame):
                    state = replay.current(self._log.open(game))
                    if (writer.due(state) or now) < scheduled:
                        writer.derive(state)
        streams.backdate_endings(partition, now)
        self._heartbeat.reviewed(partition)
        # Nodes whose clocks disagree ask for one review after another.
        self._next_review[partition] = started + 2 * (time.monotonic() - started)
