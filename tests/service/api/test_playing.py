from concurrent.futures import ThreadPoolExecutor

import pytest

from service.games.rules.shuffle import player_commitment
from tests.support.api import ok, refusal
from tests.support.table import DEALS

ENTROPY = "0123456789abcdef"


@pytest.mark.parametrize("case", DEALS, ids=lambda case: case["name"])
def test_a_small_deal_through_the_api(app, case):
    names = [f"P{seat}" for seat in range(len(case["hands"]))]
    game = app.played(*names, hands=case["hands"], rules=case["rules"])
    view = game.view()
    assert view["result"] == case["result"]
    assert [seat["place"] for seat in view["seats"]] == case["places"]
    assert [len(seat["hand"] + seat["discard"]) for seat in view["seats"]] == case["held"]
    assert game.audit()["verdict"] == "verified"


def test_a_game_from_the_lobby_to_the_end(any_app):
    game = any_app.create("Ann", {"bot": True}, None)
    assert [token is not None for token in game.seats] == [True, False, False]
    assert game.view()["status"] == "open"
    assert refusal(game.send("deal", game.host)) == (409, "seats_open")
    assert refusal(game.send("flip", game.seats[0])) == (409, "not_dealt")

    joined = game.act("join", name="Cy")
    assert (joined["seat"], joined["game"]["status"]) == (2, "ready")
    assert joined["events"][0]["personal"]["name"] == "Cy"
    assert refusal(game.send("join", name="Di")) == (409, "game_full")
    assert refusal(game.send("cancel", game.host)) == (409, "game_full")

    dealt = game.act("deal", game.seats[2])
    assert [(e["type"], e["data"].get("by")) for e in dealt["events"]] == [
        ("cards_dealt", None),
        ("card_flipped", "bot"),
    ]
    assert (dealt["game"]["waiting"], dealt["game"]["aside_count"]) == ([0, 2], 1)
    assert refusal(game.send("deal", game.host)) == (409, "already_dealt")
    game.flip(2)
    assert refusal(game.send("flip", game.seats[2])) == (409, "already_flipped")
    assert game.play()["game"]["status"] == "ended"
    assert refusal(game.send("flip", game.seats[0])) == (409, "game_ended")
    assert game.audit()["verdict"] == "verified"


def test_who_may_do_what(app):
    game, other = app.create("Ann", None), app.create()
    for action, token, expected in [
        ("flip", None, (401, "token_required")),
        ("flip", "nonsense", (401, "unknown_token")),
        ("flip", game.seats[0][:-1] + "x", (401, "unknown_token")),
        ("flip", game.host, (403, "forbidden")),
        ("flip", other.seats[0], (403, "forbidden")),
        ("deal", other.host, (403, "forbidden")),
        ("play", game.seats[0], (403, "forbidden")),
        ("cancel", game.seats[0], (403, "forbidden")),
        ("resign", app.token("admin"), (403, "forbidden")),
        ("resign", app.register("Eve")["token"], (403, "forbidden")),
    ]:
        assert refusal(game.send(action, token)) == expected, action
    assert game.view()["version"] == 2
    assert game.act("cancel", game.host)["game"]["result"]["reason"] == "cancelled"


def test_a_registered_player_takes_one_seat_and_plays_with_their_own_token(app):
    game, ann = app.create(None, None), app.register("Ann")
    assert refusal(game.send("join", ann["token"], name="Other")) == (422, "invalid_input")
    assert refusal(game.send("join")) == (422, "invalid_input")
    joined = game.act("join", ann["token"])["events"][0]
    assert (joined["data"]["kind"], joined["data"]["player"]) == ("player", ann["id"])
    assert refusal(game.send("join", ann["token"])) == (409, "already_seated")
    game.act("join", name="Bob"), game.deal()
    assert game.act("flip", ann["token"])["events"][0]["data"]["seat"] == 0


def test_commit_and_reveal(app):
    game = app.create(None, None)
    game.act("join", name="Ann", commitment=player_commitment(game.id, ENTROPY).upper())
    assert refusal(game.send("reveal", game.seats[0], entropy=ENTROPY)) == (409, "seats_open")
    assert game.act("join", name="Bob", entropy=ENTROPY[::-1])["game"]["waiting"] == [0]
    assert refusal(game.send("play", game.host)) == (409, "commitments_unopened")
    assert refusal(game.send("reveal", game.seats[0], entropy="x" * 16)) == (422, "wrong_reveal")
    assert refusal(game.send("reveal", game.seats[1], entropy=ENTROPY)) == (409, "no_commitment")
    game.act("reveal", game.seats[0], entropy=ENTROPY)
    assert refusal(game.send("reveal", game.seats[0], entropy=ENTROPY)) == (409, "already_revealed")
    game.play()
    assert [seat["level"] for seat in game.audit()["protection"]] == ["full", "partial"]


def test_expected_version(app):
    game = app.create()
    game.deal()
    assert refusal(game.send("flip", game.seats[0], expected_version=3)) == (
        409,
        "version_conflict",
    )
    assert game.flip(0, expected_version=4)["game"]["version"] == 5


def test_a_worker_with_an_old_memory_of_the_game_neither_refuses_nor_writes_wrongly(app):
    game = app.create(hands=["KC 2C 9C", "3D 4D 5D"])
    game.deal(), game.flip(0)
    game.api = app.node()
    game.flip(1)
    game.api = app
    assert game.flip(0)["events"][0]["data"] == {
        "round": 2,
        "seat": 0,
        "card": "2C",
        "by": "player",
    }


def test_play_counts_rounds_and_a_long_reply_holds_the_first_page(app):
    game = app.create(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False, "max_rounds": 900})
    assert game.play(rounds=2)["game"]["round"] == 3
    reply = game.play()
    assert (len(reply["events"]), reply["next"]) == (1000, reply["events"][-1]["version"])
    assert reply["game"]["result"]["rounds"] == 900
    assert reply["receipt"]["version"] == reply["game"]["version"] > 3000


def test_time_never_goes_back_within_a_game(app):
    game = app.create()
    app.clock.advance(-60)
    assert game.deal()["events"][0]["time"] == game.view()["created_at"]


def test_the_first_offer_of_a_rematch_stands_and_only_players_see_it(app):
    game, first, second = app.create(), app.create(None, None), app.create(None, None)
    path = f"{game.path}/rematch"
    assert refusal(app.call("GET", path, token=game.host)) == (409, "game_not_ended")
    game.play()
    assert app.get(path, game.seats[1]) == {"game": None}
    for seat, offered in enumerate([first, second]):
        assert ok(app.call("PUT", path, {"game": offered.id}, game.seats[seat])) == {
            "game": first.id
        }
    assert refusal(app.call("GET", path)) == (401, "token_required")
    assert refusal(app.call("GET", path, token=first.host)) == (403, "forbidden")


def test_eight_players_who_flip_at_once_through_several_workers_all_succeed_once(service):
    for _ in range(8):
        game = service.create(*"ABCDEFGH")
        game.deal()
        with ThreadPoolExecutor(8) as pool:
            replies = list(pool.map(game.flip, range(8)))
        flips = [e for e in game.events() if e["type"] == "card_flipped"]
        assert sorted(e["data"]["seat"] for e in flips) == list(range(8))
        assert {reply["events"][0]["hash"] for reply in replies} == {e["hash"] for e in flips}
