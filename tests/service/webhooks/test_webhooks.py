"""Webhooks, sent to a receiver on loopback."""

import itertools
from contextlib import suppress

import pytest

from events.consumers import subscription
from events.consumers.feed import Partition
from events.consumers.journal_source import JournalSource
from events.consumers.pending import PendingDeliveries
from events.errors import Unavailable
from events.redis import keys
from events.schema import timestamps
from service.webhooks import dispatcher, sender
from service.webhooks.hosts import AllowedHosts
from tests.service.disputes.test_disputes import opened
from tests.support.api import public, refusal
from tests.support.app import OPERATOR, App
from tests.support.damage import going_back
from tests.support.process import Service
from tests.support.receiver import Receiver
from tests.support.waiting import eventually

HOOK, SHORT = "/v1/webhooks/shop", {"rules": {"max_rounds": 2}}
HOSTS = {"webhook_hosts": "127.0.0.1"}


def with_admin(app):
    app.admin = app.token("admin")
    return app


@pytest.fixture
def app(real_store, tmp_path):
    return with_admin(App(real_store, tmp_path, partitions=2, **HOSTS))


def deliver(app, after_seconds=0):
    if after_seconds:
        app.clock.advance(after_seconds)
    for thread in app.services.dispatcher.run():
        thread.join()


def status(app, *fields):
    shown = app.get(HOOK, app.admin)
    return tuple(shown[field] for field in fields)


def test_it_sends_the_wanted_events_from_now_on_with_their_game(store, tmp_path, receiver):
    app = with_admin(App(store, tmp_path, **HOSTS))
    app.played(**SHORT)
    made = receiver.subscribe(app, app.admin, types=["game_ended", "dispute_ruled"])
    assert made.status_code == 201
    ann = app.post("/v1/players", {"name": "Ann", "external_id": "u1"}, app.admin)
    game = app.create(
        {"player": ann["id"]}, "Bob", tags={"order": "A-17"}, token=app.admin, **SHORT
    )
    game.act("join", ann["token"])
    game.play()
    deliver(app), deliver(app, 60)

    (ended,), last = receiver.received, public(game.events())[-1]
    assert (ended["id"], ended["type"], ended["timestamp"]) == (
        last["hash"],
        "game_ended",
        last["time"],
    )
    assert ended["data"]["event"] == last
    app.project()
    assert ended["data"]["game"] == app.get("/v1/games", app.admin, tag="order:A-17")["games"][0]
    assert [seat["external_id"] for seat in ended["data"]["game"]["seats"]] == ["u1", None]

    dispute = app.post(f"{game.path}/disputes", {"claim": "A secret claim"}, ann["token"])[
        "dispute"
    ]
    ruling = {"outcome": "void", "reason": "A secret reason"}
    app.post(f"/v1/disputes/{dispute['id']}/ruling", ruling, app.admin)
    deliver(app)
    _, ruled = receiver.received
    assert ruled["data"]["event"] == app.get("/v1/journal", app.admin)["entries"][-1]
    assert ruled["data"]["game"]["voided"]
    assert "secret" not in repr(
        [ruled, app.get(HOOK, app.admin), app.get("/v1/webhooks", app.admin)]
    )
    assert status(app, "state", "lag", "pending", "parked") == ("active", 0, 0, 0)


def test_a_retry_has_no_stale_voided_and_no_erased_name(app, receiver):
    receiver.subscribe(app, app.admin)
    receiver.answer, game = 500, app.played("Quixote", "Bob", **SHORT)
    deliver(app)
    game.rule("void", app.admin, seat=1)
    app.services.eraser.erase_name("Quixote", OPERATOR)
    list(app.services.archiver.run(0))
    deliver(app, 10)
    first, second = (message["data"]["game"] for message in receiver.received)
    assert (first["voided"], first["seats"][0]["name"]) == (False, "Quixote")
    assert (second["voided"], second["seats"][0]["name"]) == (True, None)


