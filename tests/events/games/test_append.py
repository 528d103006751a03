"""A game's append, with all that it attaches. Tests with `store` also run on fakeredis."""

import json

import pytest
import redis

from events.consumers.feed import Feed
from events.errors import Damaged, Unavailable
from events.games import codec
from events.games.store import Batch, Derived, Expected, GameStore
from events.games.store import stored as found_in
from events.redis import keys
from events.schema import chain, event_types
from events.schema.people import People, Personal
from events.store.event_store import Entry, Position
from events.store.redis_store import MovedOn

GAME = "0-" + "a" * 20
KEYS = keys.of_game(GAME)
NEW = Expected()


class Games(GameStore):
    """Its `append` returns what a conflict found, or None."""

    def __init__(self, store):
        super().__init__(store, archive=None)

    def append(self, *arguments):
        try:
            return super().append(*arguments)
        except MovedOn as conflict:
            return found_in(conflict.head)


def batch(count, after=None, time=1000, seat=0, **extra):
    version, head = (after.events[-1].version, after.events[-1].hash) if after else (0, "")
    placed = [(event_types.CardsPlaced(1, seat, 1), {"cards": ["AS"]})] * count
    return Batch(
        1, *chain.seal(GAME, version, head, time, placed), Derived(b"snapshot", 5000, time), **extra
    )


def after(written, people=0):
    return Expected(
        Position(written.events[-1].version, bytes.fromhex(written.events[-1].hash)), people
    )


def stored(store):
    return list(codec.decode(GAME, Games(store).entries(GAME, 0, 9999)))


def test_events_reach_the_stream_and_the_feed(store):
    first = batch(3)
    assert Games(store).append(NEW, first) is None
    assert stored(store) == first.events
    assert [id for id, _ in store.call("XRANGE", KEYS.stream, "-", "+")] == [b"1-0", b"2-0", b"3-0"]
    fields = store.call("XRANGE", "war:{0}:feed", "-", "+")[2][1]
    assert fields[:5] == [b"game", GAME.encode(), b"type", b"cards_placed", b"event"]
    assert json.loads(fields[5]) == {
        "game": GAME,
        "version": 3,
        "type": "cards_placed",
        "time": "1970-01-01T00:00:01.000Z",
        "data": {"round": 1, "seat": 0, "count": 1},
        "hash": first.events[2].hash,
    }


def test_an_append_at_a_taken_version_writes_nothing_and_returns_the_game(store):
    games, first = Games(store), batch(2)
    games.append(NEW, first)
    conflict = games.append(NEW, batch(1, seat=1))
    assert (conflict.head.version, conflict.snapshot) == (2, b"snapshot")
    assert (stored(store), store.call("XLEN", KEYS.feed)) == (first.events, 2)


def test_the_right_version_with_another_hash_is_a_conflict(store):
    games, lost_in_a_failover = Games(store), batch(1, seat=1)
    games.append(NEW, batch(1))
    assert games.append(after(lost_in_a_failover), batch(1, lost_in_a_failover))
    assert len(stored(store)) == 1


def test_two_appends_of_the_very_same_events_do_not_both_succeed(store):
    games = Games(store)
    assert games.append(NEW, batch(1)) is None
    assert games.append(NEW, batch(1)) is not None


def test_an_append_whose_reply_was_lost_succeeds_and_is_written_once(store, monkeypatch):
    games, node = Games(store), store._topology.node_for("")
    first = batch(1)
    games.append(NEW, first)
    send, lost = node.send, []

    def lose_one_reply(*commands):
        replies = send(*commands)
        if not lost:
            lost.append(replies)
            raise redis.ConnectionError
        return replies

    monkeypatch.setattr(node, "send", lose_one_reply)
    assert games.append(after(first), batch(2, first)) is None
    assert lost == [[1]]
    assert (len(stored(store)), store.call("XLEN", KEYS.feed)) == (3, 3)


@pytest.mark.parametrize("key", [KEYS.feed, KEYS.deadlines, KEYS.people])
def test_a_key_of_the_wrong_type_fails_before_anything_is_written(store, key):
    store.call("SET", key, "in the way")
    with pytest.raises(Unavailable):
        Games(store).append(NEW, batch(2))
    assert not store.call("EXISTS", KEYS.stream)


def test_names_are_kept_beside_the_stream_and_an_erasure_is_a_conflict(store):
    games, people = Games(store), People({0: Personal("Zoë: ♠", "ab")}, {"digest": 0})
    first = batch(1, people=people)
    games.append(NEW, first)
    assert games.load(GAME).people == people
    games.erase_names(GAME, [0])
    assert games.append(after(first, people=2), batch(1, first)).people.names == {}


def test_feed_numbers_have_no_gap_when_a_clock_goes_back_or_the_feed_is_emptied(store):
    games, first = Games(store), batch(2, time=9000)
    games.append(NEW, first)
    store.call("XTRIM", KEYS.feed, "MAXLEN", 0)
    games.append(after(first), batch(2, first, time=1000))
    assert [entry.id for entry in Feed(store).read(None, 10).entries] == ["9000-3", "9000-4"]


def test_a_batch_may_have_more_values_than_lua_can_unpack(store):
    Games(store).append(NEW, batch(3000))
    assert store.call("XLEN", KEYS.feed) == 3000


def test_an_entry_that_names_no_format_is_reported_as_damage():
    with pytest.raises(Damaged, match=r"version 7.*format"):
        list(codec.decode(GAME, [Entry(7, [b"x", b""])]))


def test_a_full_redis_refuses_the_whole_append(real_store, redis_server):
    redis_server.client.config_set("maxmemory", 1)
    with pytest.raises(Unavailable) as refused:
        Games(real_store).append(NEW, batch(2))
    assert refused.value.code == "store_full"
    assert redis_server.client.dbsize() == 0


def test_scripts_are_loaded_again_after_a_flush(real_store, redis_server):
    games, first = Games(real_store), batch(1)
    games.append(NEW, first)
    redis_server.client.script_flush()
    assert games.append(after(first), batch(1, first)) is None


def test_a_snapshot_of_an_earlier_version_is_not_saved(store):
    games = Games(store)
    games.append(NEW, batch(2))
    for version, kept in ((1, b"snapshot"), (2, b"new")):
        games.save_derived(GAME, version, Derived(b"new", 1, 1))
        assert games.read(GAME).snapshot == kept


def test_a_history_ends_where_the_game_stood_when_it_was_read(store):
    games = Games(store)
    games.append(NEW, first := batch(3))
    history = games.read(GAME)
    games.append(after(first), batch(2, first))
    assert (list(history.events()), history.head) == (first.events, first.events[-1])
    assert [event.version for event in games.read(GAME).events(2, 4)] == [3, 4]
