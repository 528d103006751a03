"""A damaged game shows by itself, whoever finds it, and stays visible until it is dismissed."""

import json
import logging
import time

import pytest

from events.errors import Unavailable, UnknownFormat
from events.games import schedule
from events.redis import keys
from events.schema.ids import log_reference
from service.monitoring.audit_queue import CLAIM
from service.monitoring.logs import JsonHandler
from service.operations import background_audit
from tests.support.metrics import scrape
from tests.support.terminal import invoke

SHORT = {"rules": {"max_rounds": 3}}


@pytest.fixture
def audited(monkeypatch):
    """The ids of the games that the background audit has read, once for each time."""
    games, audit = [], background_audit.audit_stored
    monkeypatch.setattr(background_audit, "SHARE", 1)
    monkeypatch.setattr(
        background_audit, "audit_stored", lambda h, *rest: games.append(h.game) or audit(h, *rest)
    )
    return games


def run(*nodes):
    for node in nodes:
        node.services.background_audit.queue_ended_games()
    for node in nodes:
        node.services.background_audit.audit_ended_games()


def delete_an_event(app, game):
    app.store.call("XDEL", keys.of_game(game.id).stream, "5-0")


def cut_off_the_end_and_leave_no_mark(app, game):
    key = keys.of_game(game.id).stream
    entries = app.store.call("XRANGE", key, "-", "+")
    app.store.call("DEL", key)
    for id, fields in entries[:3]:
        app.store.call("XADD", key, id, *fields)


def delete_the_stream(app, game):
    app.store.call("DEL", keys.of_game(game.id).stream)


def failures(app):
    found = scrape(app)
    return found["war_audit_failures_total"], found["war_audit_failed_games"]


def test_each_ended_game_is_audited_once_by_any_number_of_nodes(any_app, audited):
    nodes = [any_app.node(partitions=3) for _ in range(3)]
    before = [nodes[0].played(**SHORT) for _ in range(3)]
    run(*nodes)
    running, cancelled = nodes[0].create(), nodes[0].create("Ann", None)
    running.deal(), cancelled.act("cancel", cancelled.host)
    later = [nodes[1].played(**SHORT) for _ in range(6)]
    for node in nodes:
        node.services.background_audit.queue_ended_games()
    any_app.clock.jump(7)
    assert [scrape(any_app)[f"war_audit_{name}"] for name in ("pending", "lag_seconds")] == [7, 7]
    run(*nodes), run(*nodes)
    assert sorted(audited) == sorted(game.id for game in [*before, cancelled, *later])
    assert sum(scrape(node)["war_audits_total"] for node in nodes) == 10
    assert (scrape(any_app)["war_audit_pending"], failures(nodes[0])) == (0, (0, 0))


def test_a_worker_that_read_the_feed_late_does_not_queue_its_games_again(app, audited, monkeypatch):
    run(app)
    game, other, script = app.played(**SHORT), app.node(), app.store.run

    def overtaken(*arguments):
        reply = script(*arguments)
        monkeypatch.setattr(app.store, "run", script)
        run(other)
        return reply

    monkeypatch.setattr(app.store, "run", overtaken)
    run(app)
    assert audited == [game.id]


@pytest.mark.parametrize(
    "damage", [delete_an_event, cut_off_the_end_and_leave_no_mark, delete_the_stream]
)
def test_damage_is_counted_logged_and_seen_by_a_node_that_starts_later(
    app, audited, damage, monkeypatch, capsys
):
    monkeypatch.setattr(logging.root, "handlers", [JsonHandler()])
    run(app)
    _, game = app.played(**SHORT), app.played(**SHORT)
    damage(app, game)
    run(app), run(app)
    (line,) = map(json.loads, capsys.readouterr().err.splitlines())
    assert (line["level"], line["game"]) == ("error", log_reference(game.id))
    assert game.id not in str(line)
    assert (failures(app), failures(app.node())) == ((1, 1), (0, 1))


def test_a_failure_that_a_caller_finds_shows_until_it_is_dismissed(
    real_store, app, redis_server, tmp_path, caplog
):
    def doctor(*arguments):
        there = ("--redis-url", redis_server.url, "--data-dir", tmp_path)
        return invoke("doctor", "--skip=appendfsync,games", *there, *arguments)

    sound, game = app.played(**SHORT), app.played(**SHORT)
    forged = {**sound.receipts[-1], "hash": "0" * 64}
    assert (sound.audit([forged])["verdict"], failures(app)) == ("verified", (0, 0))
    delete_an_event(app, game)
    assert (game.get("/audit")["verdict"], failures(app)) == ("failed", (1, 1))
    assert [record.levelname for record in caplog.records] == ["ERROR"]
    assert f"failed an audit: {game.id}." in doctor().stdout

    assert f"No failed audit is noted for {sound.id}" in doctor("--dismiss", sound.id).stderr
    assert doctor("--dismiss", f" {game.id.upper()}").exit_code == 0
    assert (game.get("/audit")["verdict"], failures(app)) == ("failed", (1, 0))


