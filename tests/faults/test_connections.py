"""A worker's connections, when Redis refuses a command or is replaced."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import redis

from events.redis import topology
from tests.support.waiting import eventually


@pytest.fixture
def node(redis_server):
    return topology.from_url(redis_server.url, timeout=30).node_for("")


def connection_of(node):
    return node.send(("CLIENT", "ID"))[0]


def test_a_refusal_keeps_the_connection_and_leaves_no_reply_on_it(node):
    before = connection_of(node)
    with pytest.raises(redis.ResponseError, match="unknown command"):
        node.send(("NONSENSE",), ("ECHO", "for the first caller"))
    assert connection_of(node) == before


def test_a_connection_in_use_does_not_outlive_a_close(node, redis_server):
    before = connection_of(node)
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(node.send, ("BLPOP", "list", 20))
        eventually(lambda: redis_server.client.client_list(client_id=[before])[0]["cmd"] == "blpop")
        node.close()
        redis_server.client.rpush("list", "item")
        assert waiting.result() == [[b"list", b"item"]]
    assert connection_of(node) != before
