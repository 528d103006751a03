import sys

import pytest

from tests.support.api import messages, refusal
from tests.support.nginx import Nginx, program
from tests.support.process import Service
from tests.support.waiting import eventually

LIMIT = 3
LIMITED = [201] * LIMIT + [429]
FORWARDED = "X-Forwarded-For"
SSE = {"Accept": "text/event-stream"}

many_addresses = pytest.mark.skipif(
    sys.platform != "linux", reason="only Linux has all of 127.0.0.0/8 on loopback"
)


@pytest.fixture(scope="module")
def behind(tmp_path_factory):
    program()
    with Service(tmp_path_factory.mktemp("behind"), proxies=1, rate_limit=LIMIT) as service:
        yield service


@pytest.fixture
def nginx(behind, tmp_path):
    with Nginx(tmp_path, behind) as nginx:
        yield nginx


def create(client, headers=()):
    return client.http.post("/v1/games", json={"seats": ["Ann", "Bob"]}, headers=list(headers))


@many_addresses
def test_the_limit_counts_each_client_and_not_the_proxy(nginx):
    for address in ("127.0.0.2", "127.0.0.3"):
        client = nginx.client_at(address)
        assert [create(client).status_code for _ in LIMITED] == LIMITED
    response = create(client)
    assert refusal(response) == (429, "rate_limited")
    assert 0 < int(response.headers["Retry-After"]) <= 60


@many_addresses
@pytest.mark.parametrize(
    ("sent_on", "network"), [("$remote_addr", "127.0.1"), ("$proxy_add_x_forwarded_for", "127.0.2")]
)
def test_a_forged_address_neither_helps_nor_harms_its_owner(behind, tmp_path, sent_on, network):
    with Nginx(tmp_path, behind, ("$remote_addr", sent_on)) as nginx:
        forger, owner, other = nginx.client_at(f"{network}.1"), f"{network}.2", f"{network}.3"
        assert [create(forger, [(FORWARDED, owner)]).status_code for _ in LIMITED] == LIMITED
        for headers in (
            [(FORWARDED, f"{owner}, {other}")],
            [(FORWARDED, owner), (FORWARDED, other)],
            [(FORWARDED, "")],
            [("X_Forwarded_For", other)],
            [("X-Real-IP", other), ("Forwarded", f"for={other}")],
            [(FORWARDED, f'{other}, "')],
        ):
            assert create(forger, headers).status_code == 429, headers
        assert create(nginx.client_at(owner)).status_code == 201


@many_addresses
def test_without_the_setting_all_clients_share_one_allowance(tmp_path):
    program()
    with Service(tmp_path, rate_limit=LIMIT) as service, Nginx(tmp_path, service) as nginx:
        clients = [nginx.client_at(f"127.0.0.{2 + n}") for n in range(LIMIT + 1)]
        assert [create(client).status_code for client in clients] == LIMITED


@many_addresses
def test_each_event_arrives_before_the_next_is_made(nginx):
    game = nginx.client_at("127.0.0.4").create()
    game.deal()
    with nginx.http.stream("GET", f"{game.path}/events?after=4", headers=SSE, timeout=20) as live:
        events = (message for message in messages(live.iter_lines()) if "id" in message)
        for seat in (0, 1):
            version = game.flip(seat)["events"][0]["version"]
            assert next(events)["id"] == str(version)


def test_the_metrics_are_kept_from_the_public(nginx, behind):
    for path in ("/metrics", "/metrics/", "/%6detrics"):
        assert "war_store_up" in behind.call("GET", path).text
        assert nginx.call("GET", path).status_code == 404


def test_nginxs_request_id_is_in_the_reply_and_the_log(nginx, behind):
    request_id = nginx.call("GET", "/healthz").headers["X-Request-Id"]
    assert len(request_id) == 32
    eventually(lambda: request_id in behind.log.read_text())
