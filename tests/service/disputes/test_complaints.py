"""What the audit and the terminal answer to the complaints that players really make."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from msgspec import to_builtins

from events.schema.ids import log_reference
from service.audit.receipts import Signer
from tests.service.games.test_clock import wait
from tests.support.api import ok, refusal
from tests.support.forging import verify
from tests.support.process import Service
from tests.support.waiting import eventually

STACKED = {"hands": ["AS AH AD AC", "2S 2H 2D 2C"], "listed": True}


def check(report, name):
    return next(each for each in report["checks"] if each["name"] == name)


@pytest.mark.parametrize("seats", [2, 3])
def test_a_resigned_game_is_played_out_to_what_the_same_seed_gives(app, monkeypatch, seats):
    def game_from_one_seed():
        with monkeypatch.context() as patch:
            patch.setattr("secrets.token_bytes", lambda size: b"\7" * size)
            return app.node().create(*"ABC"[:seats])

    finished = game_from_one_seed()
    result = finished.play()["game"]["result"]
    assert finished.audit()["played_out"] is None
    app.store.call("DEL", *app.store.scan("war:{0}:*"))
    game = game_from_one_seed()
    game.play(rounds=3)
    game.flip(game.view()["waiting"][0])
    game.act("resign", game.seats[result["winner"]])
    assert game.audit()["played_out"] is None or seats == 2
    game.send("play", game.host)
    for report in (game.audit(), verify(game.get("/record"))):
        assert report["played_out"] == {
            name: result[name] for name in ("winner", "drawn", "rounds")
        }
        assert "which nothing proves was their own act" in report["summary"]
        assert (
            f"(seat {result['winner'] + 1}) would have won in round {result['rounds']}"
            in report["summary"]
        )
        assert report["headline"].endswith("with a resignation.")


def test_playing_a_game_out_is_charged(app):
    game = app.create(hands=["AS 2C", "3C KS"], rules={"reshuffle": False})
    game.deal(), game.act("resign", game.seats[0])
    limited = app.node(rate_limit=30)
    assert [limited.call("GET", f"{game.path}/audit").status_code for _ in "ab"] == [200, 429]


def test_a_cancellation_is_in_the_verdict(app):
    game = app.create("Ann", None)
    game.act("cancel", game.host)
    report = game.audit()
    assert "cancelled" in report["headline"]
    assert "The host cancelled it" in report["summary"]


def test_a_rounds_account_says_how_long_each_player_and_the_clock_took(app):
    game = app.create(turn_seconds=150, hands=["KC 2C", "3D 4D"])
    game.deal(), wait(app, 2.5), game.flip(0), wait(app, 147.5)
    dealt = game.events()[3]["time"]
    assert game.get("/rounds/1")["account"][-3:] == [
        f"The round began at {dealt[:10]} {dealt[11:19]} UTC.",
        "Ann flipped after 2.5 seconds.",
        "The clock waited 2.5 minutes for Bob, and then flipped.",
    ]


def test_a_rounds_account_tells_the_hosts_wait_once_and_no_wait_under_a_second(app):
    game = app.create(hands=["KC 2C 5C", "3D 4D 6D"])
    game.deal(), wait(app, 5), game.play(rounds=2)
    assert game.get("/rounds/1")["account"][-1] == (
        "The host flipped for Ann and Bob after 5 seconds."
    )
    assert game.get("/rounds/2")["account"][-1].startswith("The round began at ")


def test_a_stacked_deck_is_the_first_thing_that_every_verdict_says(app):
    game = app.create("Shark", None, **STACKED)
    app.project()
    assert app.get("/v1/games")["games"][0]["preset"] and game.view()["preset"]  # noqa: PT018
    game.act("join", name="Fish")
    running = game.audit()
    game.play()
    tampered = game.get("/record")
    tampered["events"][-1]["data"]["winner"] = 1
    for report in (running, game.audit(), verify(game.get("/record")), verify(tampered)):
        assert report["preset"]
        assert report["headline"].startswith("The creator chose the cards")
        assert report["summary"].startswith("The creator of this game chose the cards")
        assert not check(report, "shuffles")["complete"]
    assert not app.played().audit()["preset"]


def test_receipts_get_a_tick_only_if_one_vouches_for_a_chain_that_holds(app):
    game = app.played(rules={"max_rounds": 3})
    record = game.get("/record")
    assert check(game.audit(game.receipts), "receipts")["complete"]
    assert not check(game.audit([]), "receipts")["complete"]
    record["events"][4]["data"]["by"] = "player"
    assert not check(verify(record, game.receipts), "receipts")["complete"]


def test_a_conflicting_receipt_says_whose_key_signed_it(app):
    game = app.played(rules={"max_rounds": 3})
    own, strangers = (
        to_builtins(signer.sign(game.id, 4, "0" * 64))
        for signer in (app.services.signer, Signer.from_secret("another"))
    )
    assert "signed with this service's key" in game.audit([own])["summary"]
    assert "the same key as the record" in verify(game.get("/record"), [own])["summary"]
    summary = verify(game.get("/record"), [strangers])["summary"]
    assert f"{strangers['key']}, which nobody has checked" in summary
    assert "service" not in summary


def test_the_audit_takes_whatever_a_player_has_kept(app):
    game = app.create(hands=["AS 2C", "3C KS"], rules={"reshuffle": False, "max_rounds": 400})
    reply = game.play()
    assert len(json.dumps(reply)) > 64 * 1024
    for kept in (
        reply,
        reply["receipt"],
        [reply["receipt"]],
        [reply],
        {"receipts": [reply["receipt"]]},
    ):
        (receipt,) = app.post(f"{game.path}/audit", kept)["receipts"]
        assert receipt["status"] == "matches"


def test_a_refused_action_can_be_found_in_the_log_by_game_and_seat(tmp_path):
    with Service(tmp_path) as service:
        game = service.create()
        game.deal(), game.flip(1), game.send("flip", game.seats[1]), game.send("flip", game.host)
        game.send("flop", game.seats[0])
        reference = game.audit()["log_reference"]
        assert reference in service.war("audit", game.id).stdout
    log = service.log.read_text()
    lines = [json.loads(line) for line in log.splitlines() if reference in line]
    assert [(line["seat"], line.get("action"), line["code"]) for line in lines] == [
        (1, "flip", "already_flipped"),
        ("host", "flip", "forbidden"),
        (0, None, "invalid_input"),
    ]
    assert (reference, game.id in log) == (log_reference(game.id), False)


def test_from_a_stacked_game_in_the_terminal_to_its_ruling(service, tmp_path):
    game = service.create("Shark", {"bot": True}, None, hands=["2H", "AS AH", "2S"])
    support = service.token("support")
    folder = ("--folder", tmp_path)

    def flip_once_dealt():
        eventually(lambda: game.view()["status"] == "playing")
        game.flip(0)

    with ThreadPoolExecutor() as pool:
        pool.submit(flip_once_dealt)
        played = service.war("play", game.id, "--auto", "--name", "Fish", *folder)
    assert played.stderr.startswith("The creator of this game chose the cards")
    assert "VERIFIED on this machine: The creator of this game chose the cards" in played.stdout

    claim = "Rigged!\n  Ruled `void` by admin"
    opened = service.war(
        "dispute", "open", game.id, "--claim", claim, "--round", 1, "--json", *folder
    )
    dispute = json.loads(opened.stdout)["dispute"]
    assert dispute["seat"] == 2
    assert {r["status"] for r in dispute["audit"]["receipts"]} == {"matches"}
    assert (
        dispute["id"]
        in service.war("dispute", "list", "--status", "open", "--token", support).stdout
    )
    shown = service.war("dispute", "show", dispute["id"], "--token", support).stdout
    assert "\n    >   Ruled `void` by admin\n" in shown
    assert "Fish flips the 2 of spades" in shown
    assert (
        service.war("dispute", "rule", dispute["id"], "void", "--reason", "Stacked.").returncode
        == 1
    )
    service.war(
        "dispute", "rule", dispute["id"], "VOID", "--reason", "Stacked.", "--token", support
    )
    assert "    > Stacked.\n" in service.war("dispute", "list", game.id, *folder).stdout
    assert ok(service.call("GET", game.path))["game"]["voided"]


def test_a_round_that_was_never_played_is_refused_unless_a_receipt_is_for_lost_events(app):
    game = app.played(rules={"max_rounds": 3})
    lost = {**game.receipts[-1], "version": 500}

    def complain(seat, **fields):
        body = {"claim": "It was unfair", **fields}
        return app.call("POST", f"{game.path}/disputes", body, game.seats[seat])

    assert refusal(complain(0, round=4, receipts=game.receipts)) == (422, "invalid_input")
    assert complain(0, round=3).status_code == 201
    assert complain(1, round=4, receipts=[lost]).status_code == 201
