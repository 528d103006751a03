"""Groups for real consumers: types, parking, and what is left out of a PUT."""

import time

import pytest

from events.consumers import pending
from events.redis import keys
from tests.support.api import ok, public, refusal
from tests.support.app import App
from tests.support.waiting import eventually

GROUP, SHORT = "/v1/feed/groups/payouts", {"rules": {"max_rounds": 2}}


class Consumer:
    def __init__(self, app, **settings):
        self.app, self.token = app, app.token("feed")
        self.put(**settings)

    def put(self, **settings):
        return ok(self.app.call("PUT", GROUP, settings, self.token))

    def get(self, route="", **query):
        return self.app.get(GROUP + route, self.token, **query)

    def pull(self, limit=1000, consumer="a"):
        body = {"consumer": consumer, "limit": limit}
        return self.app.post(f"{GROUP}/pull", body, self.token)["deliveries"]

    def ack(self, deliveries):
        ids = [delivery["id"] for delivery in deliveries]
        return self.app.post(f"{GROUP}/ack", {"ids": ids}, self.token)["acknowledged"]

    def ack_all(self):
        self.ack(deliveries := self.pull())
        return deliveries

    def let_time_run_out(self):
        """Redis times what is pending by its own clock."""
        time.sleep(1.05)
        self.app.clock.advance(1.05)


def test_a_group_gets_only_its_types_and_holds_back_nothing_else(store, tmp_path):
    app = App(store, tmp_path, partitions=2)
    consumer = Consumer(app, types=["game_ended", "GAME_CREATED"])
    games = [app.played(rules={"max_rounds": 400 if n < 2 else 2}) for n in range(4)]
    wanted = [
        event
        for game in games
        for event in public(game.events())
        if event["type"].startswith("game_")
    ]
    got = consumer.pull(3) + consumer.pull(1) + consumer.pull()
    assert sorted(d["event"]["hash"] for d in got) == sorted(event["hash"] for event in wanted)
    assert {d["attempt"] for d in got} == {1}
    assert [consumer.get()[field] for field in ("lag", "pending")] == [0, 8]
    assert consumer.ack(got) == 8
    assert consumer.pull() == []


def test_a_pull_first_acknowledges_what_it_is_given_and_a_bad_id_leaves_all_as_it_was(any_app):
    consumer = Consumer(any_app)
    any_app.played(**SHORT)
    first, second = (each["id"] for each in consumer.pull(2))

    def pull(*ids):
        body = {"consumer": "a", "limit": 1, "ack": ids}
        return any_app.call("POST", f"{GROUP}/pull", body, consumer.token)

    assert refusal(pull(first, "no id")) == (422, "invalid_input")
    assert consumer.get()["pending"] == 2
    (third,) = ok(pull(first, second))["deliveries"]
    assert consumer.get()["pending"] == consumer.ack([third]) == 1


def test_a_pull_acknowledges_in_every_partition_and_discards_what_was_parked(store, tmp_path):
    app = App(store, tmp_path, partitions=3)
    consumer = Consumer(app, ack_seconds=1, max_attempts=1)
    for _ in range(10):
        app.played(**SHORT)
    ids = [each["id"] for each in consumer.pull()]
    consumer.let_time_run_out()
    assert len(consumer.get("/parked", limit=1000)["deliveries"]) == len(ids)
    for _ in range(20):
        app.played(**SHORT)
    ids += [each["id"] for each in consumer.pull(100)]
    # The first partition fills this pull, and the others are not pulled from.
    app.post(f"{GROUP}/pull", {"consumer": "a", "limit": 1, "ack": ids}, consumer.token)
    assert [consumer.get()[field] for field in ("pending", "parked")] == [1, 0]


def test_what_is_left_out_stays_and_null_lifts_a_limit(any_app):
    settings = {"ack_seconds": 600, "types": ["game_ended"], "max_attempts": 3}
    consumer = Consumer(any_app, **settings)
    any_app.played(**SHORT)
    assert consumer.put(cursor="now").items() >= (settings | {"lag": 0}).items()
    assert consumer.put(max_attempts=None).items() >= (settings | {"max_attempts": None}).items()
    assert consumer.put(types=None, ack_seconds=None, cursor=None)["types"] is None
    assert any_app.get("/v1/feed/groups", consumer.token) == {"groups": [consumer.get()]}
    consumer.put(max_attempts=2)
    any_app.call("DELETE", GROUP, token=consumer.token)
    assert consumer.put()["max_attempts"] is None