def test_it_retries_for_a_day_parks_and_can_be_sent_again(app, receiver):
    receiver.subscribe(app, app.admin)
    receiver.answer = (302, {"Location": receiver.url})
    app.played(**SHORT)
    started, times = app.clock.now, []
    while status(app, "parked") == (0,):
        deliver(app)
        times.append((app.clock.now - started) / 1000)
        for pending in app.get(f"{HOOK}/pending", app.admin)["deliveries"]:
            assert pending["error"] == "The receiver answered 302. Redirects are not followed."
            deliver(app)
            app.clock.now = timestamps.from_text(pending["due_at"])
    assert len(receiver.received) == len(times) == len(dispatcher.PAUSES) + 1
    assert times[1] < 10 < 24 * 3600 < times[-1]

    app.project()
    app.services.retention.trim(app.clock.now, 0, 1, app.services.feed.end())
    deliver(app, 7 * 24 * 3600)
    (parked,) = app.get(f"{HOOK}/parked", app.admin)["deliveries"]
    assert (parked["attempt"], parked["event"]["type"]) == (len(times), "game_ended")
    metrics = app.call("GET", "/metrics").text
    assert 'war_webhook_parked{webhook="shop"} 1.0' in metrics
    assert 'war_webhook_attempts_total{outcome="parked",webhook="shop"} 1.0' in metrics

    receiver.answer = 200
    for _ in range(2):
        assert app.post(f"{HOOK}/parked/retry", token=app.admin, key="once") == {"retried": 1}
    deliver(app)
    assert len({message["id"] for message in receiver.received}) == 1
    assert (len(receiver.received), *status(app, "pending", "parked")) == (len(times) + 1, 0, 0)


def test_retry_after_is_honoured_unless_an_admin_asks(app, receiver):
    receiver.subscribe(app, app.admin)
    receiver.answer = (429, {"Retry-After": "600"})
    app.played(**SHORT)
    for seconds, attempts in [(0, 1), (599, 1), (2, 2), (1, 2)]:
        deliver(app, seconds)
        assert len(receiver.received) == attempts
    assert app.post(f"{HOOK}/pending/retry", token=app.admin, key="once") == {"retried": 1}
    deliver(app)
    assert len(receiver.received) == 3
    # A repeat writes nothing, so the pause that the receiver has asked for since then stands.
    assert app.post(f"{HOOK}/pending/retry", token=app.admin, key="once") == {"retried": 1}
    assert app.get(HOOK, app.admin)["paused_until"]


def test_410_disables_it_until_it_is_put_again_and_nothing_is_lost(app, receiver):
    secret = receiver.subscribe(app, app.admin).json()["secret"]
    receiver.answer = 410
    for _ in range(2):
        app.played(**SHORT)
        deliver(app, 60)
    assert (len(receiver.received), *status(app, "state", "pending")) == (1, "disabled", 2)
    receiver.answer, again = 200, receiver.subscribe(app, app.admin)
    assert (again.status_code, again.json()["secret"]) == (200, secret)
    deliver(app, 60)
    assert (len(receiver.received), *status(app, "state", "pending")) == (3, "active", 0)


def test_a_receiver_that_hangs_holds_up_no_other_and_keeps_its_claims(app, receiver):
    with Receiver() as slow:
        slow.subscribe(app, app.admin, "a-slow-one")
        slow.answer = slow.hang
        receiver.subscribe(app, app.admin)
        for _ in range(dispatcher.AT_ONCE + 3):
            app.played(**SHORT)
        threads = app.services.dispatcher.run()
        eventually(lambda: len(receiver.received) == dispatcher.AT_ONCE + 3)
        eventually(lambda: len(slow.received) == dispatcher.AT_ONCE)

        for _ in range(3):
            app.clock.advance(3)
            app.services.dispatcher.renew_claims()
        assert app.post("/v1/webhooks/a-slow-one/pending/retry", token=app.admin) == {"retried": 0}
        slow.answer = 200
        deliver(app.node(**HOSTS))
        assert len({message["id"] for message in slow.received}) == len(slow.received) == 11
    for thread in threads:
        thread.join()


def test_an_answer_that_comes_a_byte_at_a_time_is_cut_off(app, receiver, monkeypatch):
    def drip(handler):
        for byte in itertools.chain(b"HTTP/1.1 200 OK\r\nX: ", b"x" * 600):
            if receiver.released.wait(0.1):
                return
            handler.wfile.write(bytes([byte]))

    monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 1)
    receiver.subscribe(app, app.admin)
    receiver.answer = drip
    app.played(**SHORT)
    deliver(app)
    (pending,) = app.get(f"{HOOK}/pending", app.admin)["deliveries"]
    assert pending["error"] == "There was no answer in 1 seconds."


def test_a_full_queue_leaves_events_in_the_feed_and_a_loss_is_said(app, receiver, monkeypatch):
    monkeypatch.setattr(subscription, "MOST_WAITING", 1)
    receiver.subscribe(app, app.admin)
    receiver.answer = 503
    games = {app.played(**SHORT).id for _ in range(5)}
    deliver(app)
    assert status(app, "pending")[0] <= 2 < status(app, "lag")[0]
    receiver.answer = 200
    for _ in range(6):
        deliver(app, 60)
    assert {message["data"]["game"]["id"] for message in receiver.received} == games
    assert status(app, "missed_at") == (None,)

    app.played(**SHORT)
    app.services.retention.trim(app.clock.now, 0, 1, app.services.feed.end())
    deliver(app), deliver(app)
    assert status(app, "missed_at", "lag") == (timestamps.to_text(app.clock.now), 0)
    assert 'war_webhook_needs_care{webhook="shop"} 1.0' in app.call("GET", "/metrics").text


