"""A reader, a group or a projection that stands in history which Redis has lost is told so."""

import pytest

from events.consumers import cursor as cursors
from projections.engine.follower import Follower
from tests.support.api import ok, refusal

SHORT = {"rules": {"max_rounds": 3}}
GROUP = "/v1/feed/groups/g"
YEAR = 365 * 24 * 3600


@pytest.fixture
def take_backup(app, redis_server):
    """Takes a backup. Returns a function that loses all that came after it."""

    def take():
        backup = app.save_backup()

        def go_back():
            redis_server.client.flushall()
            app.restore(backup)
            app.clock.jump(1)

        return go_back

    app.reader = app.token("feed")
    return take


def assert_lost(app, cursor):
    live = {"Accept": "text/event-stream", "Last-Event-ID": cursor}
    for response in (
        app.call("GET", "/v1/feed", token=app.reader, params={"cursor": cursor}),
        app.call("GET", "/v1/feed", token=app.reader, headers=live),
        app.call("PUT", GROUP, {"cursor": cursor}, app.reader),
    ):
        assert refusal(response) == (410, "cursor_expired")
        assert "a restore or a failover has lost" in response.json()["detail"]


@pytest.mark.parametrize("games_since", [0, 1, 3])
@pytest.mark.parametrize("clock_was_ahead", [False, True])
def test_a_cursor_past_the_backup_is_refused_and_an_earlier_one_reads_on(
    app, take_backup, games_since, clock_was_ahead
):
    if clock_was_ahead:
        app.clock.jump(YEAR), app.create(), app.clock.jump(-YEAR)
    app.create()
    oldest, kept = cursors.to_text(app.services.feed.start()), app.feed(app.reader)[1]
    go_back = take_backup()
    app.clock.jump(1), app.create()
    lost = app.feed(app.reader)[1]
    go_back()
    games = [app.create().id for _ in range(games_since)]

    assert_lost(app, lost)
    assert [event["game"] for event in app.feed(app.reader, kept)[0][::3]] == games
    assert app.feed(app.reader, oldest) == app.feed(app.reader)


@pytest.mark.parametrize("cap", [1, 3])
def test_a_lost_cursor_is_refused_even_where_retention_has_just_reached(app, take_backup, cap):
    go_back = take_backup()
    app.create()
    lost = app.feed(app.reader)[1]
    go_back()
    app.create()
    sound = app.feed(app.reader)[1]
    app.create() if cap == 3 else app.clock.advance(YEAR)
    app.project(), app.node(feed_cap=cap).jobs.trim_feed()
    assert cursors.number(app.services.feed.start()[0]) == 3

    assert_lost(app, lost)
    app.feed(app.reader, sound)


def test_a_cursor_into_a_partition_that_the_backup_lacks_is_refused(app, take_backup, seeded):
    go_back = take_backup()
    wider = app.node(partitions=2)
    while not wider.create().id.startswith("1-"):
        pass
    lost = cursors.to_text(("0-0", app.services.feed.end()[1]))
    go_back()
    assert_lost(app, lost)


def test_a_group_that_was_put_at_a_lost_cursor_is_told_until_it_is_moved(any_app):
    app, token = any_app, any_app.token("feed")
    app.create()
    ok(app.call("PUT", GROUP, token=token))
    app.services.groups.subscribe(0, "g", f"{app.clock.now + 5}-9", move=True)
    assert app.get(GROUP, token)["passed"]
    assert refusal(app.call("POST", f"{GROUP}/pull", {"consumer": "c"}, token)) == (
        410,
        "group_expired",
    )
    assert not ok(app.call("PUT", GROUP, {"cursor": app.feed(token)[1]}, token))["passed"]


def copy_of(client, pattern):
    return {key: client.dump(key) for key in client.scan_iter(pattern)}


def put_back(client, pattern, copy):
    client.delete(*client.scan_iter(pattern))
    for key, value in copy.items():
        client.restore(key, 0, value)


@pytest.mark.parametrize("read_ahead_of_its_cursor", [False, True])
def test_projections_on_another_primary_forget_a_result_that_was_lost(
    app, redis_server, read_ahead_of_its_cursor
):
    players = [app.register("Ann"), app.register("Bob")]
    app.match(*players, **SHORT)
    game = app.create(None, None, listed=True, **SHORT)
    for player in players:
        game.act("join", player["token"])
    app.project()
    before = [app.get(path) for path in ("/v1/standings", "/v1/stats", "/v1/games")]

    def play_and_list():
        game.play()
        yield from app.services.games.ids()

    replica = copy_of(redis_server.client, "war:{0}:*")
    if read_ahead_of_its_cursor:
        # As when the game ends during a rebuild, and the failover comes before the feed is read.
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(Follower, "follow", lambda *arguments: None)
            app.services.projections.rebuild(play_and_list())
    else:
        game.play(), app.project()
    assert app.get("/v1/stats")["games_ended"] == 2

    put_back(redis_server.client, "war:{0}:*", replica)
    app.project()
    assert [app.get(path) for path in ("/v1/standings", "/v1/stats", "/v1/games")] == before
    game.play(), app.project()
    assert app.get("/v1/stats")["games_ended"] == 2
