"""Callers share round trips, and each still gets its own replies."""

import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

from events.errors import Unavailable
from events.redis import topology
from events.redis.admin import RedisAdmin
from events.redis.client import RedisClient
from tests.support.waiting import eventually


def test_each_of_many_callers_gets_its_own_replies_and_its_own_errors(real_store, redis_server):
    def ask(number):
        if number % 7:
            return real_store.send("", ("ECHO", number), ("ECHO", -number))
        with pytest.raises(Unavailable):
            real_store.call("NOSUCHCOMMAND", "key")
        return None

    before = redis_server.client.info()["total_connections_received"]
    with ThreadPoolExecutor(100) as pool:
        replies = list(pool.map(ask, range(1, 2000)))
    assert replies == [[b"%d" % n, b"%d" % -n] if n % 7 else None for n in range(1, 2000)]
    assert redis_server.client.info()["total_connections_received"] == before + 1


def test_a_blocking_read_holds_up_nobody(real_store, redis_server):
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(real_store.send, "s", ("XREAD", "BLOCK", 9000, "STREAMS", "s", "$"))
        eventually(lambda: redis_server.client.info()["blocked_clients"])
        real_store.call("XADD", "s", "1-1", "a", "b")
        assert reading.result() == [[[b"s", [[b"1-1", [b"a", b"b"]]]]]]


def test_those_who_wait_behind_a_silent_server_are_refused_with_nothing_sent(redis_server):
    store = RedisClient(topology.from_url(redis_server.url, timeout=1))
    node = store._topology.node_for("")
    ping = RedisAdmin(store).ping
    ping()
    connections = redis_server.client.info()["total_connections_received"]
    redis_server.process.send_signal(signal.SIGSTOP)
    try:
        with ThreadPoolExecutor(2) as pool:
            ahead = pool.submit(ping)
            eventually(lambda: node._under_way.locked() and node._next is None)
            behind = pool.submit(store.call, "SET", "behind", 1)
            assert [type(each.exception()) for each in (ahead, behind)] == [Unavailable] * 2
    finally:
        redis_server.process.send_signal(signal.SIGCONT)
    assert store.call("GET", "behind") is None
    assert redis_server.client.info()["total_connections_received"] == connections + 1
