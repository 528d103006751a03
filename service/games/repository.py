"""Loads one game and appends to it, on behalf of one request. It caches, and knows repeats."""

from collections.abc import Callable
from functools import reduce
from typing import Any, NamedTuple, cast

from msgspec import to_builtins
from msgspec.structs import replace

from events.games.history import History, OnRead
from events.games.store import Batch, Derived, Expected, GameStore, stored
from events.schema import chain
from events.schema.formats import downcast
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from events.store.event_store import PAGE, Position
from events.store.redis_store import MovedOn
from projections.game import replay
from projections.game.replay import Snapshot
from service.games.cache import Loaded, StateCache
from service.games.decider import Plan
from service.games.rules import clock
from service.handling.decider import Decider
from service.handling.idempotency import Repeated, Request, RequestRecord


class Outcome(NamedTuple):
    """What a request did. A repeat has the same outcome."""

    events: list[RecordedEvent]
    """The first page of them."""
    snapshot: Snapshot
    people: People
    record: RequestRecord


class GameRepository:
    before_append: Callable[[RequestRecord, Loaded | None, Plan], None] | None = None
    outcome: Outcome | None = None
    """Set once this very try has written both the request's first events and its last."""
    _newer: History | None = None

    def __init__(
        self,
        store: GameStore,
        cache: StateCache,
        now: Callable[[], int],
        on_conflict: Callable[[], None],
        game: str,
        request: Request,
        on_read: OnRead | None,
        *,
        is_new: bool = False,
    ) -> None:
        self._store, self._cache, self._now, self._on_conflict = store, cache, now, on_conflict
        self._game, self._request, self._on_read, self._is_new = game, request, on_read, is_new
        self._loaded = None if is_new else cache.get(game)
        self._first_page: list[RecordedEvent] = []
        self.is_cached = self._loaded is not None
        """Whether `load` gave what this worker remembers, which may be out of date."""
        self.record = request.begin(game)
        """What the request has written so far, in this try or an earlier one."""

    def load(self, decider: Decider[Loaded | None, Any, Plan]) -> Loaded | None:
        if self._loaded or (self._is_new and not self._newer):
            return self._loaded
        history = self._newer or self._store.read(self._game, self._on_read, self._request.id)
        cached, self._newer = self._cache.get(self._game), None
        # An archived game has no snapshot, and without the cache each refusal would replay it.
        is_current = cached and cached.snapshot.hash == history.head.hash
        snapshot = cached.snapshot if cached and is_current else replay.from_snapshot(history)
        if snapshot is None:
            replayed = reduce(decider.evolve, history.events(), decider.initial_state)
            snapshot = cast(Loaded, replayed).snapshot
        self._loaded = self._cache.put(Loaded(snapshot, history.people))
        self._take_over(history.request)
        return self._loaded

    def forget(self) -> None:
        """Makes the next `load` read the store."""
        self._loaded, self.is_cached = None, False

    def append(self, events: Plan) -> None:
        loaded, before, keyed, plan = self._loaded, self.record, bool(self._request.id), events
        self.is_cached = False
        if self.before_append:
            self.before_append(before, loaded, plan)
        version, hash = (loaded.snapshot.version, loaded.snapshot.hash) if loaded else (0, "")
        people, decision = loaded.people if loaded else People(), plan.decision
        format = decision.state.setup.format
        in_format = ((downcast(event, format), hidden) for event, hidden in decision.events)
        recorded, texts = chain.seal(self._game, version, hash, plan.time, in_format)
        snapshot = Snapshot.at(decision.state, recorded[-1])
        record = replace(
            before,
            first=before.first or version + 1,
            last=snapshot.version,
            rest=before.rest or to_builtins(decision.rest),
            done=not decision.rest,
        )
        written = before.to_bytes() if keyed and before.first else b""
        expected = Expected(Position(version, bytes.fromhex(hash)), len(people), written)
        derived, request = derive(snapshot, self._now()), record.to_bytes() if keyed else None
        batch = Batch(format, recorded, texts, derived, plan.newcomers, request, plan.payer)
        try:
            self._store.append(expected, batch, self._request.id)
        except MovedOn as conflict:
            self._on_conflict()
            self._loaded = None
            self._newer = History(self._store, self._game, stored(conflict.head), self._on_read)
            raise
        people = people | plan.newcomers if plan.newcomers else people
        self._loaded, self.record = self._cache.put(Loaded(snapshot, people)), record
        self._first_page = self._first_page if before.first else recorded[:PAGE]
        if record.done and self._first_page:
            self.outcome = Outcome(self._first_page, snapshot, people, record)

    def _take_over(self, written: bytes | None) -> None:
        """Raises Repeated if the request's stored record is not the one that this try knows."""
        if written:
            record = RequestRecord.matching(written, self._request)
        elif self._request.id and self.record.first:
            # A failover has lost what the request had written, so it begins again.
            record = self._request.begin(self._game)
        else:
            return
        if record != self.record:
            self._first_page = self._first_page if record.salt == self.record.salt else []
            self.record = record
            raise Repeated


def derive(snapshot: Snapshot, now: int) -> Derived:
    """A game's time never goes back. If it is in the future, its wait is counted from `now`."""
    ahead = max(0, snapshot.time - now)
    deadline = clock.deadline(snapshot.state, snapshot.time)
    return Derived(replay.to_bytes(snapshot), deadline and deadline - ahead, snapshot.time - ahead)
