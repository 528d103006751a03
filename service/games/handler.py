"""The command handler: the one way that a game changes.

`handle` is the whole of it: load, decide, append, and on a conflict decide again. The class around
it adds what HTTP callers need: repeats, long actions in batches, and the rate limit.
"""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeAlias

from events.errors import NoSuchGame, Refused, Unavailable
from events.games.event_store import Conflict, EventStore
from events.games.history import PAGE, History
from events.schema.ids import new_game_id
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game import replay
from projections.game.state import GameState
from projections.game_index import Listing, index_bytes
from service.accounts.tokens import Caller
from service.games.actions import Action, NewGame, Plan, plan_action, plan_game, plan_rest, token_of
from service.games.cache import Loaded, StateCache
from service.games.repository import Outcome, Repository
from service.handling.idempotency import Request, RequestRecord
from service.limits.rate_limit import RateLimiter

MAX_CONFLICTS = 200

Decide: TypeAlias = Callable[[Loaded], Plan | None]
"""Returns what to append, or None if nothing. Raises Refused if the rules do not allow it."""


def handle(
    repository: Repository, decide: Decide, on_conflict: Callable[[], None]
) -> Outcome | None:
    """Appends what `decide` makes of the game's newest state. Returns None if that is nothing."""
    for _ in range(MAX_CONFLICTS):
        game = repository.load()
        plan = decide(game)
        if plan is None:
            return None
        try:
            return repository.append(game, plan)
        except Conflict:
            on_conflict()
    raise _busy()


class CommandHandler:
    def __init__(
        self,
        store: EventStore,
        cache: StateCache,
        partitions: int,
        now: Callable[[], int],
        on_conflict: Callable[[], None],
    ) -> None:
        self._store = store
        self._partitions = partitions
        self._now = now
        self._on_conflict = on_conflict
        self.repository = partial(Repository, store, cache, now)

    def create(self, order: NewGame, request: Request, limiter: RateLimiter) -> Outcome:
        game = self._id_for(order, request, limiter)
        repository = self.repository(game, request, limiter.on_read)
        plan = plan_game(game, order, partial(token_of, repository.record, request), self._now())
        with suppress(Conflict):
            return repository.append(None, plan._replace(payer=limiter.payer))
        if not repository.record.first:
            raise _busy()
        return self._outcome_of(repository.record, request, limiter)

    def act(
        self, game: str, action: Action, caller: Caller, request: Request, limiter: RateLimiter
    ) -> Outcome:
        """Does the whole action, in batches if it is long. The outcome has its first page."""
        repository = self.repository(game, request, limiter.on_read)

        def decide(loaded: Loaded) -> Plan | None:
            record, now = repository.record, max(self._now(), loaded.snapshot.time)
            if record.first:
                # The request has written before: this is a repeat, or a long action's next batch.
                if plan := plan_rest(record, loaded, now):
                    limiter.before_writing_more(len(plan.decision.events))
                return plan
            plan = plan_action(action, caller, loaded, partial(token_of, record, request), now)
            limiter.before_writing(
                len(plan.decision.events), bool(request.id), _growth(loaded, plan)
            )
            return plan

        first_page: list[RecordedEvent] = []
        while batch := self.handle(repository, decide):
            if batch.events[0].version == batch.record.first:
                first_page = batch.events[:PAGE]
            if batch.record.done and first_page:
                return batch._replace(events=first_page)
        return self._outcome_of(repository.record, request, limiter)

    def handle(self, repository: Repository, decide: Decide) -> Outcome | None:
        """Like `handle`. A refusal that rests on cached state is decided again from the store."""
        refused_from_cache = False

        def decide_and_note(loaded: Loaded) -> Plan | None:
            nonlocal refused_from_cache
            refused_from_cache = repository.is_cached
            plan = decide(loaded)
            refused_from_cache = False
            return plan

        try:
            return handle(repository, decide_and_note, self._on_conflict)
        except Refused:
            if not refused_from_cache:
                raise
        repository.forget()
        return handle(repository, decide, self._on_conflict)

    def _outcome_of(self, record: RequestRecord, request: Request, limiter: RateLimiter) -> Outcome:
        """Works out an earlier try's outcome again, from the events that it wrote."""
        history = self._read_replicated(record, request, limiter)
        if history.version == record.last:
            snapshot = replay.current(history)
        else:
            limiter.replay(record.last)
            snapshot = replay.at_version(history, record.last)
        events = history.events(record.first - 1, min(record.last, record.first - 1 + PAGE))
        return Outcome(list(events), snapshot, history.people, record)

    def _read_replicated(
        self, record: RequestRecord, request: Request, limiter: RateLimiter
    ) -> History:
        """Reads the game once the replicas hold it, and checks that it still has the earlier try.

        A failover since the record was read may have lost that try, and given its versions to
        another player's events.
        """
        with suppress(NoSuchGame):
            history = self._store.read(record.subject, limiter.on_read, request.id, replicated=True)
            kept = RequestRecord.from_bytes(history.request) if history.request else None
            is_kept = kept is not None and kept.salt == record.salt and kept.last >= record.last
            if history.version >= record.last and (is_kept or not request.id):
                return history
        raise Unavailable("Redis has just lost an earlier try of this request.")

    def _id_for(self, order: NewGame, request: Request, limiter: RateLimiter) -> str:
        """Returns a new game's id, or for a repeat the id that its first try reserved."""
        game = new_game_id(self._partitions)
        if request.id and (earlier := self._store.created_by(request.id)):
            return earlier
        names = [seat.name for seat in order.seats if seat and seat.name]
        limiter.create(index_bytes(names, len(list(filter(None, order.reserved())))))
        return self._store.reserve_id(request.id, game) if request.id else game


def _growth(loaded: Loaded, plan: Plan) -> int:
    """Returns the bytes by which someone who joins makes the index of games grow."""
    if not plan.newcomers:
        return 0

    def size(state: GameState, people: People) -> int:
        listing = Listing.of(state, people)
        return index_bytes(listing.names(), len(listing.players()))

    after = size(plan.decision.state, loaded.people | plan.newcomers)
    return after - size(loaded.snapshot.state, loaded.people)


def _busy() -> Unavailable:
    return Unavailable("The game kept changing while this request was decided.", "game_busy")
