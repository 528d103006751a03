"""Loads one tournament and appends to it, for one command."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

from msgspec.structs import replace

from events.games.history import OnRead
from events.recent import Recent
from events.schema import timestamps
from events.schema.tournament_events import Recorded, TournamentEvent
from events.store.redis_store import KeyCommand
from service.handling.decider import Decider
from service.handling.idempotency import UNKEYED, Repeated, Request
from service.handling.traced import Handle
from service.tournaments import agenda, directory
from service.tournaments.commands import Command, Timed
from service.tournaments.decider import TOURNAMENT, NoSuchTournament
from service.tournaments.state import Tournament, evolve
from service.tournaments.store import DamagedTournament, TournamentStore


def new_cache() -> Recent[Tournament]:
    """Makes a worker's cache. With it, a load reads only the events that are new."""
    return Recent(500)


class TournamentRepository:
    def __init__(
        self,
        store: TournamentStore,
        cache: Recent[Tournament],
        now: Callable[[], int],
        handle: Handle,
        id: str,
        request: Request = UNKEYED,
        on_read: OnRead | None = None,
    ) -> None:
        self._store, self._cache, self._now = store, cache, now()
        self._handle = handle
        self._id, self._request, self._on_read = id, request, on_read
        self._state: Tournament | None = None
        self.record = request.begin(id)
        """What the request has written, in this try or an earlier one."""
        self.before_append: Callable[[Tournament], Sequence[KeyCommand]] = lambda after: ()
        """Given the state after the new events, it may refuse, or add writes to go with them."""

    def send(self, command: Command) -> list[TournamentEvent]:
        return self._handle(TOURNAMENT, self, Timed(command, self._now))

    def current(self) -> Tournament:
        if state := self._catch_up(TOURNAMENT):
            return state
        raise NoSuchTournament

    def load(self, decider: Decider[Tournament | None, Any, Any]) -> Tournament | None:
        """Raises Repeated if an earlier try of this request has already written its events."""
        if earlier := self._store.record_of(self._request):
            self.record = earlier
            raise Repeated
        self._state = self._catch_up(decider)
        return self._state

    def append(self, events: list[TournamentEvent]) -> None:
        before, recorded = self._state, []
        version, hash, time = (before.version, before.hash, before.time) if before else (0, "", 0)
        when = timestamps.to_text(max(time, self._now))
        for number, event in enumerate(events, version + 1):
            recorded.append(Recorded.sealed(self._id, number, when, event, hash))
            hash = recorded[-1].hash
        after = reduce(evolve, recorded[1:], evolve(before, recorded[0]))
        record = replace(self.record, first=version + 1, last=after.version)
        writes = [*self.before_append(after), *derived(after, events, self._now)]
        self._store.append(before, recorded, self._now, writes, self._request, record)
        self.record = record
        self._cache.put(self._id, after)

    def _catch_up(self, decider: Decider[Tournament | None, Any, Any]) -> Tournament | None:
        """Evolves the cached state by the events after it, or else replays the whole stream."""
        state = self._cache.get(self._id)
        if state:
            events = self._store.events(self._id, state.version - 1, on_read=self._on_read)
            # A failover can give the cached version to another event.
            if (same := next(events, None)) is None or same.hash != state.hash:
                state = None
        if state is None:
            events = self._store.events(self._id, on_read=self._on_read)
        state = reduce(decider.evolve, events, state)
        if state:
            self._cache.put(self._id, state)
        return state


def rebuild_tournaments(store: TournamentStore, now: Callable[[], int]) -> None:
    """Makes the agenda and the directory again, from every tournament's events."""
    for id in store.ids():
        # The doctor reports a damaged one.
        with suppress(DamagedTournament):
            recorded = list(store.events(id))
            if state := reduce(TOURNAMENT.evolve, recorded, TOURNAMENT.initial_state):
                store.write_derived(state, derived(state, [each.event for each in recorded], now()))


def derived(after: Tournament, events: Sequence[TournamentEvent], now: int) -> list[KeyCommand]:
    """Returns the writes that bring the agenda and the directory up to these events."""
    return [*agenda.writes(after, events, now), *directory.writes(after, events)]
