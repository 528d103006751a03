import json
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest
import redis

from events.redis import keys
from events.schema.journal_events import KeyRotated
from tests.service.disputes.test_disputes import SHORT, opened, rule
from tests.support.api import refusal
from tests.support.app import OPERATOR
from tests.support.damage import findings
from tests.support.process import Service
from tests.support.terminal import invoke
from tests.support.waiting import eventually

LIVE = {"Accept": "text/event-stream"}


def entries(api, token, **query):
    found, after = [], 0
    while after is not None:
        page = api.get("/v1/journal", token, after=after, limit=2, **query)
        found, after = found + page["entries"], page["next"]
    return found


def test_the_journal_says_who_did_what_and_each_token_reads_its_part(any_app):
    app = any_app
    admin, support, feed = map(app.token, ("admin", "support", "feed"))
    running, game = app.create("Quixote", "Bob"), app.played("Quixote", "Bob", **SHORT)
    running.view(admin)
    rule(app, support, opened(game, game.seats[0], claim="Windmills"), "void", "Giants")
    for method in ("PUT", "PUT", "DELETE"):
        app.call(method, "/v1/feed/groups/g", token=feed)
    app.services.eraser.erase_name("Quixote", OPERATOR, [running.id])
    app.services.staff.revoke(app.token("feed"), OPERATOR)

    everything = entries(app, admin)
    assert [f"{entry['type']} by {entry['actor']['role']}" for entry in everything[3:]] == [
        "hidden_cards_viewed by admin",
        "dispute_opened by seat",
        "dispute_ruled by support",
        "group_put by feed",
        "group_deleted by feed",
        "name_erased by operator",
        "token_created by operator",
        "token_revoked by operator",
    ]
    assert everything[3]["actor"]["id"] == everything[0]["data"]["token"]
    text = json.dumps(everything)
    assert [
        w for w in ("Quixote", "Windmills", "Giants", admin, support, game.seats[0]) if w in text
    ] == []
    assert (
        entries(app, support)
        == entries(app, feed)
        == entries(app, admin, game=game.id)
        == everything[4:6]
    )
    assert (
        entries(app, support, type="hidden_cards_viewed")
        == entries(app, feed, game=running.id)
        == []
    )
    assert entries(app, admin, game=running.id, type="name_erased,token_created") == [everything[8]]
    assert refusal(app.call("GET", "/v1/journal", token=game.seats[0])) == (403, "forbidden")

    previous = ""
    for version, entry in enumerate(everything, 1):
        body = {name: value for name, value in entry.items() if name != "hash"}
        text = json.dumps(body, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
        previous = sha256((previous + text).encode()).hexdigest()
        assert (entry["version"], entry["hash"]) == (version, previous)


def test_no_route_shows_a_hidden_value_of_a_running_game_without_an_entry(app, redis_server):
    admin, game = app.token("admin"), app.create(listed=True)
    game.play(rounds=1), app.project()
    app.call("PUT", "/v1/feed/groups/g", token=admin)
    dispute = opened(game, game.seats[0])
    seed = app.services.games.read(game.id).event(1).hidden["seed"]
    values = {"game": game.id, "number": 0, "id": dispute["id"], "name": "g", "player": "p"}
    values |= {"type": "cards_dealt", "tile": "0/000", "tournament": "t"}
    bodies = {
        "pull": {"consumer": "c"},
        "ruling": {"outcome": "stands", "reason": "r"},
        "actions": {"type": "flip"},
    }
    requests = [
        (method.upper(), path.format(**values), bodies.get(path.rpartition("/")[2]), headers)
        for path, methods in app.get("/openapi.json")["paths"].items()
        for method in methods.keys() & {"get", "post"}
        for headers in ({}, LIVE)
    ] + [("GET", f"{game.path}?{query}", None, {}) for query in ("version=4", "round=0")]

    def shows_secrets(method, path, body, headers):
        headers = {**headers, "Authorization": f"Bearer {admin}"}
        with app.http.stream(method, path, json=body, headers=headers) as response:
            parts = response.iter_text()
            text = next(parts, "") + next(parts, "")
        return any(sign in text for sign in (seed, '"hidden":', '"hand":')), response.status_code

    showing = []
    for request in requests:
        before = len(entries(app, admin, type="hidden_cards_viewed"))
        shown, _ = shows_secrets(*request)
        assert len(entries(app, admin, type="hidden_cards_viewed")) - before == shown, request
        showing += [request] * shown
    assert len(showing) == 10

    redis_server.client.config_set("maxmemory", 1)
    assert {shows_secrets(*request) for request in showing} == {(False, 503)}
    assert game.view()["status"] == "playing"


def test_a_reader_is_told_when_the_journal_has_lost_its_place(any_app):
    admin, _ = any_app.token("admin"), any_app.token("feed")
    first, second = entries(any_app, admin)
    page = any_app.get("/v1/journal", admin, after=1, hash=first["hash"].upper())
    assert page["entries"] == [second]
    assert any_app.get("/v1/journal", admin, after=2)["entries"] == []
    for query in ({"after": 3}, {"after": 2, "hash": first["hash"]}, {"hash": first["hash"]}):
        lost = any_app.call("GET", "/v1/journal", token=admin, params=query)
        assert refusal(lost) == (410, "cursor_expired")


def test_an_ended_games_cards_are_no_secret_and_get_no_entry(app):
    admin, game = app.token("admin"), app.played(**SHORT)
    assert "hand" in game.view(admin)["seats"][0]
    assert entries(app, admin, game=game.id) == []


def test_writers_who_race_or_lose_a_reply_leave_one_unbroken_chain(app, monkeypatch):
    journal, recorder = app.services.journal, app.services.recorder
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: recorder.record(KeyRotated(n), OPERATOR), range(40)))
    node, lost = app.store._topology.node_for(""), []
    send = node.send

    def lose_the_appends_reply(*commands):
        replies = send(*commands)
        if replies == [1] and not lost:
            lost.append(replies)
            raise redis.ConnectionError
        return replies

    monkeypatch.setattr(node, "send", lose_the_appends_reply)
    recorder.record(KeyRotated(40), OPERATOR)
    assert (sorted(entry.data["key"] for entry in journal.read()), lost) == (list(range(41)), [[1]])
    assert findings(app, "journal") == []


