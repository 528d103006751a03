"""Readers who wait on the feed cost nothing for events that they do not want, and miss none."""

from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import pytest

from events.consumers import cursor as cursors
from events.redis import keys
from service.live import hub
from tests.support.api import messages, ok, refusal
from tests.support.waiting import eventually

GROUP = "/v1/feed/groups/warehouse"
READERS, WRITES = 8, 20


@pytest.fixture
def pool(app):
    with ThreadPoolExecutor(READERS) as threads:
        yield threads
        app.services.hub.close()


def watchers(app):
    return sum(watch.watchers for watch in list(app.services.hub._watches.values()))


def caught_up(app):
    return tuple(app.services.hub._announced.values()) == app.services.feed.end()


@pytest.mark.parametrize("kind", ["poll", "stream", "pull"])
def test_events_of_other_types_cause_no_read(app, pool, monkeypatch, kind):
    token, game, reads = app.token("feed"), app.create(), []
    game.deal()
    ok(app.call("PUT", GROUP, {"types": ["game_ended"]}, token))

    def poll():
        return app.get("/v1/feed", token, type="game_ended", wait=30)["events"]

    def stream():
        headers = {"Accept": "text/event-stream", "Authorization": f"Bearer {token}"}
        with app.http.stream("GET", "/v1/feed?type=game_ended", headers=headers) as live:
            return list(islice(messages(live.iter_lines()), 1))

    def pull():
        return app.post(f"{GROUP}/pull", {"consumer": "a", "wait": 30}, token)["deliveries"]

    def counting(read):
        return lambda *arguments: reads.append(arguments) or read(*arguments)

    monkeypatch.setattr("service.live.waiting._LOOK_AGAIN_SECONDS", 30)
    monkeypatch.setattr(app.services.feed, "read", counting(app.services.feed.read))
    monkeypatch.setattr(app.services.groups, "pull", counting(app.services.groups.pull))
    reader = {"poll": poll, "stream": stream, "pull": pull}[kind]
    waiting = [pool.submit(reader) for _ in range(READERS)]
    eventually(lambda: watchers(app) == READERS and caught_up(app))
    reads.clear()
    for _ in range(WRITES):
        app.create()
        eventually(lambda: caught_up(app))
    assert len(reads) <= 2 * READERS

    game.act("resign", game.seats[0])
    wanted = 1 if kind == "pull" else READERS
    eventually(lambda: sum(len(each.result()) for each in waiting if each.done()) == wanted)


def test_a_poll_is_moved_past_other_events_without_a_search_for_them(app, pool, monkeypatch):
    token, feed = app.token("feed"), app.services.feed
    waiting = pool.submit(app.get, "/v1/feed", token, type="cards_dealt", wait=30)
    eventually(lambda: watchers(app) and caught_up(app))
    game = app.create()
    eventually(lambda: caught_up(app))
    before, read, asked = feed.end(), feed.read, []
    monkeypatch.setattr(feed, "read", lambda at, *rest: asked.append(at) or read(at, *rest))
    assert game.deal()["events"] == waiting.result(10)["events"]
    assert asked[-1] == before


def test_a_poll_finds_a_partition_that_is_added_while_it_waits(app, pool, monkeypatch):
    monkeypatch.setattr("service.live.waiting._LOOK_AGAIN_SECONDS", 0.05)
    waiting = pool.submit(app.get, "/v1/feed", app.token("feed"), type="cards_dealt", wait=30)
    eventually(lambda: watchers(app) and caught_up(app))
    wider = app.node(partitions=2)
    game = eventually(lambda: (made := wider.create()).id.startswith("1-") and made)
    assert game.deal()["events"] == waiting.result(10)["events"]


@pytest.mark.parametrize("play_goes_on", [True, False])
def test_a_poll_is_not_moved_past_lost_history(app, redis_server, pool, monkeypatch, play_goes_on):
    monkeypatch.setattr(hub, "_BLOCK_MILLISECONDS", 30_000 if play_goes_on else 50)
    app.create()
    kept = redis_server.client.dump(keys.FEED(0))
    app.clock.jump(1), app.create()
    cursor = cursors.to_text(app.services.feed.end())
    path = f"/v1/feed?type=game_ended&wait=30&cursor={cursor}"
    waiting = pool.submit(app.call, "GET", path, token=app.token("feed"))
    eventually(lambda: watchers(app) and caught_up(app))
    redis_server.client.restore(keys.FEED(0), 0, kept, replace=True)
    if play_goes_on:
        app.clock.jump(1), app.create("Ann", "Bob", "Cy", "Di")
    assert refusal(waiting.result(10)) == (410, "cursor_expired")
