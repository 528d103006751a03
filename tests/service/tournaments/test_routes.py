"""Creating, entering, finding and following a tournament."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from events.schema import timestamps
from events.schema.digests import digest
from service.operations import backup_file
from tests.support.api import messages, ok, refusal
from tests.support.app import OPERATOR, App
from tests.support.cup import Cup
from tests.support.nodes import two_nodes
from tests.support.receiver import Receiver
from tests.support.results_log import Reader
from tests.support.waiting import eventually

CUP = {"name": "Cup", "kind": "knockout"}
NOBODY = "a" * 20


def test_friends_enter_a_players_cup_and_only_its_organiser_starts_it(any_app):
    ann, bob, cy = map(any_app.register, ("Ann", "Bob", "Cy"))
    cup = Cup(any_app, ann["token"], [], any_app.manage)
    assert refusal(cup.send("start")) == (409, "too_few_players")
    for player in (ann, bob, cy):
        cup.act("enter", player["token"], entropy=player["id"])
    assert refusal(cup.send("enter", cy["token"])) == (409, "already_entered")
    cup.act("withdraw", cy["token"])
    assert refusal(cup.send("withdraw", cy["token"])) == (409, "not_entered")
    other = Cup(any_app, ann["token"], [], any_app.manage).organiser
    for token in (bob["token"], other, any_app.token("support")):
        assert refusal(cup.send("start", token)) == (403, "forbidden")
        assert refusal(cup.send("withdraw", token, player=ann["id"])) == (403, "forbidden")
    assert refusal(cup.send("enter")) == (403, "forbidden")
    assert refusal(cup.send("start", cup.organiser[:-1])) == (401, "unknown_token")

    reply = ok(cup.send("start"))
    assert [event["type"] for event in reply["events"]] == ["tournament_started", "match_opened"]
    (match,) = reply["tournament"]["matches"]
    assert [seat["reserved"] for seat in cup.game(match)["seats"]] == match["players"]
    assert [each["name"] for each in reply["tournament"]["players"]] == ["Ann", "Bob"]
    assert refusal(cup.send("enter", cy["token"])) == (409, "already_started")


def test_only_the_invited_enter_and_no_more_than_fit(app, cup_of):
    cup, stranger = cup_of(2, start=False), app.register("Stranger")
    assert refusal(cup.send("enter", stranger["token"])) == (409, "not_invited")
    invited = next(iter(cup.tokens.values()))
    cup.act("withdraw", invited), cup.act("enter", invited, entropy="e" * 16)
    full = cup_of(0, start=False, kind="round_robin")
    for number in range(32):
        ok(full.send("enter", app.register(f"Entrant {number}")["token"]))
    assert refusal(full.send("enter", stranger["token"])) == (409, "tournament_full")


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"kind": "swiss"}, "kind"),
        ({"name": " "}, "name"),
        ({"match_seconds": 1}, "match_seconds"),
        ({"tags": {"match": "1"}}, "tags"),
        ({"tags": dict.fromkeys("abcdefghi", "x")}, "tags"),
        ({"players": [NOBODY, NOBODY]}, "no registered player"),
        ({"players": ["twice"] * 2}, "only once"),
    ],
)
def test_a_bad_order_is_refused_by_its_field(app, fields, named):
    order = json.loads(json.dumps(CUP | fields).replace("twice", app.register("Ann")["id"]))
    reply = app.call("POST", "/v1/tournaments", order, app.token("app"))
    assert (refusal(reply), named in reply.text) == ((422, "invalid_input"), True)
    assert app.get("/v1/tournaments", app.token("admin"))["tournaments"] == []


def test_who_may_create(app):
    def status(node, token, **fields):
        return node.call("POST", "/v1/tournaments", CUP | fields, token).status_code

    ann, closed = app.register("Ann"), app.node(closed=True)
    tokens = (None, app.token("support"), ann["token"])
    assert [status(app, token) for token in tokens] == [401, 403, 201]
    assert status(app, ann["token"], tags={"league": "x"}) == 403
    assert status(app, ann["token"], players=[ann["id"], NOBODY]) == 403
    assert [status(closed, token) for token in (ann["token"], app.token("app"))] == [403, 201]


def test_a_repeat_gets_the_first_reply_on_any_node_and_writes_nothing(app, cup_of):
    token, other = app.token("app"), app.node()
    first, again = (node.post("/v1/tournaments", CUP, token, "k") for node in (app, other))
    assert again == first
    reused = app.call("POST", "/v1/tournaments", CUP | {"name": "Other"}, token, "k")
    assert refusal(reused) == (422, "idempotency_key_reused")

    cup = cup_of(5, start=False)
    started = cup.act("start", key="k")
    cup.play_out()
    cup.api = other
    assert ok(cup.send("start", key="k")) == started


def test_it_is_replayed_by_version_and_by_time_and_read_in_pages(app, cup_of):
    cup = cup_of(3)
    then, time = cup.view(), timestamps.to_text(app.clock())
    app.clock.advance(5)
    cup.play_out()
    assert cup.view(version=then["version"]) == cup.view(at=time) == then
    assert cup.view(version=1)["status"] == "open"
    for query, code in (("version=99", "version_not_found"), ("at=2001-01-01Z", "time_not_found")):
        assert refusal(app.call("GET", f"{cup.path}?{query}")) == (404, code)
    page = app.get(f"{cup.path}/events", after=1, limit=2)
    assert (page["events"], page["next"], page["receipt"]["version"]) == (cup.events()[1:3], 3, 3)
    assert app.get(f"/v1/tournaments/{cup.id.upper()}")["tournament"] == cup.view()
    for route in ("", "/events", "/record", "/audit"):
        for id in (NOBODY, "*", "{0}"):
            reply = app.call("GET", f"/v1/tournaments/{id}{route}")
            assert refusal(reply) == (404, "tournament_not_found")
    assert "match_opened" not in {event["type"] for event in app.feed(cup.staff)[0]}


def test_each_finds_what_they_may(app):
    def found(token=None, **query):
        names, cursor = [], ""
        while cursor is not None:
            page = app.get("/v1/tournaments", token, limit=1, cursor=cursor, **query)
            names, cursor = names + [each["name"] for each in page["tournaments"]], page["next"]
        return names

    ann, bob, cy = map(app.register, ("Ann", "Bob", "Cy"))
    cups = {}
    for name in ("Listed", "Private", "Left"):
        app.clock.advance(1)
        cups[name] = Cup(app, ann["token"], [], app.manage, name=name, listed=name == "Listed")
        cups[name].act("enter", bob["token"])
    cups["Left"].act("withdraw", bob["token"]), cups["Private"].act("cancel")
    for _ in range(2):
        assert found() == found(cy["token"], player=bob["id"]) == ["Listed"]
        assert found(bob["token"]) == found(ann["token"], player=bob["id"]) == ["Private", "Listed"]
        assert found(ann["token"]) == found(app.token("support")) == ["Left", "Private", "Listed"]
        assert found(app.token("feed")) == found(ann["token"])
        assert found(ann["token"], status="open") == ["Left", "Listed"]
        app.store.call("DEL", "war:{tournaments}:index", "war:{tournaments}:summaries")
        app.services.rebuilder.run()


def test_its_name_goes_with_its_organiser_and_it_still_verifies(app, redis_server):
    ann, bob = app.register("Ann"), app.register("Bob")
    anns, bobs = (
        Cup(app, p["token"], [], app.manage, name=f"{p['name']}s Cup") for p in (ann, bob)
    )
    bobs.act("enter", ann["token"])
    app.services.eraser.erase_name("Ann", OPERATOR)
    assert (anns.view()["name"], bobs.view()["name"]) == (None, "Bobs Cup")
    assert ("personal" in anns.events()[0], anns.audit()["verdict"]) == (False, "consistent")
    redis_server.client.config_set("rdbcompression", "no")
    assert not any(
        b"Anns" in redis_server.client.dump(key) for key in redis_server.client.scan_iter()
    )


def test_a_backup_taken_during_play_restores_a_tournament_that_goes_on(
    app, cup_of, redis_server, tmp_path
):
    cup = cup_of(4)
    cup.win(cup.match(1))
    then, backup = cup.view(), app.services.begin_backup()
    cup.play_out(), cup_of(2)
    backup_file.write(tmp_path / "backup", backup.format, backup.frames(""))
    redis_server.client.flushall()
    cup.api = node = app.node()
    node.services.restorer.run(tmp_path / "backup", node.services.signer.public_key)
    cup.tick = node.manage
    assert (cup.view(), len(node.get("/v1/tournaments", cup.staff)["tournaments"])) == (then, 1)
    assert (cup.play_out()["status"], cup.audit()["verdict"]) == ("ended", "verified")


def test_a_webhook_says_whom_to_pay(real_store, tmp_path):
    app = App(real_store, tmp_path, webhook_hosts="127.0.0.1")
    admin = app.token("admin")
    players = [app.post("/v1/players", {"name": id, "external_id": id}, admin) for id in "ab"]
    Cup(app, admin, players, app.manage).act("cancel")
    with Receiver() as receiver:
        receiver.subscribe(app, admin, types=["match_decided", "tournament_ended"])
        cup = Cup(app, admin, players, app.manage)
        cup.act("start"), cup.play_out()
        for thread in app.services.dispatcher.run():
            thread.join()
    decided, ended = sorted(receiver.received, key=lambda message: message["type"])
    assert (decided["type"], ended["data"]["event"]) == ("match_decided", cup.events()[-1])
    assert ended["data"]["tournament"] == app.get(cup.path, admin)["tournament"]
    assert [each["external_id"] for each in ended["data"]["tournament"]["players"]] == ["a", "b"]
    assert "external_id" not in cup.view()["players"][0]
    assert app.call("DELETE", "/v1/webhooks/shop", token=admin).status_code == 204
    assert list(app.services.subscriptions.readers()) == []


def test_its_end_is_in_the_results_log_once(app, cup_of):
    earlier, cup = cup_of(2), cup_of(2)
    earlier.play_out(), app.log_results()
    assert refusal(app.call("GET", f"{cup.path}/proof")) == (404, "proof_not_found")
    cup.play_out(), app.log_results(), app.services.rebuilder.run(), app.log_results()
    entries = Reader(app).entries()
    assert [entry for entry in entries if entry["type"] == "tournament"] == [
        {"type": "tournament", "tournament": digest(f"log:{each.id}")}
        | {field: each.events()[-1][field] for field in ("hash", "time")}
        for each in (earlier, cup)
    ]
    index = int(app.call("GET", f"{cup.path}/proof").text.splitlines()[1].split()[1])
    assert entries[index]["tournament"] == digest(f"log:{cup.id}")


def test_two_real_nodes_run_a_cup_that_is_followed_live(redis_server, tmp_path):
    with two_nodes(tmp_path, redis_server.url) as (a, b), ThreadPoolExecutor(9) as pool:
        players = [a.register(f"Player {number}") for number in range(5)]
        cup = Cup(a, players[0]["token"], [], lambda: None, match_seconds=2)

        def watch():
            live = {"Accept": "text/event-stream"}
            with b.http.stream("GET", f"{cup.path}/events", headers=live) as stream:
                return [json.loads(m["data"]) for m in messages(stream.iter_lines()) if "id" in m]

        def enter(player, node):
            node.post(f"{cup.path}/actions", {"type": "enter"}, player["token"])

        watched = pool.submit(watch)
        list(pool.map(enter, players, [a, b] * 3))
        cup.tokens = {player["id"]: player["token"] for player in players}
        match = ok(cup.send("start"))["tournament"]["matches"][1]
        cup.come(match, [0])
        eventually(lambda: cup.view()["status"] == "ended", 60)
        assert watched.result(30) == cup.events()
        assert (cup.audit()["verdict"], len(cup.events("match_decided"))) == ("verified", 7)
        assert cup.match(2)["winner"] == match["players"][0]