@pytest.mark.parametrize(
    ("damage", "found"),
    [
        (("XDEL", keys.JOURNAL(), "1-0"), "entry 1 is missing"),
        (("XDEL", keys.JOURNAL(), "3-0"), "newest entries have been deleted"),
        (("HSET", keys.JOURNAL_TEXTS(), 2, "salt:Fair."), "of entry 2 are changed"),
        (("DEL", keys.JOURNAL_RECEIPTS()), "of entry 2 are changed"),
        (("DEL", keys.JOURNAL_INDEX()), "war rebuild"),
    ],
)
def test_the_doctor_finds_a_journal_that_was_altered(app, damage, found):
    support, game = app.token("support"), app.played(**SHORT)
    rule(app, support, opened(game, game.seats[0], receipts=game.receipts), "void")
    assert findings(app, "journal") == []
    app.store.call(*damage)
    assert found in findings(app, "journal")[0]
    app.services.rebuilder.run()
    assert (findings(app, "journal") == []) == (found == "war rebuild")


def test_a_restore_says_what_is_back_and_a_saved_journal_takes_it_away_again(tmp_path):
    with Service(tmp_path / "old", workers=1) as old:
        admin, revoked, player = old.token("admin"), old.token("support"), old.register("Quixote")
        game, guest = old.match(player, old.register("Bob"), **SHORT), old.create("Sancho", "Bob")
        rule(old, revoked, opened(game, game.seats[0], claim="Windmills"), "void")
        later = old.match(old.register("Cy"), old.register("Di"), **SHORT)
        old.war("archive"), old.war("backup", tmp_path / "backup")
        old.create("Sancho", "Later"), opened(game, game.seats[1])
        rule(old, admin, opened(later, later.seats[0], receipts=later.receipts), "void")
        rulings = later.get("/rulings")
        for command in (
            ["token", "revoke", revoked],
            ["erase", "--name=Quixote"],
            ["erase", "--name=Sancho"],
        ):
            assert old.war(*command).returncode == 0
        listed = old.war("token", "list").stdout.splitlines()
        assert ["REVOKED" in line and "last used" in line for line in listed] == [False, True]
        assert "name_erased          operator" in old.war("journal", "--game", guest.id).stdout
        (tmp_path / "journal").write_text(old.war("journal", "--json").stdout, "utf-16")

    def state(service):
        with service:
            game.api = guest.api = later.api = service
            assert game.view()["voided"]
            assert entries(service, admin, type="store_restored")
            assert service.war("doctor").returncode == 0
            is_void = later.view()["voided"]
            assert later.get("/rulings") == (rulings if is_void else {"rulings": []})
            eventually(lambda: service.get("/v1/stats")["games_ended"] == (not is_void))
            return (
                is_void,
                service.call("GET", "/v1/me", token=revoked).status_code,
                service.call("GET", "/v1/me", token=player["token"]).status_code,
                [each.view()["seats"][0]["name"] for each in (game, guest)],
                game.get("/disputes", admin)["disputes"][0]["claim"],
            )

    plain, with_journal = (Service(tmp_path / name, workers=1) for name in ("plain", "with"))
    warning = plain.war("restore", tmp_path / "backup").stderr
    assert "work again, names that were erased since are back" in warning
    assert state(plain) == (False, 200, 200, ["Quixote", "Sancho"], "Windmills")
    plain.war("journal", "--apply", tmp_path / "journal")
    piped = {"input": (tmp_path / "journal").read_bytes()}
    there = ("--data-dir", plain.settings["data_dir"])
    applied = invoke("journal", "--apply", "-", *there, **piped).stdout
    assert (
        "1 revocation and 4 erasures again. Restored 1 ruling, without the texts. Lost 1 dispute"
        in applied
    )
    restoring = ("restore", "--journal", "-", "--data-dir", with_journal.settings["data_dir"])
    assert "cannot both come from standard input" in invoke(*restoring, "-", **piped).stderr
    assert invoke(*restoring, tmp_path / "backup", **piped).exit_code == 0
    assert state(plain) == state(with_journal) == (True, 401, 401, [None, None], None)

    saved = (tmp_path / "journal").read_text("utf-16")
    (tmp_path / "journal").write_text(saved.replace('"token_revoked"', '"token_created"'))
    refused = plain.war("journal", "--apply", tmp_path / "journal")
    assert (refused.returncode, "does not match its hash" in refused.stderr) == (2, True)
