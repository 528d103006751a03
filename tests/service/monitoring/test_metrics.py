"""The gauges say what is so, and a counter of failures is there before the first one."""

import logging
import math
import re

from events.redis import keys
from service import __version__
from service.monitoring import incidents
from service.monitoring.metrics import FOLDER_VARIABLE
from service.operations import backup_file
from tests.service.disputes.test_disputes import opened, rule
from tests.support.api import refusal
from tests.support.metrics import scrape
from tests.support.terminal import invoke

SHORT = {"rules": {"max_rounds": 3}}


def test_each_counter_of_failures_starts_at_0(app):
    node = app.node(webhook_hosts="127.0.0.1")
    node.services.webhooks.put("shop", "http://127.0.0.1/", ["game_ended"])
    found = scrape(app)
    assert found["war_build_info", __version__] == 1
    for series in (
        "war_audit_failures_total",
        ("war_store_failures_total", "memory_full"),
        ("war_server_errors_total", "internal_error"),
        ("war_actions_total", "store_full", "flip"),
        ("war_webhook_attempts_total", "parked", "shop"),
    ):
        assert found[series] == 0


def test_full_memory_is_a_fault_though_the_node_stays_ready(app, redis_server):
    redis_server.client.config_set("maxmemory", 1 << 30)
    found, used = scrape(app), redis_server.client.info("memory")["used_memory"]
    assert found["war_redis_memory_limit_bytes"] == 1 << 30
    assert abs((1 << 30) - used - found["war_redis_memory_free_bytes"]) < 1 << 20
    assert found["war_store_fault", "memory_full"] == 0

    redis_server.client.config_set("maxmemory", 1)
    assert scrape(app)["war_store_fault", "memory_full"] == 1
    assert refusal(app.call("POST", "/v1/games", {"seats": ["A", "B"]})) == (503, "store_full")
    found = scrape(app)
    assert found["war_store_fault", "memory_full"] == found["war_store_up"] == 1
    assert found["war_server_errors_total", "store_full"] == 1
    assert found["war_redis_memory_free_bytes"] == 0


def test_a_write_that_found_no_room_is_a_fault_for_a_while_in_every_worker(
    app, redis_server, tmp_path, monkeypatch
):
    other = app.node()
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    redis_server.client.config_set("maxmemory", 1)
    assert app.call("POST", "/v1/games", {"seats": ["A", "B"]}).status_code == 503
    redis_server.client.config_set("maxmemory", 0)
    assert [scrape(each)["war_store_fault", "memory_full"] for each in (app, other)] == [1, 1]
    monkeypatch.setattr(incidents, "RECENT_SECONDS", 0)
    assert [scrape(each)["war_store_fault", "memory_full"] for each in (app, other)] == [0, 0]


def test_running_games_and_how_late_the_clock_is(app):
    def gauges():
        return [scrape(node)[name] for name in ("war_games_running", "war_clock_lag_seconds")]

    node = app.node(partitions=3)
    assert gauges() == [0, 0]
    node.played(**SHORT), node.create(), node.create(), node.create(turn_seconds=10).deal()
    assert gauges() == [3, 0]
    node.clock.advance(14)
    assert gauges() == [3, 4]
    node.jobs.run_clock()
    assert gauges() == [3, 0]


def test_open_disputes_and_the_oldest_ones_age(app):
    def gauges():
        app.project()
        return [scrape(app)[f"war_disputes_{name}"] for name in ("open", "oldest_age_seconds")]

    assert gauges() == [0, 0]
    game = app.played(**SHORT)
    first = opened(game, game.seats[0])
    app.clock.jump(100), opened(game, game.seats[1]), app.clock.jump(20)
    assert gauges() == [2, 120]
    rule(app, app.token("support"), first, "stands")
    assert gauges() == [1, 20]


def test_only_a_whole_backup_counts_as_the_newest(redis_server, app, tmp_path, monkeypatch):
    def back_up():
        there = ("--redis-url", redis_server.url, "--data-dir", tmp_path)
        return invoke("backup", tmp_path / "games.backup", *there).exit_code

    def cut_off(*arguments):
        raise BrokenPipeError

    with monkeypatch.context() as patch:
        patch.setattr(backup_file, "write", cut_off)
        assert (back_up(), scrape(app)["war_backup_age_seconds"]) == (1, math.inf)
    assert back_up() == 0
    app.clock.jump(3600)
    assert 3500 < scrape(app)["war_backup_age_seconds"] <= 3600


def test_gauges_that_cannot_be_read_are_named_and_the_others_stay(app):
    app.store.call("SET", keys.DEADLINES(0), "in the way")
    found = scrape(app)
    assert found["war_gauges_unread", "wrong_type", "games"] == 1
    assert ("war_games_running" in found, "war_disputes_open" in found) == (False, True)


def test_a_job_that_fails_is_counted_each_time_and_logged_once_as_an_error(app, caplog):
    def job():
        raise KeyError

    app.jobs._repeat(job, 0, iter([True, True, False]).__next__)
    assert scrape(app)["war_job_failures_total", job.__qualname__] == 2
    assert [record.levelno for record in caplog.records] == [logging.ERROR]


def test_a_scrape_asks_redis_no_more_as_games_are_added(app, monkeypatch):
    def received():
        app.project(), scrape(app)
        replies, send = [], app.store.send
        with monkeypatch.context() as patch:
            patch.setattr(app.store, "send", lambda *c: replies.append(send(*c)) or replies[-1])
            scrape(app)
        return len(replies), len(re.findall(",", str(replies)))

    def add_games(count):
        for _ in range(count):
            game = app.played(**SHORT)
            app.create(), opened(game, game.seats[0])
        app.services.background_audit.queue_ended_games()

    add_games(2)
    few = received()
    add_games(20)
    assert received() == few
