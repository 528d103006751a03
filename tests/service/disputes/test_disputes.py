from concurrent.futures import ThreadPoolExecutor

import pytest

from events.redis import keys
from tests.service.api.test_standings import everything, pages
from tests.support.api import ok, refusal
from tests.support.app import OPERATOR
from tests.support.damage import findings
from tests.support.waiting import eventually

SHORT = {"rules": {"max_rounds": 6}}
INVALID = (422, "invalid_input")


def complain(game, token, key=None, **fields):
    return game.api.call(
        "POST", f"{game.path}/disputes", {"claim": "Unfair.", **fields}, token, key
    )


def opened(game, token, **fields):
    return ok(complain(game, token, **fields))["dispute"]


def rule(api, token, dispute, outcome, reason="Because.", key=None):
    body = {"outcome": outcome, "reason": reason}
    return api.call("POST", f"/v1/disputes/{dispute['id']}/ruling", body, token, key)


@pytest.fixture
def support(app):
    return app.token("support")


@pytest.fixture
def players(app):
    return [app.register("Ann"), app.register("Bob")]


def test_a_complaint_is_stored_with_its_receipts_and_ruled_on(any_app):
    app, support, game = any_app, any_app.token("support"), any_app.played(**SHORT)
    response = complain(
        game, game.seats[1], claim=" Round 3\r\nwas odd. ", round=3, receipts=game.receipts
    )
    dispute = response.json()["dispute"]
    assert response.status_code == 201
    assert response.headers["Location"] == f"/v1/disputes/{dispute['id']}"
    assert (
        dispute.items()
        >= {
            "game": game.id,
            "seat": 1,
            "status": "open",
            "claim": "Round 3\nwas odd.",
            "round": 3,
            "rulings": [],
        }.items()
    )
    assert dispute["audit"] == game.audit()

    ok(rule(app, support, dispute, "void", "First."))
    ruled = ok(rule(app, support, dispute, " Stands ", "Second."))["dispute"]
    assert [(r["outcome"], r["reason"], r["actor"]["role"]) for r in ruled["rulings"]] == [
        ("void", "First.", "support"),
        ("stands", "Second.", "support"),
    ]
    assert app.get(f"/v1/disputes/{dispute['id']}", game.seats[1])["dispute"] == ruled
    assert ruled.pop("audit")["voided"] is False
    assert game.get("/disputes", game.seats[1])["disputes"] == [ruled]


def test_who_may_open_read_and_rule(app, support, players):
    game, other = app.match(*players, **SHORT), app.played(**SHORT)
    dispute = opened(game, players[0]["token"])
    tokens = {
        "nobody": None, "host": game.host, "seat": game.seats[0], "player": players[0]["token"],
        "opponent": game.seats[1], "stranger": other.seats[0],
        "outsider": app.register("Cy")["token"],
        "feed": app.token("feed"), "support": support, "admin": app.token("admin"),
    }  # fmt: skip

    def allowed(method, path, body=None):
        statuses = {who: app.call(method, path, body, t).status_code for who, t in tokens.items()}
        assert statuses.pop("nobody") == 401
        return " ".join(who for who, status in statuses.items() if status != 403)

    assert allowed("GET", f"/v1/disputes/{dispute['id']}") == "seat player support admin"
    assert allowed("GET", f"{game.path}/disputes") == "seat player opponent support admin"
    assert allowed("GET", "/v1/disputes") == "support admin"
    assert game.get("/disputes", game.seats[1])["disputes"] == []
    assert (
        allowed("POST", f"{game.path}/disputes", {"claim": "x", "seat": 0})
        == "seat player support admin"
    )
    ruling = {"outcome": "stands", "reason": "x"}
    assert allowed("POST", f"/v1/disputes/{dispute['id']}/ruling", ruling) == "support admin"


