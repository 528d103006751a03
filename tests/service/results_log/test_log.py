"""What goes into the log, and how it is served."""

import json
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import pytest

from events.errors import Unavailable
from events.redis import keys
from events.schema.ids import random_id
from service.results_log import sequencer
from service.results_log.notes import Proof
from tests.service.disputes.test_disputes import SHORT, opened, rule
from tests.support.api import Game, ok, refusal
from tests.support.damage import findings
from tests.support.results_log import Reader, fill
from tests.support.waiting import eventually


def digest(text):
    return sha256(text.encode()).hexdigest()


def play(api, count=1):
    """Games that count, between two new players."""
    two = [api.register(f"P{random_id()}") for _ in range(2)]
    return [api.match(*two, rules={"max_rounds": 7}) for _ in range(count)]


def in_league(api, league, *seats):
    order = {"seats": seats, "tags": {"league": league}, **SHORT}
    return Game(api, api.post("/v1/games", order, api.token("app")))


def ruled(api, game, outcome="void"):
    dispute = opened(game, game.seats[0])
    ok(rule(api, api.token("support"), dispute, outcome))
    return dispute


def logged(api):
    return [(entry["type"], entry["game"]) for entry in Reader(api).entries()]


def results(games):
    return [("result", digest(f"log:{game.id}")) for game in games]


def test_a_result_and_its_rulings_are_logged_as_the_contract_spells_them(any_app):
    app = any_app.node(log_origin="war.example/log")
    app.log_results()
    assert (app.get("/v1/log")["size"], Reader(app).checkpoint.origin) == (0, "war.example/log")
    ann, game = app.register("Ann"), in_league(app, "Frühling", None, "Guest")
    game.act("join", ann["token"]), game.play()
    support, dispute = app.token("support"), ruled(app, game)
    ok(rule(app, support, dispute, "stands"))
    app.log_results()

    end, log = game.events()[-1], Reader(app)
    journal = app.services.journal.read(["dispute_ruled"])
    app.project()
    wars = app.get(f"/v1/players/{ann['id']}")["wars_won"]
    result, *rulings = log.entries()
    assert result == {
        "type": "result",
        "game": digest(f"log:{game.id}"),
        "hash": end["hash"],
        "time": end["time"],
        "league": digest("league:Frühling"),
        "winner": end["data"]["winner"],
        "drawn": end["data"]["drawn"],
        "players": [ann["id"], None],
        "wars_won": [wars, result["wars_won"][1]],
    }
    assert rulings == [
        {"type": "ruling", "game": result["game"], "hash": e.hash, "time": e.time, "voided": void}
        for e, void in zip(journal, (True, False), strict=True)
    ]
    assert log.get_entry(0) == json.dumps(result, sort_keys=True, separators=(",", ":")).encode()


def test_a_proof_is_given_or_the_refusal_says_whether_one_will_come(app):
    def says(game):
        response = app.call("GET", f"{game.path}/proof")
        assert refusal(response) == (404, "proof_not_found")
        return response.json()["detail"]

    games, guests = play(app, 3), app.played(**SHORT)
    preset = app.match(app.register("Ann"), app.register("Bob"), hands=["AS", "2S"])
    ruled(app, guests)
    assert "will come: try again" in says(games[0])
    assert "will come once" in says(app.create())
    app.log_results()
    assert says(guests) == says(preset) and "No proof will come" in says(guests)  # noqa: PT018
    assert refusal(app.call("GET", "/v1/games/nothing/proof")) == (404, "game_not_found")

    log, response = Reader(app), app.call("GET", f"{games[1].path}/proof")
    proof = Proof.parse(response.text)
    assert response.headers["Content-Type"] == "text/plain; charset=utf-8"
    assert (log.size, str(proof.note)) == (3, log.checkpoint.serialize())
    assert log.entry(proof.place)["game"] == digest(f"log:{games[1].id}")
    assert proof.hashes == log.get_inclusion_proof(proof.place, 3).node_hashes


def test_tiles_are_served_for_ever_once_signed_and_also_from_the_archive(any_app):
    app, store = any_app, any_app.services.results_log.store
    (game,) = play(app)
    app.log_results(), fill(store, 99), app.log_results(), fill(store, 500)
    paths = ["0/000.p/100", "entries/000.p/100", "0/000", "entries/001", "1/000.p/2", "0/002.p/88"]

    def get(api=app):
        return [api.call("GET", f"/v1/log/tile/{path}") for path in paths]

    early = get()
    assert [each.status_code for each in early] == [200, 200, 404, 404, 404, 404]
    assert early[2].headers.get("Cache-Control", "no-store") == "no-store"
    app.log_results()
    tiles = [each.content for each in get()]
    assert tiles[:2] == [each.content for each in early[:2]]
    assert {each.headers["Cache-Control"] for each in get()} == {
        "public, max-age=31536000, immutable"
    }
    assert app.call("GET", "/v1/log/checkpoint").headers["Cache-Control"] == "no-store"
    both = app.call("GET", "/v1/log/tile/entries/000?run=2").content
    assert both == app.call("GET", "/v1/log/tile/entries/000").content + tiles[3]
    for path in ("0/002", "0/001?run=2", "0/002.p/89", "2/000.p/1", "0/0", "0/000?origin=another"):
        assert refusal(app.call("GET", f"/v1/log/tile/{path}")) == (404, "tile_not_found")

    store.tiles.move_to_archive()
    node = app.node()
    assert not app.store.call("EXISTS", keys.LOG_TILES())
    assert [each.content for each in get(node)] == tiles
    assert Reader(node).entry(0)["game"] == digest(f"log:{game.id}")
    assert node.call("GET", f"{game.path}/proof").is_success


