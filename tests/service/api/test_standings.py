"""The projections: standings, statistics and finding games."""

import pytest

from events.redis import keys
from events.schema import timestamps
from projections.read_model import ReadModel
from tests.support.api import refusal
from tests.support.waiting import eventually

SHORT = {"rules": {"max_rounds": 6, "war": "any_match"}}
FIELDS = ("wins", "losses", "draws", "wars_won")


def tallies_from(games):
    """Worked out from the records alone, with none of the service's code."""
    totals = {}
    for events in (game.events() for game in games):
        end = events[-1]["data"]
        wars = {e["data"]["round"] for e in events if e["type"] == "war_declared"}
        won = [
            e["data"]["seat"]
            for e in events
            if e["type"] == "pile_collected" and e["data"]["round"] in wars
        ]
        for joined in (e["data"] for e in events if e["type"] == "player_joined"):
            tally, seat = (
                totals.setdefault(joined["player"], dict.fromkeys(FIELDS, 0)),
                joined["seat"],
            )
            tally[
                "wins" if seat == end["winner"] else "draws" if seat in end["drawn"] else "losses"
            ] += 1
            tally["wars_won"] += won.count(seat)
    return totals


def pages(app, route, field, token=None, **query):
    items, cursor = [], ""
    while cursor is not None:
        page = app.get(route, token, cursor=cursor, **query)
        items, cursor = items + page[field], page["next"]
    return items


def everything(app, token):
    stats = app.get("/v1/stats")
    return pages(app, "/v1/standings", "standings"), pages(app, "/v1/games", "games", token), stats


def play_matches(app, count=12):
    players = [app.register(name) for name in ("Ann", "Bob", "Cy", "Di")]
    return [
        app.match(*(players[(n + i) % 4] for i in range(2 + n % 3)), **SHORT) for n in range(count)
    ]


def test_standings_equal_what_the_streams_give(any_app):
    games = play_matches(any_app)
    any_app.project(), any_app.node().project()
    rows = pages(any_app, "/v1/standings", "standings", limit=3)
    assert {row["id"]: {field: row[field] for field in FIELDS} for row in rows} == tallies_from(
        games
    )
    assert rows == sorted(rows, key=lambda row: (-row["wins"], row["losses"]))
    assert any_app.get("/v1/standings", name=rows[1]["name"].upper())["standings"] == [rows[1]]
    assert any_app.get(f"/v1/players/{rows[0]['id']}").items() >= rows[0].items()


def test_statistics_equal_what_the_streams_give(app):
    ends = [app.played(**SHORT).events()[-1]["data"] for _ in range(10)]
    app.project()
    stats = app.get("/v1/stats")
    assert (stats["games_ended"], stats["rounds"]) == (10, sum(end["rounds"] for end in ends))
    assert [row["wins"] for row in stats["wins_by_seat"]] == [
        sum(e["winner"] == s for e in ends) for s in (0, 1)
    ]
    aces = [
        sum(c[0] == "A" for c in e["hands"][e["winner"]]) for e in ends if e["winner"] is not None
    ]
    assert [row["wins"] for row in stats["wins_by_aces"]] == [aces.count(n) for n in range(5)]


def test_preset_and_undealt_games_count_for_nothing_and_bots_games_count(app):
    ann, bob = app.register("Ann"), app.register("Bob")
    app.match(ann, bob, hands=["AS", "2C"])
    abandoned, against_bot = app.create(None, None), app.create(None, {"bot": True})
    for game in (abandoned, against_bot):
        game.act("join", ann["token"])
    against_bot.deal()
    for game in (abandoned, against_bot):
        game.act("resign", ann["token"])
    app.project()
    assert [
        (row["name"], row["games"], row["losses"]) for row in app.get("/v1/standings")["standings"]
    ] == [("Ann", 1, 1)]
    assert app.get("/v1/stats")["games_ended"] == 1


def test_a_projection_says_how_far_it_has_read(app):
    app.project()
    app.create()
    assert app.get("/v1/stats")["checkpoint"]["lag"] == 3
    app.project()
    assert app.get("/v1/stats")["checkpoint"] == {
        "cursor": app.feed(app.token("feed"))[1],
        "lag": 0,
    }


def test_a_projector_that_is_overtaken_commits_nothing(app, monkeypatch):
    app.project()
    app.played(**SHORT)
    commit = ReadModel.commit

    def overtaken(*arguments):
        monkeypatch.setattr(ReadModel, "commit", commit)
        app.node().project()
        return commit(*arguments)

    monkeypatch.setattr(ReadModel, "commit", overtaken)
    app.project()
    assert app.get("/v1/stats")["games_ended"] == 1


