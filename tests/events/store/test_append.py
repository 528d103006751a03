"""The append script. Tests that take `store` run on fakeredis and on a real server."""

import json

import pytest
import redis

from events.consumers.feed import Feed
from events.errors import Damaged, Unavailable
from events.games import codec
from events.games.event_store import Batch, Derived, Expected
from events.games.streams import Streams
from events.redis import keys
from events.schema import chain, event_types
from events.schema.people import People, Personal

GAME = "0-" + "a" * 20
KEYS = keys.of_game(GAME)
NEW = Expected(0, "", 0)


def batch(count, after=None, time=1000, seat=0, **extra):
    version, head = (after.events[-1].version, after.events[-1].hash) if after else (0, "")
    placed = [(event_types.CardsPlaced(1, seat, 1), {"cards": ["AS"]})] * count
    return Batch(
        1, *chain.seal(GAME, version, head, time, placed), Derived(b"snapshot", 5000, time), **extra
    )


def after(written, people=0):
    return Expected(written.events[-1].version, written.events[-1].hash, people)


def stored(store):
    return list(codec.decode(GAME, store.call("XRANGE", KEYS.stream, "-", "+")))


def test_events_reach_the_stream_and_the_feed(store):
    first = batch(3)
    assert Streams(store).append(NEW, first) is None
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
    streams, first = Streams(store), batch(2)
    streams.append(NEW, first)
    conflict = streams.append(NEW, batch(1, seat=1))
    assert (conflict.head[0], conflict.snapshot) == (b"2-0", b"snapshot")
    assert (stored(store), store.call("XLEN", KEYS.feed)) == (first.events, 2)


def test_the_right_version_with_another_hash_is_a_conflict(store):
    streams, lost_in_a_failover = Streams(store), batch(1, seat=1)
    streams.append(NEW, batch(1))
    assert streams.append(after(lost_in_a_failover), batch(1, lost_in_a_failover))
    assert len(stored(store)) == 1


def test_two_appends_of_the_very_same_events_do_not_both_succeed(store):
    streams = Streams(store)
    assert streams.append(NEW, batch(1)) is None
    assert streams.append(NEW, batch(1)) is not None


def test_an_append_whose_reply_was_lost_succeeds_and_is_written_once(store, monkeypatch):
    streams, node = Streams(store), store._topology.node_for("")
    first = batch(1)
    streams.append(NEW, first)
    send, lost = node.send, []

    def lose_one_reply(*commands):
        replies = send(*commands)
        if not lost:
            lost.append(replies)
            raise redis.ConnectionError
        return replies

    monkeypatch.setattr(node, "send", lose_one_reply)
    assert streams.append(after(first), batch(2, first)) is None
    assert lost == [[1]]
    assert (len(stored(store)), store.call("XLEN", KEYS.feed)) == (3, 3)


@pytest.mark.parametrize("key", [KEYS.feed, KEYS.deadlines, KEYS.people])
def test_a_key_of_the_wrong_type_fails_before_anything_is_written(store, key):
    store.call("SET", key, "in the way")
    with pytest.raises(Unavailable):
        Streams(store).append(NEW, batch(2))
    assert not store.call("EXISTS", KEYS.stream)


def test_names_are_kept_beside_the_stream_and_an_erasure_is_a_conflict(store):
    streams, people = Streams(store), People({0: Personal("Zoë: ♠", "ab")}, {"digest": 0})
    first = batch(1, people=people)
    streams.append(NEW, first)
    assert streams.load(GAME).people == people
    streams.erase_names(GAME, [0])
    assert streams.append(after(first, people=2), batch(1, first)).people.names == {}


def test_feed_numbers_have_no_gap_when_a_clock_goes_back_or_the_feed_is_emptied(store):
    streams, first = Streams(store), batch(2, time=9000)
    streams.append(NEW, first)
    store.call("XTRIM", KEYS.feed, "MAXLEN", 0)
    streams.append(after(first), batch(2, first, time=1000))
    assert [entry.id for entry in Feed(store).read(None, 10).entries] == ["9000-3", "9000-4"]


def test_a_batch_may_have_more_values_than_lua_can_unpack(store):
    Streams(store).append(NEW, batch(3000))
    assert store.call("XLEN", KEYS.feed) == 3000


def test_an_entry_that_names_no_format_is_reported_as_damage():
    with pytest.raises(Damaged, match=r"version 7.*format"):
        list(codec.decode(GAME, [[b"7-0", [b"x", b""]]]))


def test_a_full_redis_refuses_the_whole_append(real_store, redis_server):
    redis_server.client.config_set("maxmemory", 1)
    with pytest.raises(Unavailable) as refused:
        Streams(real_store).append(NEW, batch(2))
    assert refused.value.code == "store_full"
    assert redis_server.client.dbsize() == 0


def test_scripts_are_loaded_again_after_a_flush(real_store, redis_server):
    streams, first = Streams(real_store), batch(1)
    streams.append(NEW, first)
    redis_server.client.script_flush()
    assert streams.append(after(first), batch(1, first)) is None
