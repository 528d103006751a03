import pytest

from service.api.http.compression import SMALLEST

GZIP = {"Accept-Encoding": "gzip"}


@pytest.mark.parametrize(
    ("asked", "compressed"),
    [
        ("gzip, deflate, br", True),
        ("GZIP;q=0.5", True),
        ("*", True),
        ("", False),
        ("br", False),
        ("gzip;q=0, *", False),
        ("identity, gzip;q=0.1", False),
    ],
)
def test_a_large_reply_is_compressed_for_a_client_that_asks(app, asked, compressed):
    game, token = app.played(rules={"max_rounds": 15}), app.token("feed")
    app.call("PUT", "/v1/feed/groups/one", token=token)
    replies = [
        app.call(*request, token, headers={"Accept-Encoding": asked})
        for request in [
            ("GET", "/v1/feed", None),
            ("GET", f"{game.path}/record", None),
            ("POST", "/v1/feed/groups/one/pull", {"consumer": "a", "limit": 1000}),
        ]
    ]
    for reply in replies:
        assert reply.headers.get("Content-Encoding") == ("gzip" if compressed else None)
        assert "Accept-Encoding" in reply.headers["Vary"]
        assert int(reply.headers["Content-Length"]) == reply.num_bytes_downloaded
        assert (reply.num_bytes_downloaded < len(reply.content) / 2) == compressed
        assert reply.text.count('"hash"') >= game.receipts[-1]["version"]


def test_a_reply_that_holds_a_token_is_never_compressed(app):
    body = {"seats": ["Ann", "Bob"], "tags": {f"t{n}": "名" * 128 for n in range(10)}}
    created = app.call("POST", "/v1/games", body, app.token("admin"), headers=GZIP)
    assert len(created.content) > SMALLEST
    assert "Content-Encoding" not in created.headers
    shown = app.call("GET", created.headers["Location"], headers=GZIP)
    assert shown.headers["Content-Encoding"] == "gzip"
    assert "Content-Encoding" not in app.call("GET", "/v1/stats", headers=GZIP).headers


def test_a_stream_still_streams(service):
    game = service.create(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False})
    game.play(rounds=30)
    headers = GZIP | {"Accept": "text/event-stream"}
    with service.http.stream("GET", f"{game.path}/events", headers=headers) as stream:
        assert "Content-Encoding" not in stream.headers
        assert any(line == "event: receipt" for line in stream.iter_lines())
    game.act("resign", game.seats[0])
