"""The example shop, while the service and the receiver are killed, and cup by cup."""

import json
import os
import runpy
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from datetime import UTC, datetime

import pytest
from standardwebhooks import Webhook

from service.runtime import children
from service.webhooks.payloads import Payloads
from tests.support.api import ok
from tests.support.app import OPERATOR
from tests.support.cup import Cup
from tests.support.process import Service, environment
from tests.support.redis_server import RedisServer, free_port
from tests.support.terminal import ROOT, crash
from tests.support.waiting import eventually

SHOP = ROOT / "examples" / "shop"
CUSTOMERS = ["ann", "bob", "cy", "zoë"]
HOOK = "/v1/webhooks/shop"
ledger = runpy.run_path(str(SHOP / "ledger.py"))


def payments(path):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        database.executescript(ledger["SCHEMA"])
        return database.execute("SELECT * FROM payments ORDER BY rowid").fetchall()


def test_each_prize_is_paid_once_whatever_is_killed(tmp_path):
    books, port = tmp_path / "shop.sqlite", free_port()
    settings = {"closed": 1, "webhook_hosts": f"127.0.0.1:{port}", "partitions": 2}
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path / "redis"))
        service = stack.enter_context(Service(tmp_path, redis_url=redis.url, **settings))
        eventually(lambda: "It is closed." in service.output.read_text())
        admin, url = service.token("admin"), f"http://127.0.0.1:{port}/webhook"
        hook = {"url": url, "types": ["tournament_ended"]}
        env = environment(url=service.url, token=service.token("app")) | {
            "WEBHOOK_SECRET": ok(service.call("PUT", HOOK, hook, admin))["secret"],
            "SHOP_DATABASE": os.fspath(books),
        }

        def start(program, *arguments):
            command = [sys.executable, SHOP / program, *map(str, arguments)]
            process = children.start(command, env=env, stdout=subprocess.DEVNULL)
            stack.callback(process.wait), stack.callback(process.kill)
            return process

        def resend():
            service.post(f"{HOOK}/pending/retry", token=admin)
            return [service.get(HOOK, admin)[field] for field in ("lag", "pending", "parked")]

        def cups():
            return service.get("/v1/tournaments", admin)["tournaments"]

        running = start("cup.py", "Spring", *CUSTOMERS, "--play")
        eventually(lambda: any(cup["status"] != "open" for cup in cups()), 60)
        crash(service), redis.kill(), redis.start(), service.start()
        assert running.wait(120) == 0
        receiver = start("receiver.py", port)
        eventually(lambda: resend() and payments(books), 60)
        receiver.kill(), receiver.wait()
        start("receiver.py", port)

        ann = service.get("/v1/players", admin, external_id="ann")["players"][0]
        service.post(f"/v1/players/{ann['id']}/token", token=admin)
        env["WAR_TOKEN"] = service.token("app")
        assert start("cup.py", "Spring", *reversed(CUSTOMERS), "--play").wait(60) == 0
        eventually(lambda: resend() == [0, 0, 0], 60)
        (listed,) = cups()
        cup = service.get(f"/v1/tournaments/{listed['id']}", admin)["tournament"]

    customer = {player["id"]: player["external_id"] for player in cup["players"]}
    first, second = (customer[row["player"]] for row in cup["places"][:2])
    assert sorted(payments(books)) == sorted([(cup["id"], first, 100), (cup["id"], second, 50)])


@pytest.fixture
def shop(app, tmp_path, monkeypatch, capsys):
    """Gives a function that starts a cup, and one that delivers its end and says what is paid."""
    secret, admin = "whsec_" + "A" * 32, app.token("admin")
    monkeypatch.setenv("SHOP_DATABASE", os.fspath(books := tmp_path / "shop.sqlite"))
    monkeypatch.setenv("WAR_TOKEN", app.token("app"))
    monkeypatch.setenv("WEBHOOK_SECRET", secret)
    monkeypatch.syspath_prepend(SHOP)
    monkeypatch.setattr("backend.service", app.http)
    receiver = runpy.run_path(str(SHOP / "receiver.py"))["app"].test_client()
    payloads = Payloads(None, None, None, app.services.tournament_views.for_a_webhook)

    def start(count):
        monkeypatch.setattr(sys, "argv", ["cup.py", "Spring", *map(str, range(count))])
        runpy.run_path(str(SHOP / "cup.py"))
        id, *tokens = (line.rpartition("/")[2] for line in capsys.readouterr().out.splitlines())
        cup = Cup(app, admin, [], app.manage)
        cup.id, cup.path, cup.organiser = id, f"/v1/tournaments/{id}", admin
        cup.tokens = {app.get("/v1/me", token)["player"]["id"]: token for token in tokens}
        return cup

    def deliver(cup):
        id, body = payloads.build(json.dumps(cup.events()[-1]).encode())
        now = datetime.now(UTC)
        headers = {"webhook-id": id, "webhook-timestamp": str(int(now.timestamp()))}
        assert receiver.post("/webhook", data=body, headers=headers).status_code == 401
        headers["webhook-signature"] = Webhook(secret).sign(id, now, body.decode())
        assert receiver.post("/webhook", data=body, headers=headers).status_code == 204
        return sorted((amount for _, _, amount in payments(books)), reverse=True)

    return start, deliver


def test_equals_split_their_prizes_and_a_repeat_pays_nothing(app, shop):
    start, deliver = shop
    cup = start(8)
    winner = cup.play_out()["places"][0]["player"]
    assert deliver(cup) == deliver(cup) == [100, 50, 20, 20]
    app.services.eraser.erase_player(winner, OPERATOR)
    assert deliver(cup) == [100, 50, 20, 20]


@pytest.mark.parametrize("cancelled", [True, False])
def test_a_cup_that_nobody_won_pays_nothing(app, shop, cancelled):
    start, deliver = shop
    cup = start(4)
    cup.win(cup.match(1)), cup.win(cup.match(2))
    cup.act("cancel") if cancelled else (app.clock.advance(900), cup.tick())
    assert (cup.events()[-1]["type"], deliver(cup)) == ("tournament_ended", [])


def test_a_cup_that_is_not_the_shops_pays_nothing(app, shop):
    start, deliver = shop
    players = [{"id": id, "token": token} for id, token in start(2).tokens.items()]
    own = Cup(app, players[0]["token"], [], app.manage)
    for player in players:
        own.act("enter", player["token"])
    own.tokens = {player["id"]: player["token"] for player in players}
    own.act("start")
    assert (own.play_out()["status"], deliver(own)) == ("ended", [])