def test_a_projector_that_retention_passed_reads_the_games_themselves(app):
    app.played(**SHORT), app.project(), app.played(**SHORT)
    app.node(feed_cap=1).jobs.trim_feed()
    app.project()
    assert app.get("/v1/stats")["games_ended"] == 2


def test_who_finds_which_games(any_app):
    app, ann = any_app, any_app.register("Ann")
    made = []
    for listed in (True, False, False):
        app.clock.advance(60)
        made.append(app.create("Zoë", None, listed=listed))
    lobby, own, private = (game.id for game in made)
    made[1].act("join", ann["token"])
    app.project()
    support, middle = app.token("support"), timestamps.to_text(app.clock.now - 60_000)

    def found(token=None, **query):
        return [game["id"] for game in pages(app, "/v1/games", "games", token, limit=1, **query)]

    assert found() == found(app.token("feed")) == [lobby]
    assert found(ann["token"]) == [own, lobby]
    assert found(support) == found(support, name="ZOE\u0308") == [private, own, lobby]
    assert found(support, status="open") == [private, lobby]
    assert found(support, name="ann", status="ready") == [own]
    assert found(name="ann") == []
    assert found(support, **{"from": middle}) == [private, own]
    assert found(support, **{"from": middle, "to": middle}) == [own]
    assert refusal(app.call("GET", "/v1/games?cursor=nonsense")) == (422, "invalid_input")


def test_a_rebuild_equals_the_live_projections_after_the_feed_was_trimmed(any_app):
    app, support = any_app, any_app.token("support")
    play_matches(app), app.create("Ann", None), app.project()
    live = everything(app, support)
    app.node(feed_cap=1).jobs.trim_feed()
    app.store.call("HINCRBY", keys.COUNTERS("statistics", "live"), "games", 5)
    meanwhile = []
    app.services.rebuilder.run(lambda: meanwhile.append(app.get("/v1/stats")["games_ended"]))
    assert set(meanwhile) == {17}
    assert everything(app, support) == live


def test_games_that_end_during_a_rebuild_are_counted_once(app):
    running = [app.create(**SHORT) for _ in range(6)]
    extra = []
    app.project()

    def play_on():
        if running:
            running.pop().play(), extra.append(app.played(**SHORT)), app.project()

    app.services.rebuilder.run(play_on)
    app.project()
    assert app.get("/v1/stats")["games_ended"] == 12


def test_all_that_is_derived_can_be_deleted_and_rebuilt(app, redis_server):
    play_matches(app, 3), app.create(), app.project()
    client, support = redis_server.client, app.token("support")
    derived = [
        *client.keys("*views*"),
        *client.keys("*snapshot*"),
        keys.DEADLINES(0),
        keys.ENDED(0),
    ]
    live, deadlines = (
        everything(app, support),
        client.zrange(keys.DEADLINES(0), 0, -1, withscores=True),
    )
    client.delete(*derived)
    app.services.rebuilder.run()
    assert everything(app, support) == live
    assert client.zrange(keys.DEADLINES(0), 0, -1, withscores=True) == deadlines
    assert client.exists(*derived) == len(derived)


def test_a_rebuild_that_another_has_overtaken_does_not_switch(app):
    for _ in range(201):
        app.create()
    app.project()
    with pytest.raises(Exception, match="Run it again"):
        app.services.rebuilder.run(lambda: app.services.read_models.begin_shadow("game_index", 1))
    assert len(pages(app, "/v1/games", "games", app.token("support"))) == 201


def test_the_running_service_keeps_the_standings_current(service):
    ann, bob = service.register("Current Ann"), service.register("Current Bob")
    service.match(ann, bob, **SHORT)
    assert eventually(lambda: service.get(f"/v1/players/{ann['id']}")["games"]) == 1


def test_a_damaged_game_is_named_by_history_and_by_a_rebuild(app):
    sound, later = app.played(**SHORT), app.played(**SHORT)
    app.project()
    early = app.played(**SHORT)
    for game in (early, later):
        app.store.call("XADD", keys.of_game(game.id).stream, "9999-0", "1", "rubbish")
    page = app.get("/v1/history", app.token("feed"), limit=1000)
    assert sorted(page["damaged"]) == app.services.rebuilder.run() == sorted([early.id, later.id])
    assert sound.events()[-1]["hash"] in {event["hash"] for event in page["events"]}