def test_staff_name_a_seat_that_is_taken(app, support):
    game = app.create("Ann", None)
    for fields in ({}, {"seat": 1}, {"seat": 5}):
        assert refusal(complain(game, support, **fields)) == INVALID
    assert opened(game, support, seat=0)["seat"] == 0
    missing, no_game = f"/v1/games/0-{'a' * 20}/disputes", (404, "game_not_found")
    assert refusal(app.call("POST", missing, {"claim": "x", "seat": 0}, support)) == no_game
    assert refusal(app.call("GET", missing, token=support)) == no_game
    for id in ("a" * 20, game.id, "%7C"):
        response = app.call("GET", f"/v1/disputes/{id}", token=support)
        assert refusal(response) == (404, "dispute_not_found")


@pytest.mark.parametrize("claim", ["", " \n", "x" * 2001, "\x1b[2J", "a\u202eb", 7])
def test_a_bad_claim_is_refused(app, claim):
    game = app.create()
    assert refusal(complain(game, game.seats[0], claim=claim)) == INVALID


def test_a_seat_has_one_open_dispute_however_many_race(app, support):
    game = app.played(**SHORT)
    nodes = [app.node() for _ in range(8)]
    with ThreadPoolExecutor(8) as pool:
        replies = list(
            pool.map(
                lambda n: n.call("POST", f"{game.path}/disputes", {"claim": "x"}, game.seats[0]),
                nodes,
            )
        )
    (first,) = [reply.json()["dispute"] for reply in replies if reply.is_success]
    assert {refusal(reply) for reply in replies if not reply.is_success} == {(409, "dispute_open")}
    opened(game, game.seats[1]), rule(app, support, first, "stands")
    assert opened(game, game.seats[0])["id"] != first["id"]


def test_a_repeat_writes_nothing_and_is_not_charged(app, support):
    game = app.played(**SHORT)
    game.api = app.node(rate_limit=1)
    first = ok(complain(game, game.seats[0], key="k"))
    assert ok(complain(game, game.seats[0], key="k")) == first
    changed = complain(game, game.seats[0], key="k", round=1)
    assert refusal(changed) == (422, "idempotency_key_reused")
    assert refusal(complain(game, game.seats[1])) == (429, "rate_limited")
    rulings = [
        ok(rule(app, support, first["dispute"], "void", key="k"))["dispute"]["rulings"]
        for _ in "ab"
    ]
    assert list(map(len, rulings)) == [1, 1]
    app.clock.advance(24 * 3600 + 1)
    assert len(ok(rule(app, support, first["dispute"], "void", key="k"))["dispute"]["rulings"]) == 2


def test_only_an_ended_game_can_be_void(app, support):
    game = app.create()
    dispute = opened(game, game.seats[0])
    assert refusal(rule(app, support, dispute, "void")) == (409, "game_not_ended")
    assert ok(rule(app, support, dispute, "stands"))["dispute"]["status"] == "ruled"


@pytest.mark.parametrize("archived", [False, True])
@pytest.mark.parametrize("counted_first", [False, True])
def test_a_void_game_counts_for_nothing_until_a_later_ruling_and_a_rebuild_agrees(
    any_app, archived, counted_first
):
    app, support = any_app, any_app.token("support")
    ann, bob, cy = map(app.register, ("Ann", "Bob", "Cy"))

    def results():
        app.project()
        standings, _, statistics = live = everything(app, support)
        app.services.rebuilder.run()
        assert everything(app, support) == live
        return standings, {**statistics, "checkpoint": None}

    app.match(ann, bob, **SHORT)
    without = results()
    game = app.match(ann, cy, **SHORT)
    record = game.get("/record")
    if counted_first:
        app.project()
    if archived:
        list(app.services.archiver.run(0))
    first, second = opened(game, game.seats[0]), opened(game, cy["token"])
    for dispute, outcome, voided in [
        (first, "void", True), (second, "void", True), (first, "stands", True),
        (second, "stands", False), (first, "void", True),
    ]:  # fmt: skip
        assert ok(rule(app, support, dispute, outcome))["dispute"]["audit"]["voided"] == voided
        standings, statistics = now = results()
        assert (now == without) if voided else (len(standings), statistics["games_ended"]) == (3, 2)
        (listing,) = app.get("/v1/games", support, name="Cy")["games"]
        assert game.view()["voided"] == listing["voided"] == voided
    assert app.get(f"/v1/players/{cy['id']}")["games"] == 0
    assert game.get("/record") == record
    assert "void" in game.audit()["headline"] and "void" in game.audit()["summary"]  # noqa: PT018


