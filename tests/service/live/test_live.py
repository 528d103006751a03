"""Server-sent events, long polls and the feed's forms, through gunicorn."""

import json
import resource
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice

import pytest
from cloudevents.core.bindings.http import HTTPMessage, from_structured_event

from events.consumers import cursor as cursors
from service.audit.receipts import Receipt
from tests.support.api import messages, public, refusal
from tests.support.process import Service
from tests.support.waiting import eventually

SSE = {"Accept": "text/event-stream"}


@pytest.fixture(scope="module")
def reader(service):
    return service.token("feed")


def asking_to_watch(game):
    return f"GET {game.path}/events HTTP/1.1\r\nHost: x\r\nAccept: {SSE['Accept']}\r\n\r\n".encode()


def feed_end(service):
    return service.get("/v1/history", service.token("feed"), limit=1)["cursor"]


def test_a_viewer_who_reconnects_misses_nothing_and_sees_nothing_twice(service):
    game, seen, receipts = service.create(rules={"max_rounds": 30}), [], []
    with ThreadPoolExecutor(1) as pool:
        pool.submit(lambda: [game.send("play", game.host, rounds=1) for _ in range(30)])
        while True:
            headers = {**SSE, "Last-Event-ID": seen[-1]["id"]} if seen else SSE
            with service.http.stream("GET", f"{game.path}/events", headers=headers) as live:
                if live.status_code == 204:
                    break
                for message in islice(messages(live.iter_lines()), 9):
                    (receipts if message.get("event") == "receipt" else seen).append(message)
    events = game.events()
    assert public(json.loads(message["data"]) for message in seen) == public(events)
    assert [int(message["id"]) for message in seen] == [event["version"] for event in events]
    for receipt in (Receipt(**json.loads(message["data"])) for message in receipts):
        assert receipt.is_genuine()
        assert receipt.hash == events[receipt.version - 1]["hash"]


def test_the_stream_of_an_ended_game_closes_after_its_last_receipt(service):
    game = service.played(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False, "max_rounds": 600})
    *_, ended, receipt = messages(
        service.call("GET", f"{game.path}/events", headers=SSE).text.split("\n")
    )
    assert json.loads(ended["data"])["type"] == "game_ended"
    assert json.loads(receipt["data"]) == game.receipts[-1]


def test_one_worker_holds_2000_viewers_and_still_answers(tmp_path):
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    with Service(tmp_path, workers=1, log_level="warning") as service, ExitStack() as stack:
        games, viewers = [service.create() for _ in range(20)], []
        for game in games * 100:
            viewer = stack.enter_context(socket.create_connection(("127.0.0.1", service.port), 60))
            viewer.sendall(asking_to_watch(game))
            viewers.append(stack.enter_context(viewer.makefile("rb")))
        assert {viewer.readline() for viewer in viewers} == {b"HTTP/1.1 200 OK\r\n"}
        assert all(any(b"receipt" in line for line in viewer) for viewer in viewers)
        for game in games:
            game.deal()
        assert all(any(b"cards_dealt" in line for line in viewer) for viewer in viewers)


def test_a_viewer_who_stops_reading_is_dropped(service):
    def is_served():
        connections = (each for worker in service.workers() for each in worker.net_connections())
        return stalled.getsockname() in [connection.raddr for connection in connections]

    # Its events are more than the socket's buffers hold.
    game = service.played(hands=["2C 4C", "5D 3D"], rules={"reshuffle": False})
    with socket.socket() as stalled:
        stalled.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        stalled.connect(("127.0.0.1", service.port))
        stalled.sendall(asking_to_watch(game))
        eventually(is_served)
        eventually(lambda: not is_served(), 60)
        assert b"game_ended" not in stalled.makefile("rb").read()
    assert '"level": "error"' not in service.log.read_text()


