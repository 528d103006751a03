"""While a slot moves, its keys are on two masters. No answer may come from the wrong one."""

import pytest

from events.errors import Unavailable
from events.redis import keys
from tests.support.api import ok, refusal
from tests.support.cluster import PARTITIONS, Cluster
from tests.support.nodes import app_at, store_at


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


def test_an_action_waits_for_its_partition_and_is_then_done_once(cluster, tmp_path):
    game = app_at(cluster.url, tmp_path).create()
    with cluster.migrating(keys.FEED(0)) as move:
        move(keys.of_game(game.id).stream)
        assert refusal(game.send("deal", game.host, key="k")) == (503, "store_unavailable")
        assert refusal(game.api.call("GET", game.path)) == (503, "store_unavailable")
    assert ok(game.send("deal", game.host, key="k"))["game"]["version"] == 4


def test_a_key_that_has_moved_is_followed(cluster):
    store = store_at(cluster.url, replicas=1)
    store.write("HSET", keys.METADATA(), "a", "1")
    with cluster.migrating(keys.METADATA()) as move:
        move(keys.METADATA())
        store.write("HSET", keys.METADATA(), "b", "2")
        assert store.fields(keys.METADATA()) == {"a": b"1", "b": b"2"}


def test_a_write_to_a_key_that_has_not_moved_makes_no_second_copy(cluster):
    store = store_at(cluster.url, replicas=1)
    store.write("HSET", keys.METADATA(), "a", "1")
    with cluster.migrating(keys.METADATA()), pytest.raises(Unavailable):
        store.write("HSET", keys.METADATA(), "b", "2")
    assert store.call("HGET", keys.METADATA(), "a") == b"1"


def test_a_token_is_not_called_unknown_because_it_has_not_moved_yet(cluster, tmp_path):
    app = app_at(cluster.url, tmp_path)
    token = app.token("feed")
    with cluster.migrating(keys.STAFF()):
        assert refusal(app.call("GET", "/v1/feed", token=token)) == (503, "store_unavailable")
    assert app.get("/v1/feed", token)["events"] == []


def test_a_scan_that_a_migration_overtakes_fails_instead_of_missing_games(cluster, tmp_path):
    app = app_at(cluster.url, tmp_path, partitions=PARTITIONS)
    made = {app.create().id for _ in range(20)}
    scan = app.services.games.ids_in_redis()
    next(scan)
    with cluster.migrating(keys.FEED(2)), pytest.raises(Unavailable):
        list(app.services.games.ids_in_redis())
    with pytest.raises(Unavailable):
        list(scan)
    assert set(app.services.games.ids_in_redis()) == made
