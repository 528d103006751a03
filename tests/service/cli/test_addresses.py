import json
from urllib.parse import quote

import httpx
import pytest

from service.cli.client.addresses import origin_of_link, service_url
from service.cli.client.http import Client
from tests.support.terminal import SHORT, invoke

GAME = "0-abcdefghijklmnopqrst"


def test_any_address_on_the_service_leads_to_it(live):
    game = live.played(rules=SHORT)
    for rest in ("/v1", "/V1/\r", "/v1/games", "/docs#/games", "/openapi.json", "/?a=1#/game/x"):
        ran = invoke("audit", f"war-{game.id.upper()}.json", "--json", "--url", live.url + rest)
        assert json.loads(ran.stdout)["verdict"] == "verified"
    link = f"{live.url}/#/replay/{game.id}"
    for typed in (link.removeprefix("http://"), quote(link, safe=""), f"<{link}>."):
        assert json.loads(invoke("audit", typed, "--json").stdout)["game"] == game.id


@pytest.mark.parametrize(
    "typed", ["1", ":1", "1/v1", '"http://127.0.0.1:1"', "(127.0.0.1:1/v1).", "127.0.0.1:1/metrics"]
)
def test_a_port_alone_is_this_machines_and_punctuation_is_no_part_of_an_address(typed, monkeypatch):
    monkeypatch.setattr(httpx, "get", lambda url, **options: httpx.Response(404))
    assert service_url(typed) == "http://127.0.0.1:1"


def test_a_service_that_is_under_such_a_path_keeps_it(live, monkeypatch):
    def gateway(url, **options):
        return live.http.get(url.removeprefix("http://127.0.0.1:1/v1"))

    monkeypatch.setattr(httpx, "get", gateway)
    assert service_url("127.0.0.1:1/v1") == "http://127.0.0.1:1/v1"
    assert service_url("127.0.0.1:1/v1/v1") == "http://127.0.0.1:1/v1"


@pytest.mark.parametrize(
    ("link", "origin"),
    [
        (f"games.example/#/game/{GAME}", "https://games.example"),
        (f"localhost/#/game/{GAME}", "http://localhost"),
        (
            f"https://check.example/?u=http%3A%2F%2Fa.example%2F%23%2Fgame%2F{GAME}",
            "http://a.example",
        ),
        (f"http://a.example/#/game/{GAME}?from=https://mail.example", "http://a.example"),
        (f"games/{GAME}/record.json", None),
        (GAME, None),
    ],
)
def test_a_link_says_where_the_service_is(link, origin):
    assert origin_of_link(link) == origin


def test_a_token_may_be_pasted_with_its_scheme():
    assert Client("http://127.0.0.1", " Bearer  war_feed_1\r").token == "war_feed_1"
