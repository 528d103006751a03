"""The background job that acts in games whose time has run out."""

import logging
import random
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.schedule import Schedule
from events.games.store import GameStore
from events.redis.heartbeat import GAP, Grace, Heartbeat
from projections.game import replay
from projections.game.replay import Snapshot
from service.games.decider import GAME, Automatic
from service.games.handler import CommandHandler
from service.games.repository import derive
from service.games.rules import clock
from service.games.rules.commands import Tick
from service.handling.decider import handle
from service.handling.idempotency import UNKEYED
from service.limits.rate_limit import RateLimits

_GAMES_AT_ONCE = 50
_RETRY_DAMAGED = 3600 * 1000
"""Milliseconds until a damaged game is tried again."""

logger = logging.getLogger(__name__)


@dataclass
class Timekeeper:
    handler: CommandHandler
    store: GameStore
    schedule: Schedule
    heartbeat: Heartbeat
    limits: RateLimits
    now: Callable[[], int]
    _next_review: dict[int, float] = field(default_factory=dict)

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
        """Acts in one batch of the games that are due, and returns how many those were."""
        schedule, now = self.schedule, self.now()
        grace = self.heartbeat.beat(partition, now)
        if grace.went_back:
            self._review(partition, now)
        due, failure = schedule.due(partition, now, _GAMES_AT_ONCE), None
        # Shuffled, so that workers share the games instead of racing for each.
        for game in random.sample(due, len(due)):
            if abs(self.now() - now) > GAP:
                # The clock has jumped since the grace period was read.
                return 0
            try:
                self._tick(game, grace)
            except NoSuchGame:
                schedule.forget(game)
            except Damaged as damage:
                logger.warning("the clock passes over a game: %s", damage.detail)
                schedule.postpone(game, now + _RETRY_DAMAGED)
            except Unavailable as error:
                if error.cause not in ("wrong_type", "archive"):
                    raise
                # It is this game's own trouble, and must not hold up the others.
                schedule.postpone(game, now + GAP)
                failure = error
        if failure:
            raise failure
        return len(due)

    def _tick(self, game: str, grace: Grace) -> None:
        """The work is charged to the game's creator, and waits while they are over their limit."""
        limiter = self.limits.limiter_of(self.schedule.payer(game))
        if wait := limiter.clock_must_wait():
            self.schedule.postpone(game, self.now() + wait)
            return
        repository = self.handler.repository(game, UNKEYED, limiter.on_read)
        repository.forget()
        while loaded := repository.load(GAME):
            snapshot, now = loaded.snapshot, self.now()
            time = self._time_in(snapshot, now)
            expired = clock.expired_wait(snapshot.state, time)
            if expired and now < grace.ends(expired):
                self.schedule.postpone(game, grace.ends(expired))
                return
            # Of two nodes that try, the second finds that the game has moved.
            if not (plan := handle(GAME, repository, Automatic(Tick(), time, snapshot.version))):
                self.store.save_derived(game, snapshot.version, derive(snapshot, now))
                return
            limiter.after_writing(len(plan))
            if repository.record.done or limiter.clock_must_wait():
                return

    def _time_in(self, snapshot: Snapshot, now: int) -> int:
        """Returns the time to decide by, which is never before the game's last event.

        If the system's time was set back, that event lies in the future. Once the game is due, it
        then moves on to its own deadline, so that it need not wait for the time to catch up.
        """
        if snapshot.time > now and self.schedule.is_due(snapshot.state.game, now):
            return max(snapshot.time, clock.deadline(snapshot.state, snapshot.time) or 0)
        return max(now, snapshot.time)

    def _review(self, partition: int, now: int) -> None:
        """After the system's time was set back, moves up the deadlines that are now too late."""
        started = time.monotonic()
        if started < self._next_review.get(partition, 0):
            return
        for game, scheduled in self.schedule.deadlines(partition):
            if scheduled > now:
                # `_tick_some` deals with a damaged or missing game, once that is due.
                with suppress(Damaged, NoSuchGame):
                    snapshot = replay.current(self.store.read(game))
                    derived = derive(snapshot, self.now())
                    if (derived.deadline or now) < scheduled:
                        self.store.save_derived(game, snapshot.version, derived)
        self.schedule.backdate_endings(partition, now)
        self.heartbeat.reviewed(partition)
        # Nodes whose clocks disagree ask for reviews without end, so a pause follows each.
        self._next_review[partition] = started + 2 * (time.monotonic() - started)
