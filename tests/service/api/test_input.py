import json
import socket

import pytest

from events.schema import timestamps
from tests.support.api import ok, refusal

BODY = json.dumps({"seats": ["Zoë", "李"], "rules": {"war_cards": 1}}, indent=2, ensure_ascii=False)


def create(app, content, **headers):
    return app.http.post("/v1/games", content=content, headers=headers)


@pytest.mark.parametrize(
    "content",
    [
        BODY.encode("utf-8-sig"),
        BODY.replace("\n", "\r\n").encode("utf-16"),
        BODY.encode("utf-16-be"),
        BODY.replace("1", "1.0").encode(),
        BODY.replace("Zoë", " Zoe\u0308 ").encode(),
        BODY.replace('"李"', '{"name": "李", "bot": false}').encode(),
        BODY.replace('"rules"', '"hands": null, "turn_seconds": null, "rules"').encode(),
    ],
)
def test_a_body_as_people_send_it(app, content):
    game = ok(create(app, content, **{"Content-Type": "application/x-www-form-urlencoded"}))["game"]
    assert ([seat["name"] for seat in game["seats"]], game["rules"]["war_cards"]) == (
        ["Zoë", "李"],
        1,
    )


def test_a_body_in_the_charset_that_it_states(app):
    content = '{"seats": ["Zoë", null]}'.encode("latin-1")
    stated = create(app, content, **{"Content-Type": "application/json; charset=ISO-8859-1"})
    assert ok(stated)["game"]["seats"][0]["name"] == "Zoë"
    assert "UTF-8" in create(app, content).json()["detail"]


def test_cards_words_and_paths_as_people_type_them(app):
    game = app.create(hands=[["10h", "TS", "a♠\ufe0f"], "2♥, 3d  kc"], rules={"ace": "LOW"})
    reply = app.post(f"{game.path}/actions/", {"type": " PLAY "}, game.host)
    assert reply["events"][0]["hidden"]["hands"] == [["10H", "10S", "AS"], ["2H", "3D", "KC"]]


