"""Cursors, groups and retention, on fakeredis and on a real server."""

import time

import pytest

from events.redis import keys
from events.schema import ids
from tests.support.api import ok, public, refusal

GROUP = "/v1/feed/groups/analytics"
SHORT = {"rules": {"max_rounds": 2, "war_cards": 0}}
WEEK = 7 * 24 * 3600


@pytest.fixture
def app(any_app):
    any_app.reader = any_app.token("feed")
    return any_app


def pull(app, consumer="one", **body):
    return app.post(f"{GROUP}/pull", {"consumer": consumer, **body}, app.reader)["deliveries"]


def ack(app, deliveries):
    return app.post(f"{GROUP}/ack", {"ids": [d["id"] for d in deliveries]}, app.reader)


def put(app, **body):
    return ok(app.call("PUT", GROUP, body, app.reader))


def test_one_cursor_covers_partitions_that_are_added_later(app):
    games = [app.played(**SHORT)]
    events, cursor = app.feed(app.reader, limit=3)
    wider = app.node(partitions=4)
    games += [wider.played(**SHORT) for _ in range(12)]
    later, cursor = app.feed(app.reader, cursor, limit=7)
    assert len({ids.partition_of(game.id) for game in games}) > 1
    for game in games:
        assert [e for e in events + later if e["game"] == game.id] == public(game.events())
    assert app.feed(app.reader, cursor) == ([], cursor)


def test_a_type_filter_moves_the_cursor_past_what_it_leaves_out(app):
    games = [app.played(**SHORT) for _ in range(3)]
    events, cursor = app.feed(app.reader, type="GAME_ENDED,cards_dealt", limit=1)
    assert [(e["game"], e["type"]) for e in events] == [
        (game.id, type) for game in games for type in ("cards_dealt", "game_ended")
    ]
    assert app.feed(app.reader, cursor)[0] == []


def test_consumers_compete_and_what_is_not_acknowledged_comes_again(app):
    total = len(app.played(**SHORT).events())
    assert put(app, ack_seconds=1)["lag"] == total
    first, second = pull(app, "one", limit=4), pull(app, "two")
    assert [d["event"]["version"] for d in first + second] == list(range(1, total + 1))
    assert ack(app, second) == {"acknowledged": total - 4}
    status = app.get(GROUP, app.reader)
    assert (status["lag"], status["pending"]) == (0, 4)
    time.sleep(1.05)
    again = pull(app, "two")
    assert [(d["id"], d["attempt"]) for d in again] == [(d["id"], 2) for d in first]


def test_putting_a_group_again_does_not_move_it(app):
    app.played(**SHORT)
    put(app)
    ack(app, pull(app))
    assert put(app, ack_seconds=5) == {
        "types": None,
        "max_attempts": None,
        "parked": 0,
        "name": "analytics",
        "ack_seconds": 5,
        "lag": 0,
        "pending": 0,
        "passed": False,
    }


def test_a_deleted_group_is_gone(app):
    put(app)
    assert app.call("DELETE", GROUP, token=app.reader).status_code == 204
    assert refusal(app.call("GET", GROUP, token=app.reader)) == (404, "group_not_found")
    assert app.services.groups.statuses() == []


def test_retention_drops_only_old_events_and_a_passed_cursor_is_told(app):
    passed = app.feed(app.reader)[1]
    app.played(**SHORT)
    caught_up = app.feed(app.reader)[1]
    app.clock.advance(WEEK + 1)
    recent = public(app.played(**SHORT).events())
    app.project(), app.jobs.trim_feed()
    assert app.feed(app.reader)[0] == app.feed(app.reader, caught_up)[0] == recent
    gone = app.call("GET", "/v1/feed", token=app.reader, params={"cursor": passed})
    assert refusal(gone) == (410, "cursor_expired")
    assert "war export" in gone.json()["detail"]


def test_a_trim_by_hand_is_not_silent_either(app):
    app.played(**SHORT)
    cursor = app.get("/v1/feed", app.reader, limit=2)["cursor"]
    app.store.call("XTRIM", keys.FEED(0), "MAXLEN", 0)
    assert (
        app.call("GET", "/v1/feed", token=app.reader, params={"cursor": cursor}).status_code == 410
    )


def test_retention_spares_what_a_group_has_not_acknowledged(app):
    app.played(**SHORT)
    put(app)
    deliveries = pull(app, limit=5)
    ack(app, deliveries[:2] + deliveries[3:])
    app.clock.advance(WEEK + 1)
    app.project(), app.jobs.trim_feed()
    assert app.feed(app.reader)[0][0]["version"] == 3


def test_a_group_holds_back_a_partition_that_is_newer_than_it(app):
    put(app)
    wider = app.node(partitions=3)
    total = sum(len(wider.played(**SHORT).events()) for _ in range(9))
    app.clock.advance(WEEK + 1)
    app.project(), app.jobs.trim_feed()
    assert len(pull(app, limit=1000)) == total


def test_the_cap_passes_a_group_which_is_told_until_it_is_moved(app):
    put(app)
    app.played(**SHORT)
    app.node(feed_cap=3).jobs.trim_feed()
    kept, cursor = app.feed(app.reader)
    assert len(kept) == 3
    for _ in range(2):
        gone = app.call("POST", f"{GROUP}/pull", {"consumer": "one"}, app.reader)
        assert refusal(gone) == (410, "group_expired")
    assert put(app)["passed"]
    assert not put(app, cursor=cursor)["passed"]
    game = app.create()
    assert [d["event"] for d in pull(app)] == public(game.events())


def test_retention_spares_what_the_projections_have_not_read(app):
    app.played(**SHORT), app.project()
    unread = public(app.played(**SHORT).events())
    app.clock.advance(WEEK + 1)
    app.jobs.trim_feed()
    assert app.feed(app.reader)[0] == unread


def test_a_group_that_starts_when_the_feed_is_full_has_room(app):
    capped = app.node(feed_cap=100)
    app.played(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False, "max_rounds": 50})
    capped.project(), capped.jobs.trim_feed()
    put(app)
    app.create(), capped.project(), capped.jobs.trim_feed()
    assert len(pull(app, limit=1000)) == 93


def test_a_setting_that_a_put_leaves_out_stays(app):
    assert put(app)["ack_seconds"] == 30
    put(app, ack_seconds=600)
    for body in ({"cursor": app.feed(app.reader)[1]}, {}, {"ack_seconds": None}):
        assert put(app, **body)["ack_seconds"] == 600
