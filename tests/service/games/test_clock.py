"""Bots, the turn clock and idle games."""

from events.redis import keys
from service.games.rules.shuffle import player_commitment
from tests.support.process import Service
from tests.support.waiting import eventually

BOT = {"bot": True}
WEEK = 7 * 24 * 3600


def wait(app, seconds):
    app.clock.advance(seconds)
    app.jobs.run_clock()


def flips(game):
    return [
        (e["data"]["seat"], e["data"]["by"]) for e in game.events() if e["type"] == "card_flipped"
    ]


def test_bots_alone_play_the_game_out_at_the_deal(app):
    game = app.create(BOT, BOT)
    assert game.deal()["game"]["status"] == "ended"
    assert {by for _, by in flips(game)} == {"bot"}


def test_the_clock_flips_when_the_turn_runs_out_and_anothers_flip_does_not_reset_it(any_app):
    game = any_app.create(turn_seconds=30, hands=["KC 2C", "3D 4D"])
    game.deal()
    wait(any_app, 20)
    game.flip(1)
    wait(any_app, 9.999)
    assert flips(game) == [(1, "player")]
    wait(any_app, 0.001)
    wait(any_app.node(), 0)
    assert flips(game) == [(1, "player"), (0, "clock")]
    assert game.audit()["verdict"] == "consistent"


def test_a_commitment_left_unopened_is_a_resignation(app):
    game = app.create(None, None)
    game.act("join", name="Ann", commitment=player_commitment(game.id, "x" * 16))
    wait(app, 3600)
    game.act("join", name="Bob")
    wait(app, 599)
    assert game.view()["status"] == "ready"
    wait(app, 1)
    assert game.events()[-2]["data"] == {"round": 0, "seat": 0, "reason": "timed_out"}
    report = game.audit()
    assert (game.view()["result"]["reason"], report["verdict"]) == ("abandoned", "verified")
    assert [seat["resigned"] for seat in report["protection"]] == [True, False]


def test_an_idle_game_is_played_out_or_expires(app):
    endless = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False, "max_rounds": 700}}
    stalled, undealt = app.create(**endless), app.create(turn_seconds=1)
    stalled.deal()
    wait(app, WEEK - 1)
    assert [game.view()["result"] for game in (stalled, undealt)] == [None, None]
    wait(app, 1)
    assert [game.view()["result"]["reason"] for game in (stalled, undealt)] == [
        "round_limit",
        "expired",
    ]
    assert [game.audit()["verdict"] for game in (stalled, undealt)] == ["verified"] * 2
    assert app.store.call("ZCARD", keys.DEADLINES(0)) == 0


def test_the_clocks_own_flips_do_not_keep_a_game_from_being_idle(app):
    game = app.create(turn_seconds=24 * 3600)
    game.deal()
    for _ in range(7):
        wait(app, 24 * 3600)
    assert game.view()["status"] == "ended"


def test_a_damaged_or_missing_game_does_not_stop_the_clock(app):
    damaged, missing, cut, sound = (app.create() for _ in range(4))
    cut.deal(), app.store.call("XDEL", keys.of_game(cut.id).stream, "4-0")
    assert cut.send("deal", cut.host).status_code == 409
    app.store.call("XADD", keys.of_game(damaged.id).stream, "4-0", "1", "rubbish")
    app.store.call("DEL", keys.of_game(missing.id).stream)
    wait(app, WEEK)
    assert sound.view()["status"] == "ended"
    assert app.services.schedule.due(0, app.clock.now, 10) == []


def test_a_deadline_survives_a_restart_and_fires_once_across_workers(tmp_path):
    with Service(tmp_path, workers=3) as service:
        game = service.create(turn_seconds=2, hands=["KC 2C", "3D 4D"], rules={"max_rounds": 1})
        game.deal()
        service.stop()
        service.start()
        eventually(lambda: game.view()["result"])
        assert flips(game) == [(0, "clock"), (1, "clock")]