@pytest.mark.parametrize(
    "text",
    ["2026-12-25T09:30:00.120Z", "2026-12-25t09:30:00.120z", "2026-12-25T10:30:00.120 01:00",
     "2026-12-25 04:30:00.1209999-0500", "2026-12-25 15:00:00,12+05:30"],
)  # fmt: skip
def test_a_time_with_any_offset(text):
    assert timestamps.to_text(timestamps.from_text(text)) == "2026-12-25T09:30:00.120Z"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"seats=Ann", "line 1, column 1"),
        (b'{"seats": ["Ann", ', "cut short"),
        (b'{"seats": [], "seats": []}', "twice"),
        (b'{"turn_seconds": NaN}', "NaN"),
        (b"[" * 17 + b"]" * 17, "16 levels"),
        (b"[" * 60_000, "16 levels"),
        (b"1" * 60_000, "too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_json(app, content, cause):
    response = create(app, content)
    assert refusal(response) == (400, "invalid_json")
    assert cause in response.json()["detail"]


@pytest.mark.parametrize(
    ("fields", "pointer", "cause"),
    [
        ({"seats": ["Ann"]}, "/seats", "2 to 8"),
        ({"seats": ["Ann"] * 9}, "/seats", "2 to 8"),
        ({"seats": ["Ann", " "]}, "/seats/1", "1 to 40"),
        ({"seats": ["Ann", "\u200b"]}, "/seats/1", "1 to 40"),
        ({"seats": ["Ann", "x" * 41]}, "/seats/1", "1 to 40"),
        ({"seats": ["Ann", "a\x1b[2J"]}, "/seats/1", "control"),
        ({"seats": ["Ann", "a\u202eb"]}, "/seats/1", "control"),
        ({"seats": ["Ann", "\ud800"]}, "/seats/1", "half of a character"),
        ({"seats": ["Ann", 7]}, "/seats/1", "A seat is"),
        ({"seats": ["Ann", {"bot": True, "name": "B"}]}, "/seats/1", "one of"),
        ({"seed": "00"}, "/seed", "Unknown"),
        ({"a/\ud800": 1}, "/a~1?", "Unknown"),
        ({"listed": "yes"}, "/listed", "true or false"),
        ({"turn_seconds": True}, "/turn_seconds", "whole number"),
        ({"rules": {"war_cards": 6}}, "/rules/war_cards", "5"),
        ({"rules": {"war": "all"}}, "/rules/war", "any_match"),
        ({"hands": ["AS 2C", "as"]}, "/hands", "AS is there twice"),
        ({"hands": ["AS", ""]}, "/hands", "at least one"),
        ({"hands": ["AS", "2C", "3C"]}, "/hands", "each of the 2 seats"),
        ({"hands": ["AS", ["2C", "1X"]]}, "/hands/1/1", "'1X' is not a card"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_written(app, fields, pointer, cause):
    response = create(app, json.dumps({"seats": ["Ann", "Bob"], **fields}))
    assert refusal(response) == (422, "invalid_input")
    assert [(e["pointer"], cause in e["detail"]) for e in response.json()["errors"]] == [
        (pointer, True)
    ]
    assert not list(app.services.games.ids())


@pytest.mark.parametrize(
    "body",
    [[], {}, {"type": "shuffle"}, {"type": "flip", "seat": 1}, {"type": "play", "rounds": 0},
     {"type": "join", "name": "A", "entropy": "short"},
     {"type": "join", "name": "A", "entropy": "x" * 16 + "\n"},
     {"type": "join", "name": "A", "entropy": "x" * 16, "commitment": "0" * 64}],
)  # fmt: skip
def test_a_bad_action(app, body):
    game = app.create("Ann", None)
    assert refusal(app.call("POST", f"{game.path}/actions", body)) == (422, "invalid_input")


def test_names_in_any_script_are_kept(app):
    names = ["👩\u200d👩\u200d👧", "می\u200cخواهم", "😀" * 40, "<b>=1+1</b>"]
    assert [seat["name"] for seat in app.create(*names).view()["seats"]] == names


@pytest.mark.parametrize("name", ["ANN", "ａｎｎ", "A\u200bnn", "Ann\ufe0f", "Ann\u3164", " ann "])
def test_a_players_name_is_taken_in_every_form(app, name):
    app.register("Ann")
    assert refusal(app.call("POST", "/v1/players", {"name": name})) == (409, "name_taken")


def test_unknown_routes_and_methods_are_problems_too(app):
    assert refusal(app.call("GET", "/v2/games")) == (404, "route_not_found")
    response = app.call("DELETE", "/v1/games")
    assert refusal(response) == (405, "method_not_allowed")
    assert "POST" in response.headers["Allow"]


def test_the_size_of_a_body_is_limited_however_it_is_sent(service):
    largest = BODY.encode().ljust(64 * 1024)
    assert (
        create(service, largest).status_code == create(service, iter([largest])).status_code == 201
    )
    assert refusal(create(service, largest + b" ")) == (413, "body_too_large")
    assert refusal(create(service, iter([largest, b" "]))) == (413, "body_too_large")


def test_a_malformed_request_gets_a_problem_and_is_not_quoted_in_the_log(service):
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\nBearer war_admin_secret\r\n\r\n")
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert b"application/problem+json" in head
    assert json.loads(body)["code"] == "bad_request"
    assert "war_admin_secret" not in service.log.read_text()


@pytest.mark.parametrize(
    ("method", "framing", "sent"),
    [
        ("PUT", "Content-Length: 20", ""),
        ("PUT", "Content-Length: 20", '{"ack_seconds": 5}'),
        ("PUT", "Transfer-Encoding: chunked", '12\r\n{"ack_seconds": 5}\r\n'),
        ("DELETE", "Content-Length: 20", "{"),
    ],
)
def test_no_route_acts_on_a_body_that_was_cut_off(service, method, framing, sent):
    group, token = "/v1/feed/groups/cut-off", service.token("feed")
    service.call("PUT", group, {"ack_seconds": 600}, token)
    head = f"{method} {group} HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {token}\r\n{framing}"
    with socket.create_connection(("127.0.0.1", service.port)) as client:
        client.sendall(f"{head}\r\n\r\n{sent}".encode())
        client.shutdown(socket.SHUT_WR)
        assert client.recv(100).startswith(b"HTTP/1.1 400")
    assert service.get(group, token)["ack_seconds"] == 600
    service.call("DELETE", group, token=token)


def test_a_proxys_own_login_is_no_token(app):
    game, basic = app.create(), {"Authorization": "Basic dXNlcjpwYXNz"}
    assert app.call("GET", game.path, headers=basic).status_code == 200
    assert refusal(app.call("GET", "/v1/feed", headers=basic)) == (401, "token_required")
    bare = app.call("GET", game.path, headers={"Authorization": game.host})
    assert refusal(bare) == (401, "unknown_token")