@pytest.mark.parametrize("clock_was_ahead", [False, True])
def test_games_that_were_trimmed_from_the_feed_are_audited_and_old_ones_not_again(
    app, audited, monkeypatch, clock_was_ahead
):
    monkeypatch.setattr(schedule, "PAGE", 2)
    old = app.played(**SHORT)
    if clock_was_ahead:
        app.clock.jump(86_400), app.create(), app.clock.jump(-86_400)
    app.clock.jump(3600), app.create()
    run(app)
    # Several pages of games end in one millisecond.
    missed = [app.played(**SHORT) for _ in range(5)]
    app.clock.jump(1)
    missed += [app.played(**SHORT) for _ in range(3)]
    app.store.call("XTRIM", keys.FEED(0), "MAXLEN", 1)
    run(app), run(app)
    assert sorted(audited) == sorted(game.id for game in [old, *missed])


def test_a_game_that_ends_now_comes_before_a_backlog(app, audited):
    for _ in range(3):
        app.played(**SHORT)
    app.services.background_audit.queue_ended_games(), app.clock.jump(1)
    newest = app.played(**SHORT)
    run(app)
    assert (audited[0], len(audited)) == (newest.id, 4)


@pytest.mark.parametrize("seconds", [CLAIM / 1000, -86_400], ids=["later", "clock set back"])
def test_a_game_whose_worker_died_is_taken_by_another(app, audited, seconds):
    game = app.played(**SHORT)
    app.services.background_audit.queue_ended_games()
    assert app.services.audit_queue.claim(0) == game.id
    run(app.node())
    assert audited == []
    app.clock.jump(seconds), run(app.node())
    assert audited == [game.id]


def test_a_game_that_could_not_be_checked_waits_and_is_no_failure(app, audited):
    game = app.played(**SHORT)
    app.store.call("XADD", keys.of_game(game.id).stream, "9999-0", "77", "from a newer release")
    with pytest.raises(UnknownFormat):
        run(app)
    assert (scrape(app)["war_audit_pending"], failures(app)) == (1, (0, 0))


def test_an_end_that_a_failover_has_lost_is_no_failure(app, audited, monkeypatch):
    game, read = app.played(**SHORT), app.services.games.read

    def from_the_new_primary(*arguments):
        cut_off_the_end_and_leave_no_mark(app, game), app.services.audit_queue.remove(game.id)
        return read(*arguments)

    monkeypatch.setattr(app.services.games, "read", from_the_new_primary)
    run(app)
    assert (audited, failures(app)) == ([game.id], (0, 0))


def test_a_failure_that_redis_could_not_note_is_counted_and_found_again(app, audited):
    delete_an_event(app, app.played(**SHORT))
    app.store.call("SET", keys.AUDIT_FAILURES(), "in the way")
    run(app)
    app.store.call("DEL", keys.AUDIT_FAILURES())
    assert failures(app) == (1, 0)
    app.clock.jump(CLAIM / 1000), run(app)
    assert failures(app) == (2, 1)


def test_a_full_redis_still_has_its_queued_games_audited(app, audited, redis_server):
    delete_an_event(app, app.played(**SHORT))
    app.services.background_audit.queue_ended_games()
    redis_server.client.config_set("maxmemory", 1)
    with pytest.raises(Unavailable):
        app.services.metadata.set("anything", "1")
    run(app)
    assert failures(app) == (1, 1)


def test_damage_after_the_first_audit_shows_when_the_game_is_to_be_archived(app, audited):
    game = app.played(**SHORT)
    run(app), delete_an_event(app, game)
    app.clock.jump(app.services.settings.archive_after)
    app.jobs.archive(), run(app)
    assert failures(app) == (1, 1)


def test_the_audit_rests_nine_times_as_long_as_it_works_also_within_a_long_game(app, monkeypatch):
    game = app.played(hands=["AS 2C", "3C KS"], rules={"reshuffle": False, "max_rounds": 1000})
    pages, rests = game.receipts[-1]["version"] // 1000, []
    monkeypatch.setattr(time, "sleep", rests.append)
    ticks = iter(range(1000))
    monkeypatch.setattr(time, "thread_time", lambda: next(ticks))
    run(app)
    assert rests.count(9) > pages >= 3
