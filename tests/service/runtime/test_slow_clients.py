"""One address cannot take a worker's connections or memory, and others are served meanwhile."""

import select
import socket
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from gunicorn.config import Config
from gunicorn.http import parser

from service.limits import admission
from service.runtime.server import connections, supervisor
from tests.service.runtime.test_gunicorn import Gunicorn
from tests.support.api import refusal
from tests.support.metrics import scrape
from tests.support.process import Service
from tests.support.slow_client import SlowClient
from tests.support.waiting import eventually

MIB = 1 << 20
NEIGHBOUR = "127.0.0.2"
SERVED, NO_CONNECTION, NO_BODY = (
    (200, None),
    (503, "too_many_connections"),
    (503, "too_many_bodies"),
)


@pytest.fixture(scope="module")
def limited(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("limited"), workers=1, rate_limit=600) as service:
        yield service


def health(api, source="127.0.0.1", **headers):
    with SlowClient(api, source) as client:
        return client.begin("GET", "/healthz", headers).reply()


def test_idle_connections_of_one_address_shut_out_nobody_else(limited):
    supervisor._allow_many_files()
    with ExitStack() as stack:
        idle = [stack.enter_context(SlowClient(limited, NEIGHBOUR)) for _ in range(2501)]
        assert idle[-1].reply() == NO_CONNECTION
        assert idle[-2].begin("GET", "/healthz", {}).reply() == SERVED
        assert health(limited) == SERVED
        assert scrape(limited)["war_server_errors_total", "too_many_connections"] == 1
    eventually(lambda: health(limited, NEIGHBOUR) == SERVED)


@pytest.mark.parametrize(
    ("settings", "share"),
    [({"rate_limit": 600}, 5), ({"rate_limit": 0}, 10), ({"rate_limit": 600, "proxies": 1}, None)],
    ids=["a quarter", "half with no rate limit", "all for a proxy"],
)
def test_the_share_of_connections_in_a_plain_gunicorn(redis_server, tmp_path, settings, share):
    flags = ["-k", "gevent", "--worker-connections=20", "--keep-alive=60"]
    with (
        Gunicorn(tmp_path, *flags, redis_url=redis_server.url, **settings) as gunicorn,
        ExitStack() as stack,
    ):
        clients = (stack.enter_context(SlowClient(gunicorn)) for _ in range(12))
        replies = [client.begin("GET", "/healthz", {}).reply() for client in clients]
    assert replies == ([SERVED] * (share or 12) + [NO_CONNECTION] * 12)[:12]


@pytest.mark.parametrize("header", [{"Content-Length": MIB}, {"Transfer-Encoding": "chunked"}])
def test_unfinished_bodies_of_one_address_are_refused_past_its_share(limited, header):
    game = limited.played(rules={"max_rounds": 1})

    def audit(source):
        with SlowClient(limited, source) as client:
            client.begin("POST", f"{game.path}/audit", {"Content-Length": MIB})
            client.sendall(b" " * MIB)
            return client.reply()

    eventually(lambda: audit(NEIGHBOUR) == SERVED)
    with ExitStack() as stack:
        clients = [stack.enter_context(SlowClient(limited, NEIGHBOUR)) for _ in range(33)]
        for client in clients:
            client.begin("POST", f"{game.path}/audit", header)
        answered, _, _ = select.select(clients, [], [], 10)
        assert [client.reply() for client in answered] == [NO_BODY]
        assert audit("127.0.0.1") == SERVED


def test_a_body_that_trickles_in_is_cut_off_at_its_deadline(redis_server, tmp_path):
    (tmp_path / "gunicorn.conf.py").write_text(
        "def post_worker_init(worker):\n"
        "    from service.api.http import context\n"
        "    context.BODY_SECONDS = 0.5\n"
    )
    with (
        Gunicorn(tmp_path, "-k", "gevent", redis_url=redis_server.url) as gunicorn,
        SlowClient(gunicorn) as client,
    ):
        client.begin("POST", "/v1/games", {"Content-Length": 5000})
        eventually(lambda: select.select([client], [], [], 0)[0] or not client.send(b" "))
        assert client.reply() == (400, "bad_request")


def test_headers_have_a_limit_as_a_whole(limited):
    assert health(limited, **{f"X-{n}": "x" * 8000 for n in range(4)}) == SERVED
    assert health(limited, **{f"X-{n}": "x" * 8000 for n in range(6)}) == (431, "bad_request")


@pytest.mark.parametrize(
    ("header", "body", "pauses"),
    [
        (b"Content-Length: 30000", b"x" * 30_000, 0),
        (b"Content-Length: 70000", b"x" * 70_000, 2),
        (b"Transfer-Encoding: chunked", b"1\r\nx\r\n" * 10_000 + b"0\r\n\r\n", 7),
    ],
    ids=["as long as a thousand ids", "longer", "in chunks of one byte"],
)
def test_a_fast_senders_body_is_read_with_pauses(monkeypatch, header, body, pauses):
    slept, (sender, receiver) = [], socket.socketpair()
    monkeypatch.setattr(connections, "time", SimpleNamespace(sleep=slept.append))
    monkeypatch.setattr(parser, "SocketUnreader", connections._PacedReader)
    with sender, receiver:
        sender.sendall(b"POST / HTTP/1.1\r\nHost: war\r\n%s\r\n\r\n" % header)
        request = next(parser.RequestParser(Config(), receiver, ("127.0.0.1", 1)))
        sender.sendall(body)
        assert request.body.read() == b"x" * body.count(b"x")
    assert len(slept) == pauses


def test_unread_replies_count_against_an_ipv6_network_and_not_its_proxy(app, monkeypatch):
    monkeypatch.setattr(admission, "BODY_BYTES", 8 * 20_000)
    game, node = app.played(rules={"max_rounds": 40}), app.node(rate_limit=600, proxies=1)

    def asking(address):
        return {"url": f"{game.path}/record", "headers": {"X-Forwarded-For": address}}

    node.http.headers["Accept-Encoding"] = "identity"
    with node.http.stream("GET", **asking("2001:db8::1")):
        assert refusal(node.http.get(**asking("2001:db8::2"))) == NO_BODY
        assert node.http.get(**asking("2001:db8:0:1::1")).is_success
    assert node.http.get(**asking("2001:db8::2")).is_success


def test_a_connection_that_comes_before_gunicorn_sends_its_replies_at_once():
    with (
        supervisor._listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as accepted,
    ):
        assert accepted.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)
