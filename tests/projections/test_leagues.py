"""Finding an app's games, and its leagues' tables."""

import pytest

from tests.service.api.test_standings import pages
from tests.support.api import refusal


@pytest.fixture
def token(any_app):
    return any_app.token("app")


def booked(app, token, *players, **fields):
    return app.create(*({"player": player["id"]} for player in players), token=token, **fields)


def beats(app, token, winner, loser, **tags):
    game = booked(app, token, winner, loser, tags=tags)
    for player in (winner, loser):
        game.act("join", player["token"])
    game.deal()
    game.flip(0)
    game.act("resign", loser["token"])
    return game


def table(app, **query):
    app.project()
    rows = pages(app, "/v1/standings", "standings", limit=2, **query)
    assert [row["rank"] or 99 for row in rows] == sorted(row["rank"] or 99 for row in rows)
    return sorted((row["name"], row["rank"], row["wins"], row["losses"]) for row in rows)


def test_equals_share_a_rank_on_every_page(any_app, token):
    app = any_app
    a, b, c, d, idle = (app.register(f"Player {name}") for name in "ABCDE")
    for winner, loser in [(a, b), (a, c), (b, d), (c, d)]:
        beats(app, token, winner, loser)
    ranked = [
        ("Player A", 1, 2, 0),
        ("Player B", 2, 1, 1),
        ("Player C", 2, 1, 1),
        ("Player D", 4, 0, 2),
    ]
    assert table(app) == ranked
    assert table(app, search="pla") == [*ranked, ("Player E", None, 0, 0)]
    assert table(app, name="player c") == table(app, search="c play") == [ranked[2]]
    assert [app.get(f"/v1/players/{p['id']}")["rank"] for p in (a, c, d, idle)] == [1, 2, 4, None]


def test_a_league_counts_only_its_own_games_that_stand(any_app, token):
    app, (ann, bob, cy) = any_app, map(any_app.register, ["Ann", "Bob", "Cy"])
    first = beats(app, token, ann, bob, league="spring")
    for league in ("spring 2", "Spring", "spring|"):
        beats(app, token, cy, ann, league=league)
    beats(app, token, bob, ann, order="spring")
    spring = [("Ann", 1, 1, 0), ("Bob", 2, 0, 1)]
    assert table(app, league="spring") == spring
    assert table(app, league="Spring") == [("Ann", 2, 0, 1), ("Cy", 1, 1, 0)]
    assert table(app, league="winter") == table(app, league="spring", search="cy") == []
    assert app.get(f"/v1/players/{ann['id']}", league="spring")["rank"] == 1
    forged = app.call(
        "POST", "/v1/games", {"seats": [None, None], "tags": {"league": "spring"}}, bob["token"]
    )
    assert refusal(forged) == (403, "forbidden")

    for outcome, rows in [("void", []), ("stands", spring)]:
        first.rule(outcome, app.token("support"), seat=1)
        assert table(app, league="spring") == rows
        app.services.rebuilder.run()
        assert table(app, league="spring") == rows


def test_games_are_found_by_tag_and_player_among_what_the_caller_may_find(any_app, token):
    app, (ann, bob, cy) = any_app, map(any_app.register, ["Ann", "Bob", "Cy"])
    names = {}
    for name, players, tags, listed in [
        ("open", (ann, bob), {"order": "A:1,2", "league": "x"}, True),
        ("private", (ann, bob), {"order": "B", "league": "x"}, False),
        ("others", (bob, cy), {"league": "x"}, False),
    ]:
        app.clock.advance(1)
        names[booked(app, token, *players, tags=tags, listed=listed).id] = name
    app.project()

    def found(caller, **query):
        page = app.get("/v1/games", caller, **query)
        assert page["next"] is None
        return [names[game["id"]] for game in page["games"]]

    assert found(token, tag="league:x") == ["others", "private", "open"]
    assert found(token, tag="order:A:1,2") == found(None, tag="league:x") == ["open"]
    assert found(token, tag=["league:x", "order:B"]) == ["private"]
    assert found(token, tag="league:X") == found(None, player=cy["id"]) == []
    assert found(token, player=ann["id"].upper(), tag="league:x") == ["private", "open"]
    assert found(ann["token"], player=ann["id"]) == ["private", "open"]
    assert found(ann["token"], player=bob["id"]) == ["private", "open"]
    assert found(cy["token"], player=bob["id"], tag="league:x") == ["others", "open"]
    assert found(None, player=bob["id"]) == ["open"]
    assert refusal(app.call("GET", "/v1/games?tag=league")) == (422, "invalid_input")
