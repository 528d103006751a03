"""`cursor=now` in each form of the feed, and what a CloudEvent says of its schema."""

from itertools import islice

import pytest

from tests.support.api import messages, public, refusal
from tests.support.app import App

CLOUDEVENTS = "application/cloudevents-batch+json"


@pytest.mark.parametrize("form", ["application/json", "application/x-ndjson", CLOUDEVENTS])
def test_now_starts_at_the_end_of_every_partition(store, tmp_path, form):
    app = App(store, tmp_path, partitions=3)
    token = app.token("feed")

    def now():
        reply = app.call("GET", "/v1/feed?cursor=+Now", token=token, headers={"Accept": form})
        assert (reply.status_code, reply.text.count("game")) == (200, 0)
        return reply.headers["Feed-Cursor"]

    of_an_empty_feed, old = now(), [app.create() for _ in range(6)]
    cursor, new = now(), app.create()
    assert app.feed(token, cursor)[0] == public(new.events())
    assert len(app.feed(token, of_an_empty_feed)[0]) == 3 * len([*old, new])


def test_a_stream_from_now_goes_on_from_its_last_id_when_it_reconnects(service):
    headers = {"Accept": "text/event-stream", "Authorization": f"Bearer {service.token('feed')}"}
    service.create()
    path = "/v1/feed?cursor=now&type=game_created"
    with service.http.stream("GET", path, headers=headers) as stream:
        games = [service.create()]
        (first,) = islice(messages(stream.iter_lines()), 1)
    games.append(service.create())
    headers["Last-Event-ID"] = first["id"]
    with service.http.stream("GET", path, headers=headers) as stream:
        (second,) = islice(messages(stream.iter_lines()), 1)
    assert games[0].id in first["data"]
    assert games[1].id in second["data"]


def test_a_cloud_event_names_its_schema_by_an_absolute_url(app):
    app.create()
    headers = {"Accept": CLOUDEVENTS, "Host": "war.test:8080"}
    batch = app.call("GET", "/v1/feed?limit=2", token=app.token("feed"), headers=headers).json()
    assert [event["dataschema"] for event in batch] == [
        "http://war.test:8080/v1/schemas/game_created",
        "http://war.test:8080/v1/schemas/player_joined",
    ]


def test_a_page_of_history_may_be_ten_times_the_usual(app):
    token = app.token("feed")
    game = app.played(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False, "max_rounds": 400})
    assert len(app.get("/v1/history", token)["events"]) == 1000
    assert app.get("/v1/history", token, limit=10_000)["events"] == public(game.events())
    assert refusal(app.call("GET", "/v1/history?limit=10001", token=token))[0] == 422
