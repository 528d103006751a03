"""Idempotency-Key."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from events.errors import Unavailable
from events.redis import keys
from tests.support.api import Game, refusal

KEY = "0f8fad5b-d9cb-469f-a165-70867728950e"
TWO = {"seats": ["Ann", None]}
ENDLESS = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False}}


def test_a_repeated_creation_gets_the_same_game_and_tokens(any_app):
    first = any_app.post("/v1/games", TWO, key=KEY)
    Game(any_app, first).act("join", name="Bob")
    elsewhere = any_app.node(partitions=16, secret="rotated since, and long enough too")
    again = elsewhere.post("/v1/games/", TWO, key=f'"{KEY}"')
    assert (again["game"], again["tokens"]) == (first["game"], first["tokens"])
    assert list(any_app.services.games.ids()) == [first["game"]["id"]]


def test_a_repeated_action_gets_the_first_reply_and_writes_nothing(any_app):
    game = any_app.create("Ann", None)
    joined = game.act("join", key=KEY, name="Bob")
    game.deal()
    flipped = game.flip(1, key="1", expected_version=4)
    version = game.play()["game"]["version"]
    for node in (any_app, any_app.node()):
        game.api = node
        assert game.act("join", key=KEY, name="Bob") == joined
        assert game.flip(1, key="1", expected_version=4) == flipped
    assert game.view()["version"] == version


def test_a_repeated_registration_gets_the_same_player(any_app):
    first = any_app.post("/v1/players", {"name": "Ann"}, key=KEY)
    assert any_app.post("/v1/players", {"name": "Ann"}, key=KEY) == first
    other = any_app.call("POST", "/v1/players", {"name": "Bob"}, key=KEY)
    assert refusal(other) == (422, "idempotency_key_reused")


def test_a_key_with_another_body_is_refused(app):
    game = Game(app, app.post("/v1/games", {"seats": ["Ann", "Bob"]}, key=KEY))
    assert refusal(app.call("POST", "/v1/games", TWO, key=KEY)) == (422, "idempotency_key_reused")
    game.play(key="k", rounds=1)
    assert refusal(game.send("play", game.host, "k", rounds=2)) == (422, "idempotency_key_reused")


def test_a_key_belongs_to_one_token(app):
    game = app.create()
    game.deal()
    assert [game.flip(seat, key="k")["events"][0]["data"]["seat"] for seat in (0, 1)] == [0, 1]


def test_a_refusal_does_not_use_up_its_key(app):
    game = app.create()
    assert game.send("flip", game.seats[0], "k").status_code == 409
    game.deal()
    assert game.flip(0, key="k")["game"]["version"] == 5


def test_with_no_token_a_key_must_be_long(app):
    assert refusal(app.call("POST", "/v1/games", TWO, key="x" * 15)) == (422, "invalid_input")


def test_records_last_a_day(app, redis_server):
    app.post("/v1/games", TWO, key=KEY)
    records = [*redis_server.client.keys("*request:*"), *redis_server.client.keys("*creates")]
    assert [round(redis_server.client.ttl(key) / 3600) for key in records] == [24, 24]


def test_a_long_action_that_was_cut_off_is_finished_by_its_repeat(app, monkeypatch):
    game, streams = app.create(**ENDLESS), app.services.games
    append, allowed = streams.append, iter([True, True])

    def fail_at_the_third_batch(*arguments):
        if not next(allowed, False):
            raise Unavailable("Redis is not available.")
        return append(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(streams, "append", fail_at_the_third_batch)
        assert game.send("play", game.host, "k", rounds=800).status_code == 503
    cut = game.view()
    assert 1 < cut["round"] < 800
    assert [seat["table"] for seat in cut["seats"]] == [[], []]

    game.api = app.node()
    reply = game.play(key="k", rounds=800)
    assert (reply["game"]["round"], reply["events"][0]["type"]) == (801, "cards_dealt")
    assert game.play(key="k", rounds=800) == reply


@pytest.mark.parametrize("action", [{"type": "deal"}, {"type": "play", "rounds": 900}])
def test_twins_that_arrive_at_once_get_one_reply(service, action):
    game = service.create(**ENDLESS)
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: game.act(token=game.host, key="k", **action), range(6)))
    assert all(reply == replies[0] for reply in replies)
    assert game.view() == replies[0]["game"]


def test_no_token_and_no_key_is_stored(app, redis_server):
    game = Game(app, app.post("/v1/games", TWO, key=KEY))
    game.act("join", key=KEY, name="Bob")
    player = app.post("/v1/players", {"name": "Ann"}, key=KEY)
    secrets = [game.host, *game.seats, player["token"], app.token("admin"), KEY]
    redis_server.client.config_set("rdbcompression", "no")
    dump = b"".join(key + redis_server.client.dump(key) for key in redis_server.client.scan_iter())
    assert keys.of_game(game.id).people.encode() in dump
    assert b"Bob" in dump
    assert not [secret for secret in secrets if secret[-24:].encode() in dump]
