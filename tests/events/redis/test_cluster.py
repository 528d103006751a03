"""Failovers and migrations on a Cluster with replicas, TLS and a password."""

from contextlib import suppress

import pytest
from redis.crc import key_slot

from events.consumers.pending import PendingDeliveries
from events.errors import Unavailable
from events.redis import keys
from events.schema.ids import new_game_id
from service.handling.idempotency import Request
from tests.faults.checks import Inspection
from tests.faults.client import new_key
from tests.faults.crowd import Crowd
from tests.projections.test_early_voids import VOID, findings_on, league_game, told
from tests.service.disputes.test_disputes import opened, rule
from tests.support.api import ok, refusal
from tests.support.cluster import PARTITIONS, Cluster
from tests.support.nodes import app_at, is_ready, store_at, two_nodes
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def running(tmp_path_factory, certificate):
    with Cluster(tmp_path_factory.mktemp("cluster"), certificate) as cluster:
        yield cluster


def answers(store):
    with suppress(Unavailable):
        return store.call("EXISTS", keys.METADATA()) == 0
    return False


def test_a_failover_and_a_migration_during_play_lose_nothing(cluster, tmp_path):
    with two_nodes(tmp_path, cluster.url, wait_replicas=1, partitions=PARTITIONS) as nodes:
        with Crowd(nodes, keyless=False) as crowd:
            feeds = list(map(keys.FEED, range(PARTITIONS)))
            assert len({cluster.holders(feed)[0] for feed in feeds}) == 3
            eventually(lambda: all(cluster.holders(f)[0]("EXISTS", f) for f in feeds), 60)

            master, replica = cluster.holders(keys.FEED(1))
            with replica.cut_off_from(master):
                eventually(lambda: "replicas_behind" in crowd.ledger.setbacks, 60)
                master.kill()
                assert refusal(nodes[0].call("GET", "/readyz")) == (503, "store_unavailable")
            replica.await_election()
            eventually(lambda: all(map(is_ready, nodes)), 60)
            cluster.settle()
            crowd.play_on()

            source, setbacks = cluster.holders(keys.FEED(0))[0], len(crowd.ledger.setbacks)
            with cluster.migrating(keys.FEED(0)) as move:
                move(keys.FEED(0))
                eventually(lambda: len(crowd.ledger.setbacks) > setbacks, 60)
            assert source("CLUSTER", "COUNTKEYSINSLOT", key_slot(b"{0}")) == 0
            crowd.play_on(40)
        assert Inspection(nodes[1], cluster.url, crowd.ledger).problems() == []


def test_a_script_keeps_a_keys_only_member_while_its_slot_moves(cluster, tmp_path):
    """A key that a script empties counts as moved from then on, and Redis ends the script."""
    app = app_at(cluster.url, tmp_path)
    deliveries, audits = PendingDeliveries(app.store, 0, "reader"), app.services.audit_queue
    held, due = deliveries.keys
    app.store.call("HSET", held, "1-1", "0 waiting \n{}"), app.store.call("ZADD", due, 0, "1-1")
    audits.add([game := new_game_id(1)])
    with cluster.migrating(held):
        assert (deliveries.claim(1).entry_id, audits.claim(0)) == ("1-1", game)
        assert app.store.update(held, "1-1", lambda old: b"new") == b"new"
    assert (deliveries.counts(), audits.has(game)) == ((1, 0), True)


def test_an_idle_node_is_ready_again_after_any_masters_failover(cluster, tmp_path):
    app = app_at(cluster.url, tmp_path)
    assert is_ready(app)
    master, replica = next(
        holders
        for holders in map(cluster.holders, map(keys.FEED, range(PARTITIONS)))
        if holders != cluster.holders(keys.METADATA())
    )
    master.kill()
    assert not is_ready(app)
    replica("CLUSTER", "FAILOVER", "TAKEOVER")
    eventually(lambda: is_ready(app))


def test_a_node_leaves_a_master_that_hangs(cluster):
    store = store_at(cluster.url, timeout=1)
    eventually(lambda: answers(store))
    master, replica = cluster.holders(keys.METADATA())
    with master.paused():
        assert not answers(store)
        replica("CLUSTER", "FAILOVER", "TAKEOVER")
        eventually(lambda: answers(store), 60)


def test_a_new_game_waits_until_a_replica_knows_which_request_made_it(cluster, tmp_path):
    """That note is in a slot of its own. If a failover lost it, a repeat would make a second."""
    app, body = app_at(cluster.url, tmp_path, replicas=1), {"seats": ["Ann", "Bob"]}
    for key in iter(new_key, None):
        master, replica = cluster.holders(Request.keyed(key, "", "/v1/games", None).id)
        if master not in cluster.holders(keys.FEED(0)):
            break
    with replica.cut_off_from(master):
        for _ in range(2):
            assert app.call("POST", "/v1/games", body, key=key).status_code == 503
    master.wait_for_replica()
    assert app.post("/v1/games", body, key=key) == app.post("/v1/games", body, key=key)


def test_standings_on_another_master_forget_a_game_that_a_failover_lost(cluster, tmp_path):
    app = app_at(cluster.url, tmp_path)
    if cluster.holders(keys.FEED(0)) == cluster.holders("{views}"):
        with cluster.migrating("{views}"):
            pass
    game = app.create(None, None)
    for name in ("Ann", "Bob"):
        game.act("join", app.register(name)["token"])

    def wins():
        app.project()
        return sum(row["wins"] + row["draws"] for row in app.get("/v1/standings")["standings"])

    master, replica = cluster.holders(keys.FEED(0))
    with replica.cut_off_from(master):
        game.play()
        assert wins()
        master.kill()
    replica("CLUSTER", "FAILOVER", "TAKEOVER")
    cluster.settle()

    assert game.view()["status"] == "ready"
    assert not wins()
    game.play()
    assert wins()


def test_a_void_outlives_a_failover_that_lost_the_games_end(cluster, tmp_path):
    app = app_at(cluster.url, tmp_path)
    if cluster.holders(keys.FEED(0)) == cluster.holders(keys.JOURNAL()):
        with cluster.migrating(keys.JOURNAL()):
            pass
    game, support = league_game(app), app.token("support")
    master, replica = cluster.holders(keys.FEED(0))
    with replica.cut_off_from(master):
        game.play()
        ok(rule(app, support, opened(game, game.seats[0]), "void"))
        assert told(app, game) == VOID
        master.kill()
    replica("CLUSTER", "FAILOVER", "TAKEOVER")
    cluster.settle(), app.project()

    assert "void, but are running" in findings_on(app, game.id)[0]
    game.play()
    assert (told(app, game), findings_on(app, game.id)) == (VOID, [])
    app.services.rebuilder.run()
    assert told(app, game) == VOID