def test_a_restore_keeps_what_waits_and_drops_what_the_backup_lacks(app, receiver, redis_server):
    receiver.subscribe(app, app.admin, types=["game_ended", "dispute_opened"])
    receiver.answer, kept = 503, app.played(**SHORT)
    app.post(f"{kept.path}/disputes", {"claim": "No."}, kept.seats[0])
    deliver(app)
    backup = app.services.begin_backup()
    later = app.played(**SHORT)
    app.post(f"{later.path}/disputes", {"claim": "No."}, later.seats[0])
    deliver(app)
    file = app.save_backup(backup)
    redis_server.client.flushall()
    app.restore(file)

    receiver.answer, receiver.received = 200, []
    app.post(f"{kept.path}/disputes", {"claim": "No."}, kept.seats[1])
    deliver(app.node(**HOSTS))
    assert sorted((m["type"], m["data"]["game"]["id"]) for m in receiver.received) == [
        ("dispute_opened", kept.id),
        ("dispute_opened", kept.id),
        ("game_ended", kept.id),
    ]


def test_one_that_was_made_during_a_backup_starts_at_the_backups_end(app, receiver, redis_server):
    before = [app.played(**SHORT) for _ in range(6)]
    backup = app.services.begin_backup()
    for _ in range(6):
        app.played(**SHORT), app.token("feed")
    receiver.subscribe(app, app.admin, types=["game_ended", "dispute_opened"])
    file = app.save_backup(backup)
    redis_server.client.flushall()
    app.clock.advance(1)
    app.restore(file)

    app.post(f"{before[0].path}/disputes", {"claim": "No."}, before[0].seats[0])
    after = app.played(**SHORT)
    deliver(app)
    assert sorted((m["type"], m["data"]["game"]["id"]) for m in receiver.received) == [
        ("dispute_opened", before[0].id),
        ("game_ended", after.id),
    ]
    assert status(app, "missed_at") == (None,)


def test_a_partition_that_is_away_holds_up_no_other(app, receiver, seeded, monkeypatch):
    receiver.subscribe(app, app.admin)
    games, send = sorted(app.played(**SHORT).id for _ in range(8)), app.store.send

    def refuse_one(key, *commands):
        if keys.tag_of(key) == "0":
            raise Unavailable("It is away.")
        return send(key, *commands)

    def received():
        return sorted(message["data"]["game"]["id"] for message in receiver.received)

    with monkeypatch.context() as patch:
        patch.setattr(app.store, "send", refuse_one)
        deliver(app)
    assert [] != received() == [id for id in games if id.startswith("1-")] != games
    deliver(app)
    assert received() == games


def test_it_delivers_when_memory_is_full_and_reads_nothing_when_idle(app, receiver, redis_server):
    receiver.subscribe(app, app.admin)
    deliver(app), app.played(**SHORT)
    redis_server.client.config_set("maxmemory", 1)
    deliver(app)
    assert len(receiver.received) == 1
    redis_server.client.config_resetstat()
    app.services.dispatcher.run()
    assert "cmdstat_xinfo|groups" not in redis_server.client.info("commandstats")


def test_with_no_room_to_park_it_goes_on_trying(real_store, tmp_path, receiver, monkeypatch):
    app = with_admin(App(real_store, tmp_path, partitions=1, **HOSTS))
    monkeypatch.setattr(dispatcher, "PAUSES", (60,))
    monkeypatch.setattr("events.consumers.pending.MOST_PARKED", 1)
    receiver.subscribe(app, app.admin)
    receiver.answer = 500
    for _ in range(2):
        app.played(**SHORT), deliver(app), deliver(app, 70)
    assert status(app, "pending", "parked") == (1, 1)


def test_deleting_leaves_nothing_even_if_a_worker_was_reading(app, receiver, redis_server):
    receiver.subscribe(app, app.admin)
    (webhook,) = app.services.webhooks.all()
    app.played(**SHORT)
    assert app.call("DELETE", HOOK, token=app.admin).status_code == 204
    assert refusal(app.call("GET", HOOK, token=app.admin)) == (404, "webhook_not_found")
    for queue in app.services.webhooks.queues(webhook):
        app.services.subscriptions.take_in(queue, webhook.start, webhook.types, 0)
    assert app.get("/v1/feed/groups", app.admin) == {"groups": []}

    receiver.subscribe(app, app.admin)
    deliver(app)
    app.services.webhooks.sweep()
    assert receiver.received == []
    assert webhook.reader not in set(app.services.subscriptions.readers())
    assert not any(redis_server.client.scan_iter(keys.PENDING.pattern))


