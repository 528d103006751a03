import logging
from collections import Counter

import pytest

from events.errors import Refused
from events.redis import keys
from events.schema import format1
from events.schema.event_types import CardFlipped, GameEnded, PlayerJoined
from projections.engine import builder, runner
from projections.projection import Projection
from projections.registry import PROJECTIONS
from tests.support.app import OPERATOR, App

SHORT = {"rules": {"max_rounds": 3}}
LOOP = {"hands": ["AS 2C", "3C KS"], "rules": {"reshuffle": False}}


class Flips(Projection):
    name = "flips"
    handles = (CardFlipped,)

    def handle(self, event, game, changes):
        assert game.state.seats[event.data.seat].faces[-1] == event.data.card
        assert event.version > (changes.get(event.game, int) or 0)
        changes.put(event.game, event.version)
        changes.count(event.data.card[-1])


class FlipsByRank(Flips):
    version = 2

    def handle(self, event, game, changes):
        changes.count(event.data.card[:-1])


class Fussy(Projection):
    name = "fussy"
    handles = (GameEnded,)

    def handle(self, event, game, changes):
        changes.count("games")
        if event.data.rounds == 2:
            raise KeyError("a hidden card")


class Mended(Fussy):
    def handle(self, event, game, changes):
        changes.count("games")


@pytest.fixture(autouse=True)
def no_waiting(monkeypatch):
    monkeypatch.setattr(runner, "_WAIT_FOR_A_BUILD_SECONDS", 0)


def with_also(app, *projections):
    """A worker of a release that has these projections too."""
    return App(app.store, app.folder, app.clock, [*PROJECTIONS, *(each() for each in projections)])


def run_jobs(node):
    node.services.projections.build(), node.services.projections.follow()


def shown(node, name="flips"):
    return node.services.projections.show(name)


def states(node):
    return {status.name: status.state for status in node.services.projections.statuses()}


def flips_in(games, part):
    events = (event for game in games for event in game.events())
    return Counter(e["data"]["card"][part] for e in events if e["type"] == "card_flipped")