@pytest.mark.parametrize("loss", ["damaged", "lost"])
def test_a_game_that_can_no_longer_be_read_can_be_disputed_and_voided(app, support, players, loss):
    game = app.match(*players, **SHORT)
    app.project()
    stream = keys.of_game(game.id).stream
    app.store.call("XDEL", stream, "12-0") if loss == "damaged" else app.store.call("DEL", stream)
    token = game.seats[0] if loss == "damaged" else support
    dispute = opened(game, token, seat=0, receipts=game.receipts)
    assert dispute["audit"]["verdict"] == "failed"
    assert ("has lost this game" in dispute["audit"]["headline"]) == (loss == "lost")
    ok(rule(app, support, dispute, "void")), app.project()
    assert (app.get("/v1/stats")["games_ended"], app.get("/v1/standings")["standings"]) == (0, [])


def test_projections_forget_a_ruling_that_a_failover_lost(app, support, players, redis_server):
    game = app.match(*players, **SHORT)
    dispute, client = opened(game, game.seats[0]), redis_server.client
    replica = {key: client.dump(key) for key in client.scan_iter("war:{journal}:*")}
    rule(app, support, dispute, "void"), app.project()
    for key, value in replica.items():
        client.restore(key, 0, value, replace=True)
    app.project()
    assert app.get("/v1/stats")["games_ended"] == 1
    assert app.get("/v1/disputes", support)["disputes"][0]["status"] == "open"


def test_the_list_is_oldest_first_in_pages_and_shows_a_ruling_at_once(app, support):
    app.project()
    disputes = [opened(game, game.seats[0]) for game in (app.create() for _ in range(5))]
    rule(app, support, disputes[1], "stands")

    def listed(**query):
        return [
            disputes.index(next(d for d in disputes if d["id"] == each["id"]))
            for each in pages(app, "/v1/disputes", "disputes", support, limit=2, **query)
        ]

    assert listed() == [0, 1, 2, 3, 4]
    assert listed(status="open") == [0, 2, 3, 4]
    assert listed(status="ruled") == [1]
    assert "audit" not in app.get("/v1/disputes", support)["disputes"][0]


def test_erasing_a_person_erases_what_they_wrote_and_what_names_them(app, support, redis_server):
    game = app.played("Zoë Quixote", "Bob", "Cy", **SHORT)
    receipt = {**game.receipts[0], "game": "Quixote", "hash": "Quixote"}
    own = opened(game, game.seats[0], claim="My secret complaint", receipts=[receipt])
    opened(game, game.seats[1], claim="ZOE QUIXOTE's cards were odd")
    opened(game, game.seats[2], claim="Slow.")
    rule(app, support, own, "stands", "Zoë Quixote lost fairly.")
    rule(app, support, own, "stands", "Final.")
    app.services.eraser.erase_name("Zoë Quixote", OPERATOR)
    disputes = game.get("/disputes", support)["disputes"]
    assert [d["claim"] for d in disputes] == [None, None, "Slow."]
    assert [r["reason"] for r in disputes[0]["rulings"]] == [None, "Final."]
    client = redis_server.client
    client.config_set("rdbcompression", "no")
    stored = b"".join(map(client.dump, client.scan_iter())).lower()
    assert [t for t in (b"slow.", b"quixote", b"secret complaint") if t in stored] == [b"slow."]
    assert findings(app, "journal") == []


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("山田太郎", "山田太郎さんがズルをしました", "certain"),
        ("김민수", "김민수가 속였어요", "certain"),
        ("김민수", "김민숙이 속였어요", None),
        ("Mika Roos", "我觉得Mika Roos作弊了", "certain"),
        ("Anna Berg", "Anna Bergs Karten", "certain"),
        ("Anna Berg", "I saw anna-berg😀", "certain"),
        ("สมชาย", "ผมคิดว่าสมชายโกง", "certain"),
        ("Will", "Will cheated, and Wills Karten", "certain"),
        ("Will", "will cheated", "certain"),
        ("will", "I saw will cheat", "certain"),
        ("Will", "I will not pay", "doubtful"),
        ("Ann", "Anna won", "doubtful"),
        ("Ann", "An annual planned game", None),
        ("!!", "No!!", None),
    ],
)
def test_a_name_is_found_in_any_script_and_a_word_like_it_is_kept(app, support, name, text, found):
    game, elsewhere = app.played(name, "Bob", **SHORT), app.played("Cy", "Bob", **SHORT)
    ids = [opened(each, each.seats[1], claim=text)["id"] for each in (game, elsewhere)]
    ruling = {"outcome": "stands", "reason": text, "notice": text}
    app.post(f"/v1/disputes/{ids[0]}/ruling", ruling, support)
    erased = app.services.eraser.erase_name(name, OPERATOR)
    # The same again, after the erasure.
    app.post(f"/v1/disputes/{ids[0]}/ruling", ruling, support)
    opened(game, game.seats[0], claim=text)

    def texts():
        disputes = [
            d for each in (game, elsewhere) for d in each.get("/disputes", support)["disputes"]
        ]
        said = [r[part] for d in disputes for r in d["rulings"] for part in ("reason", "notice")]
        return [d["claim"] for d in disputes] + said

    assert texts() == [None if found == "certain" else text] * 7
    assert erased.doubtful == (sorted(ids) if found == "doubtful" else [])
    loosely = app.services.eraser.erase_name(name, OPERATOR, loose=True)
    assert loosely.texts == (7 if found == "doubtful" else 0)
    assert texts() == [None if found else text] * 7
    assert findings(app, "journal") == []


