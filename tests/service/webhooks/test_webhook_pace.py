"""How a webhook gets to its receiver, and how the receiver slows it down."""

import os
import socket
import ssl
from contextlib import closing
from email.utils import formatdate

import pytest

from events.schema import timestamps
from service.cli.client.http import Client
from service.trust import authorities
from service.webhooks import sender
from service.webhooks.dispatcher import AT_ONCE
from tests.service.webhooks.test_webhooks import HOOK, HOSTS, SHORT, app, deliver, status
from tests.support import certificates
from tests.support.process import Service
from tests.support.receiver import Receiver
from tests.support.waiting import eventually

__all__ = ["app"]  # A fixture, which ruff would take for an unused import.

SECRET = "whsec_" + "A" * 32


def fail_once(app, receiver, answer):
    receiver.subscribe(app, app.admin)
    receiver.answer = answer
    app.played(**SHORT)
    deliver(app)


def pause_of(app):
    (until,) = status(app, "paused_until")
    return until and (timestamps.from_text(until) - app.clock.now) / 1000


@pytest.mark.parametrize(
    ("code", "retry_after", "seconds"),
    [
        (429, "3600", 3600),
        (503, "3600", 3600),
        (429, "9" * 400, 86_400),
        (429, "soon", 1),
        (429, formatdate(0, usegmt=True), 1),
        (502, "", 1),
        (504, "", 1),
        (503, "", None),
        (500, "3600", None),
    ],
    ids=lambda value: str(value)[:8],
)
def test_an_overloaded_receiver_pauses_every_message_on_every_node(
    app, receiver, code, retry_after, seconds
):
    fail_once(app, receiver, (code, {"Retry-After": retry_after}))
    assert pause_of(app) == seconds
    receiver.answer, other = 200, app.node(**HOSTS)
    app.played(**SHORT)
    if seconds:
        deliver(other, seconds - 0.01)
        assert len(receiver.received) == 1
    deliver(other, 0.01)
    assert len({message["id"] for message in receiver.received}) == 2


def test_a_dead_receiver_gets_one_attempt_after_each_pause_and_loses_nothing(app, receiver):
    with closing(socket.socket()) as unused:
        unused.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unused.getsockname()[1]}"
        app.call("PUT", HOOK, {"url": url, "types": ["game_ended"]}, app.admin)
        app.played(**SHORT), deliver(app)
        for _ in range(AT_ONCE + 1):
            app.played(**SHORT)
        pauses = []
        for _ in range(7):
            pauses.append(pause_of(app))
            deliver(app), deliver(app, pauses[-1])
    assert pauses == [1, 1, 2, 4, 8, 10, 10]
    waiting = app.get(f"{HOOK}/pending", app.admin)["deliveries"]
    assert sum(each["attempt"] for each in waiting) == 1 + len(pauses)

    receiver.subscribe(app, app.admin)
    assert pause_of(app) is None
    deliver(app, 60)
    assert len(receiver.received) == AT_ONCE + 2


def test_a_receiver_that_is_well_again_gets_the_full_pace(app, receiver):
    fail_once(app, receiver, 502)
    receiver.answer = 200
    deliver(app, 3)
    for _ in range(AT_ONCE):
        app.played(**SHORT)
    receiver.answer = receiver.hang
    threads = app.services.dispatcher.run()
    receiver.released.set()
    for thread in threads:
        thread.join()
    assert len(threads) == AT_ONCE


@pytest.mark.parametrize("late", [200, 502])
def test_an_attempt_that_was_under_way_does_not_shorten_a_pause(app, receiver, late):
    def answer_late(handler):
        receiver.released.wait(60)
        handler.send_response(late), handler.end_headers()

    receiver.subscribe(app, app.admin)
    receiver.answer = answer_late
    app.played(**SHORT)
    (thread,) = app.services.dispatcher.run()
    eventually(lambda: receiver.received)
    receiver.answer = (429, {"Retry-After": "3600"})
    app.played(**SHORT)
    eventually(lambda: deliver(app) or pause_of(app))
    receiver.released.set(), thread.join()
    assert pause_of(app) == 3600


