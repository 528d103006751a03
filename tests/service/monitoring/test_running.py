"""CORS, metrics and logs."""

import json
import logging

import flask
import httpx

from events.redis import topology
from events.redis.client import RedisClient
from service.api.app import create_app
from service.monitoring.logs import JsonHandler
from service.wiring import Services
from tests.support.api import Api, refusal
from tests.support.metrics import scrape
from tests.support.process import Service
from tests.support.redis_server import free_port

TWO = {"seats": ["Ann", "Bob"]}


def test_only_the_origins_that_are_set_may_call(app):
    def allowed(node, origin):
        asking = {
            "Origin": origin,
            "Access-Control-Request-Method": "POST",
            "Access-Control-Request-Headers": "idempotency-key",
        }
        return node.call("OPTIONS", "/v1/games", headers=asking).headers.get(
            "Access-Control-Allow-Origin"
        )

    node = app.node(cors_origins="https://a.example/, https://b.example")
    assert allowed(node, "https://a.example") == "https://a.example"
    assert (
        allowed(node, "https://a.example.evil.example") is allowed(app, "https://a.example") is None
    )
    assert allowed(app.node(cors_origins="*"), "https://c.example")


def test_without_redis_the_service_is_alive_and_not_ready(app):
    nowhere = RedisClient(topology.from_url(f"redis://127.0.0.1:{free_port()}", 1))
    flask = create_app(Services(app.services.settings, nowhere))
    app = Api(httpx.Client(transport=httpx.WSGITransport(flask), base_url="http://127.0.0.1"))
    assert app.get("/healthz") == {"status": "ok"}
    assert "war_store_up 0" in app.call("GET", "/metrics").text
    for response in (app.call("GET", "/readyz"), app.call("POST", "/v1/games", TWO)):
        assert refusal(response) == (503, "store_unavailable")
        assert response.headers["Retry-After"] == "1"


def test_a_fault_is_a_problem_whose_text_is_kept_from_the_reply_and_the_log(
    app, monkeypatch, capsys
):
    monkeypatch.setattr(app.services.keyring, "current", lambda: {}["a hidden" + " card"])
    monkeypatch.setattr(logging.root, "handlers", [JsonHandler()])
    response = app.call("GET", "/v1/keys", headers={"X-Request-Id": "mine-1"})
    assert refusal(response) == (500, "internal_error")
    logged = capsys.readouterr().err
    assert (json.loads(logged)["request_id"], json.loads(logged)["error"]) == ("mine-1", "KeyError")
    assert "hidden card" not in logged + response.text


def test_metrics_are_summed_over_workers_and_logs_are_json_with_no_secret(tmp_path):
    with Service(tmp_path, workers=3) as service:
        service.http = httpx.Client(base_url=service.url, headers={"Connection": "close"})
        games = [service.played("Private Name", "Bob", rules={"max_rounds": 1}) for _ in range(20)]
        refused, reader = games[0].send("flip", games[0].seats[0]), service.token("feed")
        service.call("PUT", "/v1/feed/groups/g", token=reader)
        samples = scrape(service)
        assert samples["war_actions_total", "ok", "play"] == 20
        assert samples["war_actions_total", "game_ended", "flip"] == 1
        assert samples["war_request_seconds_count", "POST", "/v1/games", "201"] == 20
        assert samples["war_group_lag", "g"] == sum(game.receipts[-1]["version"] for game in games)
        assert {"war_projection_lag", "war_conflicts_total"} <= samples.keys()
    log = service.log.read_text()
    lines = {line.get("request_id"): line for line in map(json.loads, log.splitlines())}
    assert (
        lines[refused.headers["X-Request-Id"]].items()
        >= {"status": 409, "code": "game_ended"}.items()
    )
    kept = (tmp_path / "data" / "secret").read_text().strip()
    assert not [
        text for text in (games[0].host, games[0].id, reader, kept, "Private") if text in log
    ]


def test_flasks_hooks_see_every_action(app):
    node, seen = app.node(), []
    node.flask.before_request(lambda: seen.append(flask.request.endpoint))
    node.create().deal()
    assert seen == ["create_game", "act"]