def test_a_new_projection_takes_in_all_history_and_then_each_event_once(any_app):
    app = any_app
    games = [app.played(**SHORT), app.create(**LOOP)]
    games[1].play(rounds=40), app.project(), list(app.services.archiver.run(0))
    app.node(feed_cap=1).jobs.trim_feed()
    nodes = [with_also(app, Flips) for _ in range(2)]
    assert states(nodes[0])["flips"] == "building"
    for turn in range(6):
        run_jobs(nodes[turn // 2 % 2])
        assert shown(nodes[0]) == flips_in(games, -1)
        games[1].flip(turn % 2)


def test_following_a_long_game_does_not_replay_it_for_each_flip(app, redis_server):
    node, game = with_also(app, Flips), app.create(**LOOP)
    game.play(rounds=2000), run_jobs(node), game.flip(0)
    before = redis_server.client.info()["total_net_output_bytes"]
    run_jobs(node)
    assert redis_server.client.info()["total_net_output_bytes"] - before < 30_000
    assert sum(shown(node).values()) == 4001


def test_the_old_version_answers_until_the_new_one_is_built(app, monkeypatch):
    games, old = [app.played(**SHORT) for _ in range(3)], with_also(app, Flips)
    run_jobs(old)
    by_suit, new, meanwhile = shown(old), with_also(app, FlipsByRank), []
    all_games = new.services.games.ids

    def games_while_others_play():
        for game in all_games():
            games.append(app.played(**SHORT)) if len(games) < 6 else None
            new.services.projections.follow()
            meanwhile.append((shown(new), new.get("/v1/stats")["games_ended"] == len(games)))
            yield game

    monkeypatch.setattr(new.services.games, "ids", games_while_others_play)
    run_jobs(new)
    assert meanwhile[:3] == [(by_suit, True)] * 3
    assert shown(new) == flips_in(games, slice(-1))

    games.append(app.played(**SHORT)), run_jobs(old), run_jobs(new)
    assert shown(new) == flips_in(games, slice(-1)), "the older release leaves it alone"
    assert (states(old)["flips"], states(new)["flips"]) == ("failing", "current")


def test_a_build_that_was_cut_off_goes_on_where_it_was(app, monkeypatch):
    monkeypatch.setattr(builder, "_GAMES_AT_ONCE", 1)
    games, node, handled = [app.played(**SHORT) for _ in range(3)], with_also(app, Flips), []
    handle = Flips.handle

    def die_in_the_third_game(self, event, game, changes):
        handled.append(event.game)
        if len(set(handled)) == 3:
            raise SystemExit
        handle(self, event, game, changes)

    monkeypatch.setattr(Flips, "handle", die_in_the_third_game)
    with pytest.raises(SystemExit):
        run_jobs(node)
    third, restarted = handled[-1], with_also(app, Flips)
    handled.clear(), run_jobs(restarted)
    assert handled == [], "the dead worker's lease still runs"
    restarted.services.read_models.drop_lease("flips"), run_jobs(restarted)
    assert (set(handled), shown(restarted)) == ({third}, flips_in(games, -1))


@pytest.mark.parametrize("built", [True, False])
def test_one_that_fails_stops_no_other_and_goes_on_once_it_is_mended(app, caplog, built):
    node = with_also(app, Fussy, Flips)
    run_jobs(node) if built else None
    games = [app.played(rules={"max_rounds": rounds}) for rounds in (1, 2, 3)]
    with caplog.at_level(logging.ERROR):
        run_jobs(node), run_jobs(with_also(app, Fussy, Flips))
    (logged,) = caplog.messages
    assert "KeyError in test_runner.py" in logged
    assert (games[1].id in logged, "hidden card" in logged) == (True, False)
    assert (shown(node), node.get("/v1/stats")["games_ended"]) == (flips_in(games, -1), 3)
    assert (states(node)["fussy"], shown(node, "fussy")) == ("failing", {})
    metrics = node.call("GET", "/metrics").text
    assert 'war_projection_state{projection="fussy",state="failing"} 1' in metrics
    assert 'war_projection_behind{projection="flips"} 0' in metrics
    assert any("fussy is failing" in finding.text for finding in node.services.doctor.examine())
    assert node.services.projections.slowest_cursor() == node.services.feed.end()

    mended = with_also(app, Mended)
    mended.services.read_models.drop_lease("fussy"), run_jobs(mended)
    assert (shown(mended, "fussy"), states(mended)["fussy"]) == ({"games": 3}, "current")


def test_a_command_that_fails_inside_a_commit_is_reported_and_the_game_counted_once(any_app):
    app = any_app
    app.played(**SHORT), app.project()
    app.store.call("HSET", keys.COUNTERS("statistics", "live"), "wars", "not a number")
    app.played(**SHORT), app.services.projections.follow()
    assert (states(app)["statistics"], states(app)["standings"]) == ("failing", "current")
    assert app.services.projections.progress("statistics")["lag"] > 0
    assert app.services.projections.broken().keys() == {"statistics"}

    app.project()
    stats = app.get("/v1/stats")
    assert (stats["games_ended"], stats["checkpoint"]["lag"]) == (2, 0)


@pytest.mark.parametrize(
    "part", [keys.CHECKPOINT, keys.VERSIONS, keys.COUNTERS], ids=lambda k: k.template[-8:]
)
def test_a_rebuild_mends_a_read_model_with_a_mistyped_key(app, part):
    app.project(), app.store.call("SET", part("statistics", "live"), "text")
    app.played(listed=True, **SHORT), app.services.projections.follow()
    assert (len(app.get("/v1/games")["games"]), states(app)["statistics"]) == (1, "failing")
    app.services.rebuilder.run()
    assert (app.get("/v1/stats")["games_ended"], states(app)["statistics"]) == (1, "current")


def test_names_reach_only_a_projection_that_says_it_keeps_them(app):
    class Names(Projection):
        name = "names"
        handles = (PlayerJoined,)

        def handle(self, event, game, changes):
            changes.count(str(game.people.name(event.data.seat)))

    app.create()
    run_jobs(node := with_also(app, Names))
    assert shown(node, "names") == {"None": 2}


@pytest.mark.parametrize(
    ("mistake", "told"),
    [
        ({"handles": GameEnded}, "ends in a comma"),
        ({"handles": (format1.PlayerJoined,)}, "known types"),
        ({"handles_entries": "dispute_ruled"}, "handles_entries"),
        ({"name": "standings"}, "name` of its own"),
        ({"name": "a:b"}, "name` of its own"),
        ({"version": "2"}, "version"),
        ({"keeps_names": True}, "erase_names"),
    ],
)
def test_a_mistake_in_a_declaration_stops_the_start(app, mistake, told):
    with pytest.raises(Refused, match=told):
        with_also(app, type("Mine", (Flips,), mistake))


def test_an_erasure_drops_the_read_model_of_a_projection_that_is_gone(app, redis_server):
    app.played(**SHORT), run_jobs(with_also(app, Flips))
    app.services.eraser.erase_name("Ann", OPERATOR)
    assert redis_server.client.keys("*flips*") == []


def test_retention_waits_for_a_projection_that_is_being_built(app):
    app.played(**SHORT), app.project(), app.clock.advance(8 * 24 * 3600)
    with_also(app, Flips).jobs.trim_feed()
    assert app.store.call("XLEN", keys.FEED(0))
    app.jobs.trim_feed()
    assert not app.store.call("XLEN", keys.FEED(0))


def test_what_an_older_release_erased_meanwhile_does_not_come_back(app):
    game = app.create(listed=True)
    app.project()
    app.services.games.erase_names(game.id, [0])
    app.store.call("HSET", keys.OF_FORMAT_1[0], "stamp", "s")
    app.node().project()
    assert app.get("/v1/games")["games"][0]["seats"][0]["name"] is None


def test_a_rebuild_drops_a_projection_that_is_gone_and_names_one_that_fails(app, redis_server):
    app.played(rules={"max_rounds": 2}), run_jobs(with_also(app, Flips))
    with pytest.raises(Refused, match="fussy: KeyError"):
        with_also(app, Fussy).services.rebuilder.run()
    assert redis_server.client.keys("*flips*") == []


def test_an_export_goes_on_from_the_index_while_redis_takes_no_writes(app, redis_server):
    token, early = app.token("feed"), app.played(**SHORT)
    app.project()
    late = app.played(**SHORT)
    redis_server.client.config_set("maxmemory", 1)
    page = app.get("/v1/history", token)
    assert {event["game"] for event in page["events"]} == {early.id}
    assert {event["game"] for event in app.feed(token, page["cursor"])[0]} == {late.id}