def test_what_was_played_before_the_log_is_found_in_redis_and_in_the_archive(app):
    games = play(app, 3)
    list(app.services.archiver.run(0))
    games += play(app, 2)
    ruled(app, games[0])
    app.log_results()
    found, ruling = logged(app), ("ruling", results(games)[0][1])
    assert sorted(found) == sorted([*results(games), ruling])
    assert found.index(results(games)[0]) < found.index(ruling)


def test_retention_waits_for_the_log_and_what_the_cap_drops_is_found_anyway(app):
    app.log_results()
    games = play(app, 2)
    app.project(), app.clock.advance(10**7), app.node(feed_seconds=1).jobs.trim_feed()
    app.services.results_log.extend_log()
    assert logged(app) == results(games)

    dropped = play(app, 2)
    app.node(feed_cap=1).jobs.trim_feed()
    app.services.results_log.extend_log()
    newest = play(app)
    app.services.results_log.extend_log()
    assert logged(app) == results(games + newest), "new entries do not wait for the backfill"
    app.log_results()
    assert sorted(logged(app)) == sorted(results(games + dropped + newest))


def test_a_backfill_that_is_cut_off_goes_on_where_it_was(app, monkeypatch):
    monkeypatch.setattr(sequencer, "_AT_ONCE", 2)
    games = play(app, 4)
    for _ in range(12):
        app.played(**SHORT)
    other, read, calls = app.node(), app.services.games.read, []

    def failing_late(game, **options):
        calls.append(game)
        if len(calls) == 13:
            raise Unavailable("The worker is killed.")
        return read(game, **options)

    app.services.games.read = other.services.games.read = failing_late
    with pytest.raises(Unavailable):
        app.log_results()
    other.log_results()
    assert len(calls) == 13, "the first worker has the lease"
    app.store.call("DEL", keys.LOG_LEASE())
    other.log_results()
    assert sorted(logged(app)) == sorted(results(games))
    assert not set(calls[:8]) & set(calls[13:])


def test_each_entry_goes_in_once_however_many_workers_run(app):
    nodes, games = [app.node(partitions=3) for _ in range(4)], play(app, 5)
    is_playing = True

    def work(node):
        while is_playing:
            node.log_results()
            node.services.results_log.sequencer.rebuild()

    with ThreadPoolExecutor(len(nodes)) as pool:
        workers = [pool.submit(work, node) for node in nodes]
        try:
            games += play(nodes[0], 12)
            for game in games[-3:]:
                ruled(app, game)
        finally:
            is_playing = False
    for worker in workers:
        worker.result()
    app.store.call("DEL", keys.LOG_LEASE())
    app.node().log_results()
    rulings = [("ruling", game) for _, game in results(games[-3:])]
    assert sorted(logged(app)) == sorted(results(games) + rulings)
    assert app.get("/v1/log")["earlier"] == []


def test_a_commit_that_is_sent_twice_adds_nothing_twice(app, monkeypatch):
    app.log_results()
    games, run = play(app, 2), app.store.run
    monkeypatch.setattr(app.store, "run", lambda *a, **k: (run(*a, **k), run(*a, **k))[1])
    app.log_results()
    assert logged(app) == results(games)


def test_a_lost_index_lets_nothing_in_twice_and_a_rebuild_changes_no_entry(app):
    games = play(app, 2)
    app.log_results()
    before = app.call("GET", "/v1/log/checkpoint").text
    app.store.call("DEL", keys.LOG_INDEX())
    assert "Run `war rebuild`" in findings(app, "log")[0]
    app.services.rebuilder.run(), app.log_results()
    assert (app.call("GET", "/v1/log/checkpoint").text, findings(app, "log")) == (before, [])
    app.store.call("DEL", keys.LOG_INDEX())
    ruled(app, games[0]), app.log_results()
    assert [kind for kind, _ in logged(app)] == ["result", "result", "ruling"]


def test_a_damaged_game_holds_up_no_other_and_is_logged_once_it_is_mended(app, redis_server):
    app.log_results()
    damaged, sound = play(app, 2)
    stream, client = keys.of_game(damaged.id).stream, redis_server.client
    client.rename(stream, "aside"), client.set(stream, "not a stream")
    app.log_results()
    assert logged(app) == results([sound])
    client.rename("aside", stream)
    app.services.rebuilder.run(), app.log_results()
    assert logged(app) == results([sound, damaged])


@pytest.mark.parametrize("kind", ["hashes", "entries"])
def test_doctor_finds_a_tile_that_is_swapped_garbled_or_gone(app, kind):
    store = app.services.results_log.store
    fill(store, 520), app.log_results(), store.tiles.move_to_archive()
    assert findings(app.node(), "log") == []
    first, second = app.folder.glob(f"archive/log/*.{kind}")
    for damage, said in [
        (lambda: first.write_bytes(second.read_bytes()), "does not match its hashes"),
        (lambda: first.write_bytes(b"garbled"), "cannot be unpacked"),
        (first.unlink, "neither in Redis nor in the archive"),
    ]:
        damage()
        assert said in findings(app.node(), "log")[0]


def test_a_running_service_signs_a_result_within_five_seconds(service):
    (game,) = play(service)
    eventually(lambda: service.call("GET", f"{game.path}/proof").is_success, 5)
    assert "\nwar_log_unsigned " in service.call("GET", "/metrics").text