def test_a_pause_is_kept_by_a_full_redis_and_not_from_a_clock_that_was_ahead(
    app, receiver, redis_server
):
    receiver.subscribe(app, app.admin)
    receiver.answer = 429
    deliver(app), app.played(**SHORT)
    redis_server.client.config_set("maxmemory", 1)
    deliver(app)
    redis_server.client.config_set("maxmemory", 0)
    assert pause_of(app) == 1
    app.clock.jump(-3600)
    assert pause_of(app) is None


def test_two_workers_stop_at_a_429(tmp_path, receiver):
    with Service(tmp_path, workers=2, **HOSTS) as service:
        admin = service.token("admin")
        receiver.subscribe(service, admin, types=["card_flipped"])
        receiver.answer = (429, {"Retry-After": "3600"})
        service.played(rules={"max_rounds": 50})
        eventually(lambda: (now := service.get(HOOK, admin))["paused_until"] and not now["lag"])
        assert service.get(HOOK, admin)["pending"] > 2 * AT_ONCE
    assert len(receiver.received) <= 2 * AT_ONCE


def name_loopback(monkeypatch, *addresses):
    """Gives the name shop.test these addresses."""
    look_up = socket.getaddrinfo

    def find(host, *rest, **options):
        hosts = addresses if host == "shop.test" else [host]
        return [found for each in hosts for found in look_up(each, *rest, **options)]

    monkeypatch.setattr(socket, "getaddrinfo", find)
    monkeypatch.setattr(sender, "_last_reached", {})


def test_a_dead_address_is_passed_over_and_not_waited_for_again(receiver, monkeypatch):
    def answer_slowly(handler):
        hosts.append(handler.headers["Host"])
        receiver.released.wait(0.1)
        handler.send_response(200), handler.end_headers()

    def connect(address, *rest, **options):
        tried.append(address[0])
        at = dead.getsockname() if address[0] == "127.0.0.2" else address
        return create_connection(at, *rest, **options)

    hosts, tried, create_connection = [], [], socket.create_connection
    receiver.secret, receiver.answer, port = SECRET, answer_slowly, receiver.port
    # A listener whose queue is full answers no further connection.
    dead = socket.create_server(("127.0.0.1", 0), backlog=0)
    with dead, create_connection(dead.getsockname()):
        name_loopback(monkeypatch, "127.0.0.2", "127.0.0.1")
        monkeypatch.setattr(socket, "create_connection", connect)
        monkeypatch.setattr(sender, "TIMEOUT_SECONDS", 2)
        answers = [sender.send(f"http://shop.test:{port}", [SECRET], id, b"{}") for id in "ab"]
    assert [answer.error for answer in answers] == [None, None]
    assert tried == ["127.0.0.2", "127.0.0.1", "127.0.0.1"]
    assert hosts == [f"shop.test:{port}"] * 2


def test_an_authority_in_the_systems_store_is_trusted_for_its_own_name(tmp_path, monkeypatch):
    def error_at(url):
        return sender.send(url, [SECRET], "id", b"{}").error

    made, tls = certificates.make(tmp_path), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*made)
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.delenv(name, raising=False)
    name_loopback(monkeypatch, "127.0.0.1")
    with Receiver(tls) as secure:
        secure.secret = SECRET
        assert "CERTIFICATE_VERIFY_FAILED" in error_at(secure.url)
        # This moves OpenSSL's default store, and httpx, which reads os.environ, does not see it.
        os.putenv("SSL_CERT_FILE", str(made.file))
        authorities.cache_clear()
        try:
            assert error_at(secure.url) is None
            assert "Hostname mismatch" in error_at(f"https://shop.test:{secure.port}")
            with closing(Client(secure.url).http) as http:
                assert http.get("/").status_code == 501
        finally:
            os.unsetenv("SSL_CERT_FILE")
            authorities.cache_clear()
