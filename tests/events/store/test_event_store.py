"""What every event store must do. The one in memory shows that the interface is enough."""

import pytest

from events.errors import NoSuchGame, Refused
from events.games.event_store import Conflict
from events.games.history import History
from events.schema.people import People
from service.accounts.tokens import Caller, digest_of
from service.audit.audit import audit_stored
from service.games.actions import Action, NewGame, Seating, seat_label, token_of
from service.games.cache import StateCache
from service.games.handler import CommandHandler
from service.handling.idempotency import UNKEYED, Request
from service.limits.rate_limit import RateLimits
from tests.events.store.test_append import GAME, NEW, after, batch
from tests.support.app import App

FREE = RateLimits(None, 0, "", None).limiter_of(None)


class InMemory:
    def __init__(self):
        self._events, self._people, self._snapshots, self._requests, self._ids = {}, {}, {}, {}, {}

    def read(self, game, on_read=None, request="", replicated=False):
        if game not in self._events:
            raise NoSuchGame
        history = _Listed(self._events[game], self._people[game])
        history.snapshot, history.request = self._snapshots[game], self._requests.get(request)
        return history

    def append(self, expected, batch, request=""):
        game = batch.events[0].game
        events, people = self._events.get(game, []), self._people.get(game, People())
        found = (
            len(events),
            events[-1].hash if events else "",
            len(people),
            self._requests.get(request),
        )
        if found != (expected.version, expected.hash, expected.people_count, expected.request):
            raise Conflict(lambda on_read: self.read(game, on_read, request))
        self._events[game], self._people[game] = (
            events + batch.events,
            people | (batch.people or People()),
        )
        self._snapshots[game], self._requests[request] = batch.derived.snapshot, batch.request

    def save_derived(self, game, version, derived):
        if len(self._events[game]) == version:
            self._snapshots[game] = derived.snapshot

    def created_by(self, request):
        return self._ids.get(request)

    def reserve_id(self, request, game):
        return self._ids.setdefault(request, game)

    def games(self):
        return iter(self._events)


class _Listed(History):
    format = 1

    def __init__(self, events, people):
        self._all, self.game, self.version, self.people = (
            events,
            events[0].game,
            len(events),
            people,
        )

    def deleted_end(self):
        return None

    def _page(self, after, until):
        return self._all[after:until]


@pytest.fixture(params=["memory", "fake", "real"])
def event_store(request, tmp_path):
    if request.param == "memory":
        return InMemory()
    return App(request.getfixturevalue(f"{request.param}_store"), tmp_path).services.games


def test_what_was_appended_is_read_in_order_up_to_the_moment_of_reading(event_store):
    with pytest.raises(NoSuchGame):
        event_store.read(GAME)
    event_store.append(NEW, first := batch(3))
    history = event_store.read(GAME)
    event_store.append(after(first), batch(2, first))
    assert (list(history.events()), history.head) == (first.events, first.events[-1])
    assert [event.version for event in event_store.read(GAME).events(2, 4)] == [3, 4]
    assert list(event_store.games()) == [GAME]


def test_an_append_that_expects_another_version_is_a_conflict_with_the_game_in_it(event_store):
    event_store.append(NEW, first := batch(2))
    with pytest.raises(Conflict) as refused:
        event_store.append(NEW, batch(1, seat=1))
    assert list(refused.value.read(None).events()) == first.events


def test_a_snapshot_of_an_earlier_version_is_not_saved(event_store):
    event_store.append(NEW, first := batch(2))
    for version, kept in ((1, b"snapshot"), (2, b"new")):
        event_store.save_derived(GAME, version, type(first.derived)(b"new", 1, 1))
        assert event_store.read(GAME).snapshot == kept


def test_two_handlers_with_stale_caches_play_one_game_and_repeat_nothing(event_store):
    conflicts = []
    one, two = (
        CommandHandler(
            event_store, StateCache(event_store), 1, lambda: 0, lambda: conflicts.append(1)
        )
        for _ in range(2)
    )
    order, creating = NewGame([Seating("Ann"), Seating("Bob")]), Request.keyed("k", "", "/", "")
    record = one.create(order, creating, FREE).record
    assert two.create(order, creating, FREE).record == record
    game = record.subject
    seats = [Caller("game", digest_of(token_of(record, creating, seat_label(n)))) for n in (0, 1)]

    one.act(game, Action("deal"), seats[0], UNKEYED, FREE)
    flipping = Request.keyed("k", "", "/flip", "")
    flipped = two.act(game, Action("flip"), seats[0], flipping, FREE)
    assert one.act(game, Action("flip"), seats[0], flipping, FREE) == flipped
    with pytest.raises(Refused, match="has flipped"):
        one.act(game, Action("flip"), seats[0], UNKEYED, FREE)
    assert conflicts == [1]
    assert audit_stored(event_store.read(game), [], [])["verdict"] == "consistent"
