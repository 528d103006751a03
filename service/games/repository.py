"""Loads one game and appends to it, on behalf of one request."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import to_builtins
from msgspec.structs import replace

from events.games.event_store import Batch, Conflict, EventStore, Expected
from events.games.history import History, OnRead
from events.schema import chain
from events.schema.formats import downcast
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game.replay import Snapshot
from service.games.actions import Plan
from service.games.cache import Loaded, StateCache
from service.games.derived import derive
from service.handling.idempotency import Request, RequestRecord


class Outcome(NamedTuple):
    """What a request did. A repeat has the same outcome."""

    events: list[RecordedEvent]
    snapshot: Snapshot
    people: People
    record: RequestRecord


class Repository:
    def __init__(
        self,
        store: EventStore,
        cache: StateCache,
        now: Callable[[], int],
        game: str,
        request: Request,
        on_read: OnRead | None = None,
    ) -> None:
        self._store, self._cache, self._now, self._on_read = store, cache, now, on_read
        self._game, self._request = game, request
        self._loaded = cache.get(game)
        self.is_cached = self._loaded is not None
        """Whether `load` gives what this worker remembers, which may be out of date."""
        self.record = request.begin(game)
        """What the request has written so far, in this try or an earlier one."""

    def load(self) -> Loaded:
        return self._loaded or self._take(
            self._store.read(self._game, self._on_read, self._request.id)
        )

    def forget(self) -> None:
        """Makes the next `load` read the store."""
        self._loaded, self.is_cached = None, False

    def append(self, loaded: Loaded | None, plan: Plan) -> Outcome:
        """Stores the plan's events after those loaded. On Conflict, `load` has the newer game."""
        decision, before, keyed = plan.decision, self.record, bool(self._request.id)
        version, head = (loaded.snapshot.version, loaded.snapshot.hash) if loaded else (0, "")
        people, format = loaded.people if loaded else People(), decision.state.setup.format
        stored = ((downcast(event, format), hidden) for event, hidden in decision.events)
        events, texts = chain.seal(self._game, version, head, plan.time, stored)
        snapshot = Snapshot.at(decision.state, events[-1])
        record = replace(
            before,
            first=before.first or version + 1,
            last=snapshot.version,
            rest=before.rest or to_builtins(decision.rest),
            done=not decision.rest,
        )
        expected = Expected(
            version, head, len(people), before.to_bytes() if keyed and before.first else None
        )
        batch = Batch(
            format,
            events,
            texts,
            derive(snapshot, self._now()),
            plan.newcomers,
            record.to_bytes() if keyed else None,
            plan.payer,
        )
        try:
            self._store.append(expected, batch, self._request.id)
        except Conflict as conflict:
            self._take(conflict.read(self._on_read))
            raise
        people = people | plan.newcomers if plan.newcomers else people
        self._loaded, self.is_cached = self._cache.put(Loaded(snapshot, people)), True
        self.record = record
        return Outcome(events, snapshot, people, record)

    def _take(self, history: History) -> Loaded:
        """An earlier try of the same request may have written. Its record is then taken over."""
        self._loaded, self.is_cached = self._cache.refresh(history), False
        if history.request:
            self.record = RequestRecord.matching(history.request, self._request)
        elif self._request.id:
            self.record = self._request.begin(self._game)
        return self._loaded