def test_anyone_reads_a_games_rulings_and_notices_but_no_reason(any_app):
    app, support, game = any_app, any_app.token("support"), any_app.played(**SHORT)
    assert game.get("/rulings") == {"rulings": []}
    first, second = (opened(game, token) for token in game.seats)
    void = {"outcome": "void", "reason": "Private.", "notice": "One person had both seats."}
    ruled = app.post(f"/v1/disputes/{first['id']}/ruling", void, support)["dispute"]["rulings"]
    ruled += ok(rule(app, support, second, "stands"))["dispute"]["rulings"]
    assert game.get("/rulings")["rulings"] == [
        {"outcome": "void", "voided": True, "time": ruled[0]["time"], "notice": void["notice"]},
        {"outcome": "stands", "voided": True, "time": ruled[1]["time"], "notice": None},
    ]
    for id in (f"0-{'a' * 20}", first["id"]):
        assert refusal(app.call("GET", f"/v1/games/{id}/rulings")) == (404, "game_not_found")


def test_games_are_found_by_the_start_of_any_word_of_a_name(app, support):
    names = ["Zoë van der Berg", "Bergit O'Neil", "Iceberg", "李小龍", "Berta"]
    games = {app.create(name, {"bot": True}).id: name for name in names}
    app.project()

    def found(search, token=support):
        return {
            games[game["id"]]
            for game in pages(app, "/v1/games", "games", token, search=search, limit=1)
        }

    assert found("BERG") == set(names[:2])
    assert found("be") == {*names[:2], "Berta"}
    assert found("zoe") == found("berg  zo") == {names[0]}
    assert found("neil") == {names[1]}
    assert found("李") == {names[3]}
    assert found("bot") == set()
    assert found("berg", None) == set()
    app.services.eraser.erase_name(names[0], OPERATOR)
    assert found("zoe") == set()


def test_the_running_service_takes_a_void_game_out_of_the_standings(service):
    ann, bob = service.register("Void Ann"), service.register("Void Bob")
    game, path = service.match(ann, bob, **SHORT), f"/v1/players/{ann['id']}"
    eventually(lambda: service.get(path)["games"] == 1)
    ok(rule(service, service.token("support"), opened(game, ann["token"]), "void"))
    eventually(lambda: service.get(path)["games"] == 0)
    assert service.get("/v1/me", ann["token"]) == {
        "role": "player",
        "player": {"id": ann["id"], "name": "Void Ann"},
    }
