"""After an outage or a jump of the clock, people get time to act, and then all goes on."""

import pytest

from tests.service.games.test_clock import WEEK, flips, wait
from tests.support.api import public

DAY, YEAR = 24 * 3600, 365 * 24 * 3600
SHORT = {"rules": {"max_rounds": 3}}


def run_jobs(app):
    app.jobs.run_clock(), app.project(), app.jobs.trim_feed()


def jump(app, seconds):
    app.clock.jump(seconds)
    run_jobs(app)


def test_a_few_seconds_a_year_ahead_end_no_game_and_drop_no_event(any_app):
    app, token = any_app, any_app.token("feed")
    lobby, running, timed = app.create("Ann", None), app.create(), app.create(turn_seconds=30)
    running.deal(), timed.deal(), run_jobs(app)
    events = app.feed(token)[0]
    jump(app, YEAR), jump(app, 40), jump(app, -YEAR)
    assert app.feed(token)[0] == events

    wait(app, 30)
    assert [by for _, by in flips(timed)] == ["clock", "clock"]
    wait(app, WEEK - 71)
    assert [game.view()["result"] for game in (lobby, running)] == [None, None]
    wait(app, 1)
    assert [game.view()["status"] for game in (lobby, running)] == ["ended", "ended"]


def test_after_a_long_outage_an_idle_game_gets_a_day(app):
    played_on, left = app.create(), app.create()
    played_on.deal(), left.deal(), run_jobs(app)
    jump(app, 2 * WEEK), wait(app, 3600)
    jump(app, 120), wait(app, DAY - 3721)
    assert left.view()["status"] == "playing"
    played_on.flip(0), wait(app, 1)
    assert [game.view()["status"] for game in (played_on, left)] == ["playing", "ended"]


@pytest.mark.parametrize(("turn", "outage", "grace"), [(30, 600, 30), (3600, 100, 100)])
def test_an_outage_gives_back_a_turn_or_its_own_length(app, turn, outage, grace):
    wait(app, 0), wait(app, DAY)
    game = app.create(turn_seconds=turn)
    game.deal(), wait(app, turn - 1)
    jump(app, outage), wait(app, grace - 1)
    assert flips(game) == []
    wait(app, 1)
    assert len(flips(game)) == 2


@pytest.mark.parametrize("ahead", [YEAR, 3 * 3600])
def test_the_clock_goes_on_in_a_game_that_was_written_to_in_the_future(any_app, ahead):
    app = any_app
    run_jobs(app), jump(app, ahead)
    game = app.create(turn_seconds=30, hands=["AS 2C", "3C KS"], rules={"reshuffle": False})
    game.deal()
    jump(app, -ahead)
    for rounds in (1, 2, 3):
        wait(app, 29)
        assert len(flips(game)) == 2 * rounds - 2
        wait(app, 1), wait(app.node(), 0)
        assert len(flips(game)) == 2 * rounds
    game.flip(0)
    assert game.audit()["verdict"] == "consistent"


def test_retention_and_archiving_go_on_after_the_clock_was_ahead(any_app):
    app, token = any_app, any_app.token("feed")
    run_jobs(app), jump(app, YEAR)
    ended_ahead, ended_later = app.played(**SHORT), app.create(**SHORT)
    jump(app, -YEAR)
    ended_later.play()
    app.clock.advance(DAY), run_jobs(app), app.clock.advance(3 * DAY)
    recent = app.played(**SHORT)
    run_jobs(app)
    assert len({event["game"] for event in app.feed(token)[0]}) == 3

    app.clock.advance(WEEK - 3 * DAY), run_jobs(app)
    assert app.feed(token)[0] == public(recent.events())
    assert dict(app.services.archiver.run(WEEK)) == {ended_ahead.id: None, ended_later.id: None}
    app.clock.advance(3 * DAY), run_jobs(app)
    assert app.feed(token)[0] == []


def test_retention_goes_on_while_redis_is_full(app, redis_server):
    token = app.token("feed")
    app.played(**SHORT), run_jobs(app), app.clock.advance(WEEK - 10)
    redis_server.client.config_set("maxmemory", 1)
    app.clock.jump(20), app.jobs.trim_feed()
    assert app.feed(token)[0] == []