def test_a_node_that_does_not_list_the_host_sends_nothing(app, receiver):
    receiver.subscribe(app, app.admin)
    app.played(**SHORT)
    other = with_admin(app.node())
    deliver(other)
    assert (receiver.received, *status(other, "state", "pending")) == ([], "blocked", 1)
    refused = other.call("PUT", HOOK, {"url": receiver.url, "types": ["game_ended"]}, app.admin)
    assert refusal(refused) == (422, "invalid_input")
    assert "--webhook-hosts" in refused.json()["detail"]


LISTED = AllowedHosts("Shop.example, https://bücher.example/hooks,api.example:8443 ::1\r")


@pytest.mark.parametrize(
    "url",
    [
        "https://SHOP.example./a?b",
        "http://shop.example:81",
        "https://xn--bcher-kva.example",
        " https://api.example:8443/ ",
        "http://[::1]:9/",
    ],
)
def test_a_listed_host_is_allowed(url):
    assert LISTED.check(url) == url.strip()


@pytest.mark.parametrize(
    "url",
    [
        "https://api.example/",
        "https://shop.example.other.example",
        "https://sub.shop.example",
        "https://shop.example@other.example",
        "https://user:word@shop.example",
        "https://other.example#@shop.example",
        "ftp://shop.example",
        "shop.example",
        "http://shop.example:99999",
        "http://shop.example/\n\rX: y",
        "http://shop.example/" + "x" * 2000,
        "",
    ],
)
def test_any_other_url_is_refused(url):
    with pytest.raises(ValueError, match=r"\.$"):
        LISTED.check(url)


@pytest.mark.parametrize(
    "entry",
    ["*", "*.example", "a@b.example", "shop.example:port", "a:0", "a:99999", "...", "10.0.0.0/8"],
)
def test_a_bad_entry_is_named(entry):
    with pytest.raises(ValueError, match="is not a host"):
        AllowedHosts(entry)


def test_what_a_killed_worker_had_under_way_is_sent_by_another(tmp_path, receiver):
    with Service(tmp_path, workers=1, **HOSTS) as service:
        receiver.subscribe(service, service.token("admin"))
        receiver.answer = receiver.hang
        service.played(**SHORT)
        eventually(lambda: receiver.received)
        service.played(**SHORT)
        receiver.answer = 200
        eventually(lambda: len(receiver.received) == 2)
        service.workers()[0].kill()
        eventually(lambda: len(receiver.received) == 3, 60)
    assert receiver.received[2] == receiver.received[0]
    assert receiver.secret not in service.log.read_text()


@pytest.mark.parametrize("in_its_place", [None, b"0 waiting \nanother event"])
def test_a_delivery_that_a_failover_loses_after_its_claim_is_not_sent(
    app, receiver, monkeypatch, in_its_place
):
    claim, lost = PendingDeliveries.claim, []

    def claim_and_lose(queue, now):
        if held := claim(queue, now):
            lost.append(held)
            if in_its_place:
                app.store.call("HSET", queue.keys[0], held.entry_id, in_its_place)
            else:
                queue.finish(held.entry_id)
        return held

    monkeypatch.setattr(PendingDeliveries, "claim", claim_and_lose)
    receiver.subscribe(app, app.admin)
    app.played(**SHORT)
    deliver(app)
    assert (len(lost), receiver.received) == (1, [])


@pytest.mark.parametrize("source", [Partition, JournalSource])
def test_an_event_that_a_failover_loses_after_its_read_is_not_sent(
    app, receiver, redis_server, monkeypatch, source
):
    receiver.subscribe(app, app.admin, types=["game_ended", "dispute_opened"])
    earlier, read = app.played(**SHORT), source.read
    deliver(app), receiver.received.clear()
    go_back = going_back(redis_server.client)

    def happen():
        app.played(**SHORT) if source is Partition else opened(earlier, earlier.seats[0])

    def read_and_lose(*arguments):
        if (page := read(*arguments)).entries:
            monkeypatch.undo(), go_back()
        return page

    happen(), monkeypatch.setattr(source, "read", read_and_lose)
    with suppress(Unavailable):
        deliver(app)
    deliver(app, 60)
    assert (source.read, receiver.received) == (read, [])
    happen(), deliver(app, 60)
    assert len(receiver.received) == 1