def test_a_long_poll_is_answered_by_the_next_event(service, reader):
    cursor = feed_end(service)
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(
            service.get, "/v1/feed", reader, cursor=cursor, wait=30, type="cards_dealt"
        )
        game = service.create()
        time.sleep(0.3)
        assert not waiting.done()
        dealt = game.deal()["events"]
        assert waiting.result()["events"] == dealt


def test_the_feed_in_each_form(service, reader):
    cursor = feed_end(service)
    events = public(service.played(rules={"max_rounds": 3}).events())

    def read(accept):
        return service.call(
            "GET", f"/v1/feed?cursor={cursor}", token=reader, headers={"Accept": accept}
        )

    lines, batch = read("application/x-ndjson"), read("application/cloudevents-batch+json")
    assert [json.loads(line) for line in lines.text.splitlines()] == events
    assert (
        lines.headers["Feed-Cursor"] == batch.headers["Feed-Cursor"] == read("*/*").json()["cursor"]
    )
    structured = {"content-type": "application/cloudevents+json"}
    parsed = [
        from_structured_event(HTTPMessage(structured, json.dumps(e).encode())) for e in batch.json()
    ]
    assert [(e.get_id(), e.get_type(), e.get_data()) for e in parsed] == [
        (e["hash"], f"war.{e['type']}", e["data"]) for e in events
    ]
    assert sorted(parsed, key=lambda event: event.get_extension("sequence")) == parsed


def test_the_feed_as_server_sent_events_resumes_after_any_message(service, reader):
    cursor, seen = feed_end(service), []
    games = [service.played(rules={"max_rounds": 2}).events() for _ in range(4)]
    while len(seen) < sum(map(len, games)):
        headers = {**SSE, "Authorization": f"Bearer {reader}", "Last-Event-ID": cursor}
        with service.http.stream("GET", "/v1/feed", headers=headers) as live:
            for message in islice(
                messages(live.iter_lines()), min(5, sum(map(len, games)) - len(seen))
            ):
                cursor = message["id"]
                seen.append(json.loads(message["data"]))
    for events in games:
        assert [event for event in seen if event["game"] == events[0]["game"]] == public(events)
    assert cursors.from_text(cursor) == cursors.from_text(feed_end(service))


def test_the_feed_takes_a_feed_or_admin_token(app):
    assert refusal(app.call("GET", "/v1/feed")) == (401, "token_required")
    for token in (app.token("support"), app.create().host, app.register("Ann")["token"]):
        assert refusal(app.call("GET", "/v1/feed", token=token)) == (403, "forbidden")


def test_a_filtered_stream_can_reconnect_after_retention_has_passed_other_events(app):
    headers = {**SSE, "Authorization": f"Bearer {app.token('feed')}"}
    with app.http.stream("GET", "/v1/feed?type=game_ended", headers=headers) as live:
        texts = live.iter_text()
        text = next(texts)
        app.create()
        text += next(texts)
    assert "data:" not in text
    app.clock.advance(8 * 24 * 3600), app.project(), app.jobs.trim_feed()
    assert cursors.number(app.services.feed.start()[0]) == 3
    ended = app.played()
    headers["Last-Event-ID"] = text.split("id: ")[-1].strip()
    with app.http.stream("GET", "/v1/feed?type=game_ended", headers=headers) as live:
        assert json.loads(next(messages(live.iter_lines()))["data"])["game"] == ended.id


@pytest.mark.parametrize(
    ("accept", "media_type"),
    [
        ("text/event-stream; charset=utf-8", "text/event-stream"),
        ("application/json;q=0.5, Text/Event-Stream;charset=UTF-8;q=0.9", "text/event-stream"),
        ("application/x-ndjson; charset=utf-8", "application/x-ndjson"),
        ("text/event-stream; charset=utf-8; q=0, */*;q=0.1", "application/json"),
    ],
)
def test_a_parameter_in_accept_does_not_change_the_form(app, accept, media_type):
    headers = {"Accept": accept, "Authorization": f"Bearer {app.token('feed')}"}
    with app.http.stream("GET", "/v1/feed", headers=headers) as response:
        assert response.headers["Content-Type"] == media_type