@pytest.mark.parametrize(
    "settings", [{"types": ["nothing"]}, {"max_attempts": 0}, {"cursor": "then"}]
)
def test_a_bad_setting_is_refused(app, settings):
    assert refusal(app.call("PUT", GROUP, settings, app.token("feed"))) == (422, "invalid_input")


@pytest.mark.parametrize("ids", [["0:1-1,0:1-2"], [""], [1], "0:1-1", ["0:1-1\n"]])
def test_bad_ids_are_refused(app, ids):
    reply = app.call("POST", f"{GROUP}/ack", {"ids": ids}, Consumer(app).token)
    assert refusal(reply) == (422, "invalid_input")


def test_a_poison_event_is_parked_outlives_retention_and_comes_again(app, redis_server):
    consumer = Consumer(app, ack_seconds=1, max_attempts=2, types=["game_ended"])
    poison = [app.played(**SHORT).id for _ in range(3)]
    for attempt in (1, 2):
        assert [(d["event"]["game"], d["attempt"]) for d in consumer.pull()] == [
            (id, attempt) for id in poison
        ]
        consumer.let_time_run_out()
    first = consumer.get("/parked", limit=2)
    parked = first["deliveries"] + consumer.get("/parked", cursor=first["next"])["deliveries"]
    assert [(d["event"]["game"], d["attempt"]) for d in parked] == [(id, 2) for id in poison]
    newer = app.played(**SHORT)
    assert [d["event"]["game"] for d in consumer.ack_all()] == [newer.id]

    app.project()
    app.clock.advance(60)
    app.services.retention.trim(app.clock.now, 1, 1, app.services.feed.end())
    backup = app.save_backup()
    redis_server.client.flushall()
    app.restore(backup)
    assert consumer.get("/parked") == {"deliveries": parked, "next": None}
    assert consumer.pull() == []

    assert consumer.ack(parked[:1]) == 1
    consumer.put(max_attempts=1)
    assert app.post(f"{GROUP}/parked/retry", token=consumer.token) == {"retried": 2}
    again = consumer.pull()
    assert sorted((d["id"], d["attempt"]) for d in again) == sorted(
        (d["id"], 1) for d in parked[1:]
    )
    assert consumer.pull() == []
    assert consumer.ack(again[:1]) == 1
    app.clock.advance(2)
    assert consumer.pull() == []
    assert [consumer.get()[field] for field in ("pending", "parked")] == [0, 1]
    app.call("DELETE", GROUP, token=consumer.token)
    assert list(pending.every_queue(app.store)) == []


def test_what_comes_again_comes_after_what_is_new_and_neither_starves(app):
    consumer = Consumer(app, ack_seconds=1)
    app.played(rules={"max_rounds": 5})
    unacknowledged = consumer.pull(5)
    consumer.let_time_run_out()
    mixed = consumer.pull(4)
    assert [d["attempt"] for d in mixed] == [1, 1, 2, 2]
    again = mixed[2:] + consumer.pull()[-3:]
    assert again == [delivery | {"attempt": 2} for delivery in unacknowledged]


def test_in_pulls_of_one_they_take_turns(app):
    consumer = Consumer(app, ack_seconds=1)
    app.played(**SHORT)
    consumer.pull(1)
    consumer.let_time_run_out()
    pulled = [delivery for _ in range(3) for delivery in consumer.pull(1)]
    assert [(d["event"]["version"], d["attempt"]) for d in pulled] == [(2, 1), (1, 2), (3, 1)]


def test_parking_works_when_memory_is_full_and_has_a_limit(app, redis_server, monkeypatch):
    monkeypatch.setattr("events.consumers.groups.MOST_PARKED", 1)
    consumer = Consumer(app, ack_seconds=1, max_attempts=1, types=["game_ended"])
    app.played(**SHORT), app.played(**SHORT)
    consumer.pull()
    consumer.let_time_run_out()
    redis_server.client.config_set("maxmemory", 1)
    assert [d["attempt"] for d in consumer.pull(1)] == [2]
    assert consumer.get()["parked"] == 1


def test_an_idle_consumer_is_removed_unless_it_holds_something(app, redis_server):
    consumer = Consumer(app, ack_seconds=1)
    app.played(**SHORT)
    consumer.ack(consumer.pull(1, "done"))
    consumer.pull(1, "holding")

    def names():
        app.services.groups.remove_idle_consumers()
        return [
            each["name"] for each in redis_server.client.xinfo_consumers(keys.FEED(0), "payouts")
        ]

    eventually(lambda: names() == [b"holding"])
    assert consumer.get()["pending"] == 1
