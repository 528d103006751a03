"""What waiting for replicas gives, and what a failover loses without it."""

import pytest

from events.errors import Unavailable
from events.redis import keys
from tests.faults.client import new_key
from tests.support.api import ok, refusal
from tests.support.nodes import app_at, store_at
from tests.support.secured_redis import LOGIN, Server
from tests.support.waiting import eventually

BEHIND = (503, "replicas_behind")


class Pair:
    """A primary and its replica behind one address, as a hosted Redis has them."""

    def __init__(self, primary, replica):
        self.primary, self.replica = primary, replica
        self.url = f"redis://{LOGIN}{primary.address}"

    def lagging(self):
        return self.replica.cut_off_from(self.primary)

    def fail_over(self):
        self.primary.kill()
        self.replica("REPLICAOF", "NO", "ONE")
        self.replica.move_to(self.primary.port)


@pytest.fixture
def pair(tmp_path):
    with (
        Server(tmp_path / "primary") as primary,
        Server(tmp_path / "replica", None, f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        primary.wait_for_replica()
        yield Pair(primary, replica)


def test_a_write_and_its_repeats_are_refused_until_a_replica_has_it(pair, tmp_path):
    game = app_at(pair.url, tmp_path, replicas=1).create()
    other = app_at(pair.url, tmp_path, replicas=1)
    deal = ("POST", f"{game.path}/actions", {"type": "deal"}, game.host, "a key")
    with pair.lagging():
        response = game.api.call(*deal)
        assert refusal(response) == BEHIND
        assert response.headers["Retry-After"] == "1"
        assert refusal(game.api.call(*deal)) == BEHIND
        assert refusal(other.call(*deal)) == BEHIND
        assert game.get()["receipt"]["version"] == 4, "a read does not wait"
        unkeyed = ("POST", deal[1], {"type": "deal", "expected_version": 3}, game.host)
        assert refusal(other.call(*unkeyed)) == (409, "version_conflict"), "nor does a refusal"
    pair.primary.wait_for_replica()
    assert [event["version"] for event in ok(other.call(*deal))["events"]] == [4]
    assert pair.replica("XLEN", keys.of_game(game.id).stream) == 4


@pytest.mark.parametrize(
    ("path", "body"), [("/v1/games", {"seats": ["Ann", "Bob"]}), ("/v1/players", {"name": "Ann"})]
)
def test_creating_waits_too(pair, tmp_path, path, body):
    app, key = app_at(pair.url, tmp_path, replicas=1), new_key()
    with pair.lagging():
        assert [refusal(app.call("POST", path, body, key=key)) for _ in range(2)] == [BEHIND] * 2
    pair.primary.wait_for_replica()
    assert app.post(path, body, key=key) == app.post(path, body, key=key)


def test_with_memory_full_repeats_and_archiving_still_work(pair, tmp_path):
    app = app_at(pair.url, tmp_path, replicas=1)
    game = app.create(rules={"max_rounds": 3})
    played = game.play(key="a key")
    pair.primary("CONFIG", "SET", "maxmemory", 1)
    assert refusal(app.call("POST", "/v1/games", {"seats": ["A", "B"]})) == (503, "store_full")
    assert game.play(key="a key") == played
    assert list(app.services.archiver.run(0)) == [(game.id, None)]


def test_a_lost_action_shows_in_its_receipt_and_its_version_is_used_again(pair, tmp_path):
    app = app_at(pair.url, tmp_path)
    game = app.create()
    kept = game.deal()["receipt"]
    with pair.lagging():
        lost = game.flip(0, key="a key")["receipt"]
        pair.fail_over()

    assert game.view()["version"] == 4
    assert game.audit([kept])["verdict"] == "consistent"
    audit = game.audit([kept, lost])
    assert (audit["verdict"], audit["first_bad_version"]) == ("failed", 5)
    assert [receipt["status"] for receipt in audit["receipts"]] == ["matches", "conflicts"]

    # The first worker still remembers its own version 5, and must not build on it.
    other = ok(app.node().call("POST", f"{game.path}/actions", {"type": "flip"}, game.seats[1]))
    assert other["receipt"]["version"] == 5
    assert other["receipt"]["hash"] != lost["hash"]
    assert game.flip(0, key="a key")["events"][0]["version"] == 6
    game.play()
    assert game.audit([kept, other["receipt"]])["verdict"] == "verified"
    assert game.audit([lost])["verdict"] == "failed"


def test_a_lost_seats_token_does_not_act_for_the_next_player_there(pair, tmp_path):
    app = app_at(pair.url, tmp_path)
    game = app.create("Ann", None)
    with pair.lagging():
        lost = game.act("join", name="Bob")["token"]
        pair.fail_over()
    joined = app.node().post(f"{game.path}/actions", {"type": "join", "name": "Cy"})

    assert joined["seat"] == 1
    assert refusal(game.send("deal", lost)) == (403, "forbidden")
    assert refusal(game.send("deal", lost)) == (401, "unknown_token")
    assert game.act("deal", joined["token"])["game"]["seats"][1]["name"] == "Cy"


def test_a_lost_game_is_not_found_even_by_the_worker_that_made_it(pair, tmp_path):
    app = app_at(pair.url, tmp_path)
    with pair.lagging():
        game = app.create()
        pair.fail_over()
    assert refusal(game.send("deal", game.host)) == (404, "game_not_found")
    assert refusal(app.call("GET", game.path)) == (404, "game_not_found")


def test_standings_on_the_same_server_go_back_with_the_games(pair, tmp_path):
    app = app_at(pair.url, tmp_path)
    players = [app.register("Ann"), app.register("Bob")]
    app.project()
    before = app.get("/v1/standings")["standings"]
    with pair.lagging():
        app.match(*players)
        app.project()
        assert app.get("/v1/standings")["standings"] != before
        pair.fail_over()
    app.project()
    assert app.get("/v1/standings")["standings"] == before


def test_a_cursor_into_lost_history_is_refused_and_a_group_goes_back(pair, tmp_path):
    app = app_at(pair.url, tmp_path)
    token, game, group = app.token("feed"), app.create(), "/v1/feed/groups/g"

    def consume():
        deliveries = app.post(f"{group}/pull", {"consumer": "c"}, token)["deliveries"]
        app.post(f"{group}/ack", {"ids": [delivery["id"] for delivery in deliveries]}, token)
        return [delivery["event"] for delivery in deliveries]

    ok(app.call("PUT", group, token=token))
    game.deal()
    with pair.lagging():
        lost = game.flip(0)["events"]
        game.play(rounds=2)
        seen, cursor = app.feed(token)
        assert consume() == seen
        assert seen[4:5] == lost
        pair.fail_over()
    app.clock.advance(1)
    instead = game.flip(1)["events"]

    assert instead[0]["version"] == lost[0]["version"]
    expired = app.call("GET", "/v1/feed", token=token, params={"cursor": cursor})
    assert refusal(expired) == (410, "cursor_expired")
    assert consume() == seen[:4] + instead


def test_a_scan_does_not_carry_its_cursor_to_another_server(pair):
    store = store_at(pair.url)
    pair.primary("MSET", *(part for number in range(3000) for part in (f"key:{number}", 1)))
    pair.primary.wait_for_replica()
    scan = store.scan("key:*")
    next(scan)
    pair.fail_over()
    assert store.call("EXISTS", "key:1") == 1
    with pytest.raises(Unavailable):
        list(scan)


def test_a_primary_that_itself_demands_a_replica_gives_the_same_refusal(pair, tmp_path):
    game = app_at(pair.url, tmp_path).create()
    pair.primary("CONFIG", "SET", "min-replicas-to-write", 1)
    with pair.lagging():
        assert refusal(game.send("deal", game.host)) == BEHIND
        assert game.view()["status"] == "ready"


def test_the_doctor_warns_of_a_replica_that_is_not_waited_for(pair, tmp_path):
    def checks(replicas):
        return [
            finding.check
            for finding in app_at(pair.url, tmp_path, replicas).services.doctor.examine()
        ]

    assert (checks(0), checks(1)) == (["unwaited_replicas"], [])


@pytest.mark.parametrize("version_is_reused", [False, True])
def test_a_repeat_that_meets_a_failover_halfway_is_neither_refused_nor_given_anothers_flip(
    pair, tmp_path, monkeypatch, version_is_reused
):
    app, other = app_at(pair.url, tmp_path), app_at(pair.url, tmp_path)
    game, read = app.create(), app.services.games.read
    game.deal()

    def fail_over_first(*arguments, replicated=False):
        if replicated:
            monkeypatch.undo()
            pair.fail_over()
            if version_is_reused:
                other.post(f"{game.path}/actions", {"type": "flip"}, game.seats[1])
        return read(*arguments, replicated=replicated)

    with pair.lagging():
        game.send("flip", game.seats[0], key="a key")
        monkeypatch.setattr(app.services.games, "read", fail_over_first)
        assert refusal(game.send("flip", game.seats[0], key="a key")) == (503, "store_unavailable")
    flipped = game.flip(0, key="a key")["events"][0]
    assert (flipped["data"]["seat"], flipped["version"]) == (0, 5 + version_is_reused)


def test_only_waiting_for_all_replicas_refuses_a_write_that_the_promoted_one_lacks(pair, tmp_path):
    """Sentinel's first step is to promote one replica. The other still confirms writes."""
    with Server(tmp_path / "other", None, f"replicaof 127.0.0.1 {pair.primary.port}") as other:
        eventually(lambda: other.replication()["master_link_status"] == "up")
        some, every = (app_at(pair.url, tmp_path, replicas=count) for count in (1, 2))
        pair.replica("REPLICAOF", "NO", "ONE")
        assert not pair.replica("EXISTS", keys.of_game(some.create().id).stream)
        assert refusal(every.call("POST", "/v1/games", {"seats": ["Ann", "Bob"]})) == BEHIND
