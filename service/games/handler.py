"""The one way that a game changes: load, decide, append, and on a conflict decide again."""

from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from events.errors import Refused, Unavailable
from events.redis import keys
from events.redis.client import RedisClient
from events.schema.event_types import RecordedEvent
from events.store.heartbeat import Grace
from events.store.redis_store import History, Log
from events.store.streams import PAGE, REQUEST_SECONDS, Stored
from projections.game import replay
from projections.game.replay import Snapshot
from service.accounts.idempotency import UNKEYED, Request, RequestRecord
from service.accounts.limits import RateLimiter
from service.accounts.tokens import Caller
from service.games.actions import Action, NewGame, Plan, plan_action, plan_game, plan_rest
from service.games.loader import Loaded, Loader
from service.games.writer import Outcome, Writer
from service.rules import clock
from service.rules.commands import Tick
from service.rules.decide import decide

MAX_CONFLICTS = 200

Planner: TypeAlias = Callable[[Loaded, RequestRecord, int], Plan | None]


class Games:
    def __init__(
        self,
        redis: RedisClient,
        log: Log,
        partitions: int,
        now: Callable[[], int],
        on_conflict: Callable[[], None],
    ) -> None:
        self.loader = Loader(log)
        self.writer = Writer(log.streams, self.loader, now, on_conflict)
        self._redis = redis
        self._log = log
        self._partitions = partitions
        self._now = now

    def create(self, order: NewGame, request: Request, limiter: RateLimiter) -> Outcome:
        game = self._id_for(request, limiter)
        record = request.begin(game)
        now = self._now()
        plan = plan_game(game, order, partial(record.token, request, game), now)
        result = self.writer.append(None, plan._replace(payer=limiter.payer), now, request, record)
        if isinstance(result, Outcome):
            return result
        if result.request is None:
            raise _busy()
        return self._render_again(RequestRecord.matching(result.request, request), limiter)

    def act(
        self, game: str, action: Action, caller: Caller, request: Request, limiter: RateLimiter
    ) -> Outcome:
        def plan(loaded: Loaded, record: RequestRecord, now: int) -> Plan | None:
            if record.first:
                # The request has written before: this is a repeat, or a long action's next batch.
                return plan_rest(record, loaded, now)
            start = plan_action(action, caller, loaded, partial(record.token, request, game), now)
            limiter.before_writing(len(start.decision.events))
            return start

        first_page: list[RecordedEvent] = []
        step = self._write(plan, request, request.begin(game), self.loader.guess(game), limiter)
        while isinstance(step, Outcome):
            limiter.after_writing(len(step.events))
            if step.events[0].version == step.record.first:
                first_page = step.events[:PAGE]
            if step.record.done and first_page:
                return step._replace(events=first_page)
            step = self._write(plan, request, step.record, Loaded(step.game, step.people), limiter)
        return self._render_again(step, limiter)

    def tick(self, game: str, grace: Grace, limiter: RateLimiter) -> None:
        """Do what the clock has to. Of two nodes that try, the second finds nothing due."""

        def plan(loaded: Loaded, record: RequestRecord, now: int) -> Plan | None:
            wait = clock.expired_wait(loaded.game.state, now)
            if wait and self._now() < grace.ends(wait):
                self._log.streams.postpone(game, grace.ends(wait))
                return None
            decision = decide(loaded.game.state, Tick(), now)
            if decision.events:
                return Plan(decision)
            self.writer.derive(loaded.game)
            return None

        while True:
            step = self._write(
                plan, UNKEYED, UNKEYED.begin(game), None, limiter, self._clocks_time_in
            )
            if not isinstance(step, Outcome):
                return
            limiter.after_writing(len(step.events))
            if step.record.done:
                return

    def _write(
        self,
        plan: Planner,
        request: Request,
        record: RequestRecord,
        guess: Loaded | None,
        limiter: RateLimiter,
        time_in: Callable[[Snapshot], int] | None = None,
    ) -> Outcome | RequestRecord:
        """Load, decide and append one batch. With nothing to write, it returns the record."""
        loaded = guess
        for _ in range(MAX_CONFLICTS):
            if loaded is None:
                stored = self._log.streams.load(record.subject, request.id)
                loaded, record = self._take(stored, request, record, limiter)
            now = (time_in or self._time_in)(loaded.game)
            try:
                planned = plan(loaded, record, now)
            except Refused:
                if loaded is not guess:
                    raise
                loaded = None
                continue
            if planned is None:
                return record
            match self.writer.append(loaded, planned, now, request, record):
                case Outcome() as written:
                    return written
                case Stored() as moved_on:
                    loaded, record = self._take(moved_on, request, record, limiter)
        raise _busy()

    def _time_in(self, game: Snapshot) -> int:
        """A game's time never goes back."""
        return max(self._now(), game.time)

    def _clocks_time_in(self, game: Snapshot) -> int:
        """In a game whose time is in the future, that moves on when its wait has passed here."""
        now = self._now()
        if game.time > now and self._log.streams.is_due(game.state.game, now):
            return max(game.time, clock.deadline(game.state, game.time) or 0)
        return max(now, game.time)

    def _take(
        self, stored: Stored, request: Request, record: RequestRecord, limiter: RateLimiter
    ) -> tuple[Loaded, RequestRecord]:
        """A twin of the request may have written meanwhile. Its record then stands."""
        loaded = self.loader.take(record.subject, stored, limiter.on_read)
        if stored.request:
            return loaded, RequestRecord.matching(stored.request, request)
        return loaded, request.begin(record.subject) if request.id else record

    def _render_again(self, record: RequestRecord, limiter: RateLimiter) -> Outcome:
        # An earlier try may have been stored and yet not have reached the replicas.
        history = History(
            self._log,
            record.subject,
            self._log.streams.load(record.subject, wait=True),
            limiter.on_read,
        )
        if history.version == record.last:
            game = replay.current(history)
        else:
            limiter.replay(record.last)
            game = replay.at_version(history, record.last)
        events = history.events(record.first - 1, min(record.last, record.first - 1 + PAGE))
        return Outcome(list(events), game, history.people, record)

    def _id_for(self, request: Request, limiter: RateLimiter) -> str:
        """A repeat must find the first try's game, in whichever partition that was made."""
        game, claim = keys.new_game_id(self._partitions), f"war:{{{request.id}}}:creates"
        # As a write, since the first try may not have waited long enough for the replicas.
        claimed = self._redis.write("GET", claim) if request.id else None
        if claimed is None:
            limiter.create()
            if request.id:
                claimed = self._redis.write("SET", claim, game, "NX", "GET", "EX", REQUEST_SECONDS)
        return claimed.decode() if claimed else game


def _busy() -> Unavailable:
    return Unavailable("The game kept changing while this request was decided.", "game_busy")
