import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from events.redis import keys
from events.schema import timestamps
from events.schema.cards import DECK
from tests.support.api import refusal
from tests.support.cup import Cup
from tests.support.table import any_hands, any_rules


@pytest.mark.usefixtures("seeded")
@settings(max_examples=25)
@given(seats=st.integers(2, 8), rules=any_rules, data=st.data())
@pytest.mark.slow
def test_a_replay_equals_what_the_live_game_showed(app, seats, rules, data):
    admin, chance = app.token("admin"), random.Random(seats)
    game = app.create(*"ABCDEFGH"[:seats], rules=rules, hands=data.draw(any_hands(seats)))
    game.deal()
    live = [game.get(token=admin)]
    while len(live) < 25 and (waiting := live[-1]["game"]["waiting"]):
        game.act("resign" if chance.random() < 0.04 else "flip", game.seats[chance.choice(waiting)])
        live.append(game.get(token=admin))
    for shown in live:
        assert game.get(token=admin, version=shown["game"]["version"]) == shown


def test_the_game_after_a_round_and_at_a_time(any_app):
    game = any_app.create(hands=["KC 2C 9C", "3D 4D 5D"], rules={"reshuffle": False})
    views, times = [game.deal()["game"]], [any_app.clock.now]
    for _ in range(3):
        any_app.clock.advance(10)
        views.append(game.play(rounds=1)["game"])
        times.append(any_app.clock.now)
    for number, (view, time) in enumerate(zip(views, times, strict=True)):
        assert game.view(round=number) == view
        assert game.view(at=timestamps.to_text(time)) == view
        assert game.view(at=timestamps.to_text(time + 9999)) == view


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("?version=0", (404, "version_not_found")),
        ("?version=4", (404, "version_not_found")),
        ("?round=0", (404, "round_not_found")),
        ("/rounds/1", (404, "round_not_found")),
        ("?at=2001-01-01T00:00:00Z", (404, "time_not_found")),
        ("?at=2030-01-01T00:00:00", (422, "invalid_input")),
        ("?version=1&round=1", (422, "invalid_input")),
        ("?version=1&version=2", (422, "invalid_input")),
        ("?verison=1", (422, "invalid_input")),
        ("/record?x", (422, "invalid_input")),
        ("/events?limit=1001", (422, "invalid_input")),
        ("x", (404, "game_not_found")),
    ],
)
def test_a_moment_that_is_not_there(app, query, expected):
    assert refusal(app.call("GET", app.create().path + query)) == expected


def test_events_come_in_pages_each_with_its_receipt(any_app):
    game, events, after = any_app.played(rules={"max_rounds": 20}), [], 0
    while after is not None:
        page = game.get("/events", after=after, limit=7)
        events, after = events + page["events"], page["next"]
        assert (page["receipt"]["version"], page["receipt"]["hash"]) == (
            len(events),
            events[-1]["hash"],
        )
    assert events == game.events()
    assert game.get("/events", after=len(events))["events"] == []


@pytest.mark.parametrize("snapshot", [None, b"rubbish", "an old one"])
def test_the_stream_alone_is_enough(app, redis_server, snapshot):
    game = app.create()
    key = keys.of_game(game.id).snapshot
    old = redis_server.client.get(key)
    shown = game.play(rounds=3)["game"]
    redis_server.client.delete(key)
    if snapshot:
        redis_server.client.set(key, old if isinstance(snapshot, str) else snapshot)
    game.api = app.node()
    assert game.view() == shown
    assert game.play(rounds=1)["events"][0]["version"] == shown["version"] + 1


@pytest.mark.usefixtures("seeded")
def test_no_route_shows_a_hidden_card_or_the_seed_of_a_running_game(app):
    admin, player = app.token("admin"), app.register("Ann")
    game = app.create("Bob", None, listed=True)
    game.act("join", player["token"])
    replies = [game.send("play", game.host, "k", rounds=8)]
    while "cards_placed" not in replies[-1].text:
        replies.append(game.send("play", game.host, rounds=1))
    replies += [game.send("flip", game.seats[0]), game.send("flip", game.seats[0])]
    replies.append(game.send("play", game.host, "k", rounds=8))
    app.project()
    secret_events = game.events(admin)
    seed = secret_events[0]["hidden"]["seed"]
    flipped = {e["data"]["card"] for e in secret_events if e["type"] == "card_flipped"}

    tokens = [
        None,
        game.host,
        game.seats[0],
        player["token"],
        app.token("support"),
        app.token("feed"),
    ]
    app.call("PUT", "/v1/feed/groups/g", token=admin)
    dispute = app.post(f"{game.path}/disputes", {"claim": "x"}, game.seats[0])["dispute"]
    parts = {"game": game.id, "player": player["id"], "name": "g", "type": "cards_dealt"}
    parts |= {"tile": "entries/000.p/1", "tournament": Cup(app, admin, [], app.manage).id}
    app.log_results()
    paths, walked = app.get("/openapi.json")["paths"], set()
    for path, methods in paths.items():
        for number in range(game.view()["round"] + 1) if "number" in path else [0]:
            url = path.format(number=number, id=dispute["id"], **parts)
            for token in [*tokens, admin] if "feed" in path or "history" in path else tokens:
                for method in methods.keys() & {"get", "post"}:
                    body = {"consumer": "c", "limit": 1000} if "pull" in path else {}
                    replies.append(app.call(method, url, body if method == "post" else None, token))
                    walked |= {path} if replies[-1].is_success else set()
    for token in tokens:
        replies += [
            app.call("GET", f"{game.path}?version={e['version']}", token=token)
            for e in secret_events
        ]
    with app.http.stream(
        "GET", f"{game.path}/events", headers={"Accept": "text/event-stream"}
    ) as live:
        streamed = next(text for text in live.iter_text() if "receipt" in text)

    # Only an admin, who may see the cards, has webhooks.
    only_refused = {p.rpartition("/")[2] for p in paths.keys() - walked if "webhooks" not in p}
    assert only_refused == {"actions", "rematch", "players", "ack", "ruling", "proof", "{tile}"}
    text = streamed + "".join(reply.text for reply in replies)
    assert seed not in text
    assert '"hidden":' not in text
    assert set(re.findall(r"\b(?:10|[2-9JQKA])[CDHS]\b", text)) == flipped < set(DECK)


def test_an_admin_sees_the_cards_of_a_running_game_and_everyone_does_afterwards(app):
    game = app.create(hands=["5C 2C AC", "5D 3C 4C"], rules={"war_cards": 1})
    game.deal(), game.flip(0), game.flip(1)
    version = game.view()["version"]
    assert game.view()["seats"][0]["table"] == ["5C", None]
    secret = game.view(app.token("admin"))
    assert (secret["seats"][0]["table"], secret["seats"][0]["hand"]) == (["5C", "2C"], ["AC"])
    game.play()
    assert game.view(version=version) == secret
