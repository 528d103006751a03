import time
from contextlib import ExitStack

import pytest

from events.redis import keys
from tests.faults.checks import Inspection
from tests.faults.crowd import Crowd
from tests.service.disputes.test_disputes import opened
from tests.support.api import ok, refusal
from tests.support.nodes import app_at, is_ready, store_at, two_nodes
from tests.support.process import war
from tests.support.secured_redis import MARK
from tests.support.sentinel import NAME, Watched
from tests.support.waiting import eventually


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    with Watched(tmp_path_factory.mktemp("sentinel")) as watched:
        yield watched


def test_a_failover_during_play_loses_nothing_that_was_acknowledged(tmp_path, certificate):
    with (
        Watched(tmp_path / "redis", certificate) as watched,
        two_nodes(tmp_path, watched.url, wait_replicas=1) as nodes,
    ):
        primary, replica = watched.roles()
        with Crowd(nodes, keyless=False) as crowd:
            crowd.play_on()
            with replica.cut_off_from(primary):
                # The primary now has writes that its replica will never get.
                eventually(lambda: "replicas_behind" in crowd.ledger.setbacks)
                primary.kill()
            with replica.paused():
                assert refusal(nodes[0].call("GET", "/readyz")) == (503, "store_unavailable")
            eventually(lambda: watched.roles()[0] is replica, 90)
            eventually(lambda: all(map(is_ready, nodes)), 60)
            primary.start()
            # Sentinel would do this too, after some ten seconds.
            primary("REPLICAOF", "127.0.0.1", replica.port)
            crowd.play_on(40)
        assert Inspection(nodes[1], watched.url, crowd.ledger).problems() == []


def test_a_database_can_follow_the_name(plain):
    store_at(plain.url.replace(f"/{NAME}?", f"/{NAME}/3?")).call("SET", "where", "three")
    assert "db3:keys=1" in plain.roles()[0]("INFO", "keyspace")


def test_a_sentinel_that_does_not_answer_is_passed_over(plain):
    with plain.sentinels[0].paused():
        assert store_at(plain.url).call("EXISTS", "nothing") == 0


@pytest.mark.parametrize(
    ("right", "wrong", "cause"),
    [
        (f":{MARK}", f":{MARK}x", "invalid username-password"),
        (f"sentinel_password={MARK}", f"sentinel_password={MARK}x", "invalid username-password"),
        (f"/{NAME}?", "/other?", "No master found for 'other'"),
    ],
)
def test_a_wrong_url_is_explained_without_its_passwords(plain, right, wrong, cause):
    result = war("doctor", "--redis-url", plain.url.replace(right, wrong))
    assert result.returncode == 1
    assert cause in result.stderr
    assert MARK not in result.stdout + result.stderr


def test_a_node_leaves_a_primary_that_was_replaced_but_still_answers(plain, tmp_path):
    old, new = plain.roles()
    app = app_at(plain.url, tmp_path, replicas=1)
    game = app.create()
    # As if only the service could still reach the old primary: no Sentinel tells it anything.
    new("REPLICAOF", "NO", "ONE")
    for sentinel in plain.sentinels:
        sentinel("SENTINEL", "REMOVE", NAME)
        sentinel("SENTINEL", "MONITOR", NAME, "127.0.0.1", new.port, 2)
        sentinel("SENTINEL", "SET", NAME, "auth-pass", old("CONFIG", "GET", "masterauth")[1])
    new("HSET", keys.METADATA(), "where", "new")
    eventually(lambda: app.services.metadata.get("where") == "new")
    assert game.view()["status"] == "ready"


@pytest.mark.parametrize("how", ["planned", "split"])
def test_writes_follow_sentinel_though_the_old_primary_still_takes_them(tmp_path, how):
    with Watched(tmp_path / "redis") as watched, ExitStack() as stack:
        app, (old, new) = app_at(watched.url, tmp_path), watched.roles()
        app.create(), old.wait_for_replica()
        if how == "planned":
            watched.fail_over()
        else:
            stack.enter_context(watched.split())
        time.sleep(1)
        stream = keys.of_game(app.create().id).stream
        assert old.is_primary()
        assert (old("EXISTS", stream), new("EXISTS", stream)) == (0, 1)


def test_a_node_that_lags_a_failover_denies_nothing_that_exists(tmp_path, monkeypatch):
    monkeypatch.setattr("events.redis.sentinel._SECONDS_BETWEEN_QUESTIONS", 3600)
    monkeypatch.setattr("events.redis.sentinel._SECONDS_OF_DOUBT", 3600)
    with Watched(tmp_path / "redis") as watched:
        with watched.sentinels[0].paused():
            late = app_at(watched.url, tmp_path)
            assert refusal(late.call("GET", "/v1/games/0-none")) == (404, "game_not_found")
        admin, undealt = late.token("admin"), late.create()
        watched.roles()[0].wait_for_replica(), watched.fail_over()

        early = app_at(watched.url, tmp_path, webhook_hosts="127.0.0.1")
        game, player = early.played(rules={"max_rounds": 1}), early.register("Cy")
        ok(early.call("PUT", "/v1/feed/groups/new", {}, admin))
        hook = {"url": "http://127.0.0.1:9/", "types": ["game_ended"]}
        ok(early.call("PUT", "/v1/webhooks/new", hook, admin))
        ok(early.call("POST", f"{undealt.path}/actions", {"type": "deal"}, undealt.host))
        reads = [
            (game.path, None),
            (game.path, game.host),
            (undealt.path, player["token"]),
            (f"{undealt.path}?version=4", None),
            (f"/v1/players/{player['id']}", None),
            (f"/v1/disputes/{opened(game, game.seats[0])['id']}", admin),
            ("/v1/feed/groups/new", admin),
            ("/v1/webhooks/new", admin),
            (f"/v1/feed?cursor={early.feed(admin)[1]}", admin),
        ]

        def statuses():
            return [late.call("GET", path, token=token).status_code for path, token in reads]

        assert statuses() == [503] * len(reads)
        assert refusal(undealt.send("flip", undealt.seats[0])) == (503, "store_unavailable")

        sentinels = late.store._topology
        sentinels.ask(sentinels._sentinels[-1])
        assert statuses() == [200] * len(reads)
        missing = late.call("GET", "/v1/games/0-none")
        assert missing.status_code == 503, "it may have begun on the old primary"
        assert early.call("GET", "/v1/games/0-none").status_code == 404
