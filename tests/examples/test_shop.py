"""The example shop, while the service and the receiver are killed again and again."""

import os
import random
import re
import runpy
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, closing
from itertools import pairwise, permutations
from pathlib import Path

import httpx
import psutil
import pytest

from events.schema.digests import digest
from service.runtime import children
from tests.support.api import ok
from tests.support.process import Service, environment
from tests.support.redis_server import RedisServer, free_port
from tests.support.waiting import eventually

SHOP = Path(__file__).parents[2] / "examples" / "shop"
CUSTOMERS = ["ann", "bob", "cy", "di", "ed", "zoë"]
GAMES, SEASONS, HOOK = 15, 3, "/v1/webhooks/shop"
ledger = runpy.run_path(str(SHOP / "ledger.py"))


def payments(path):
    with closing(sqlite3.connect(path, timeout=60)) as database:
        database.executescript(ledger["SCHEMA"])
        return database.execute("SELECT * FROM payments ORDER BY rowid").fetchall()


def crash(service):
    for process in [psutil.Process(service.process.pid), *service.descendants()]:
        process.send_signal(signal.SIGKILL)
    service.stop()


def rule(service, admin, game, outcome):
    path = f"/v1/games/{game}/disputes"
    opened = service.get(path, admin)["disputes"] or [
        service.post(path, {"claim": "Unfair", "seat": 0}, admin)["dispute"]
    ]
    service.post(
        f"/v1/disputes/{opened[0]['id']}/ruling", {"outcome": outcome, "reason": "So"}, admin
    )


def test_the_ledger_ends_equal_to_the_leagues_table(tmp_path):
    chance, books, port = random.Random(1), tmp_path / "shop.sqlite", free_port()
    settings = {"closed": 1, "webhook_hosts": f"127.0.0.1:{port}", "partitions": 2}
    with ExitStack() as stack:
        redis = stack.enter_context(RedisServer(tmp_path / "redis"))
        service = stack.enter_context(Service(tmp_path, redis_url=redis.url, **settings))
        eventually(lambda: "It is closed." in service.output.read_text())
        admin, url = service.token("admin"), f"http://127.0.0.1:{port}/webhook"
        hook = {"url": url, "types": ["game_ended", "dispute_ruled"]}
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

        def ended(season):
            query = {"tag": f"league:{season}", "status": "ended"}
            return service.get("/v1/games", admin, **query)["games"]

        for season in range(SEASONS):
            paid, receiver = len(payments(books)), start("receiver.py", port)
            running = start("season.py", season, *CUSTOMERS, "--play")
            eventually(lambda: resend() and len(payments(books)) > paid, 60)  # noqa: B023
            time.sleep(chance.random() / 20)
            receiver.kill(), receiver.wait()
            receiver = start("receiver.py", port)
            crash(service)
            if season == 1:
                redis.kill(), redis.start()
            service.start()
            assert running.wait(120) == 0
            eventually(lambda: len(ended(season)) == GAMES)  # noqa: B023
            for game in chance.sample(ended(season), 4):
                for outcome in ("void", "stands", "void")[: chance.randint(1, 3)]:
                    rule(service, admin, game["id"], outcome)
            receiver.kill(), receiver.wait()

        start("receiver.py", port)
        ann = service.get("/v1/players", admin, external_id="ann")["players"][0]
        service.post(f"/v1/players/{ann['id']}/token", token=admin)
        env["WAR_TOKEN"] = service.token("app")
        assert start("season.py", 0, "flo", *reversed(CUSTOMERS), "--play").wait(60) == 0
        eventually(lambda: service.get("/v1/games", admin)["checkpoint"]["lag"] == 0)
        assert len(ended(0)) == GAMES + len(CUSTOMERS)
        eventually(lambda: resend() == [0, 0, 0], 60)
        assert httpx.post(url, json={"type": "game_ended"}, trust_env=False).status_code == 401
        eventually(lambda: service.get("/v1/standings", league=0)["checkpoint"]["lag"] == 0)
        table = Counter()
        for season in range(SEASONS):
            for row in service.get("/v1/standings", admin, league=season)["standings"]:
                table[row["external_id"]] += row["wins"] * ledger["PRIZE"]

    balances, by_game = Counter(), {}
    for game, customer, amount in payments(books):
        balances[customer] += amount
        by_game.setdefault(game, []).append(amount)
    assert balances == table
    assert any(amount < 0 for amounts in by_game.values() for amount in amounts)
    assert all(a == -b for amounts in by_game.values() for a, b in pairwise(amounts))


def test_the_deadline_ends_every_game_whoever_stays_away(app, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SHOP_DATABASE", os.fspath(tmp_path / "shop.sqlite"))
    monkeypatch.setenv("WAR_TOKEN", app.token("app"))
    monkeypatch.syspath_prepend(SHOP)
    monkeypatch.setattr("backend.service", app.http)

    def run(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *arguments])
        runpy.run_path(str(SHOP / program))

    def deadline():
        with pytest.raises(SystemExit) as ended:
            run("deadline.py", "spring")
        said = dict(line.split(" ", 1) for line in capsys.readouterr().out.splitlines())
        assert said.keys() == links.keys()
        return ended.value.code, [said[game] for game in links]

    def act(game, player, type, **fields):
        app.post(f"/v1/games/{game}/actions", {"type": type, **fields}, links[game][player])

    run("season.py", "autumn", "ann", "bob"), capsys.readouterr()
    run("season.py", "spring", "ann", "bob", "cy", "di")
    links = {}
    for token, game in re.findall(r"signin/(.*)/(.*)", capsys.readouterr().out):
        links.setdefault(game, []).append(token)
    _, one_came, both_came, dealt, late, silent = links
    act(one_came, 0, "join")
    for game in (both_came, dealt):
        act(game, 0, "join"), act(game, 1, "join")
    act(dealt, 0, "deal")
    for game in (late, silent):
        act(game, 0, "join", commitment=digest(f"{game}:{'e' * 16}")), act(game, 1, "join")
    (absent,) = app.get(f"/v1/games/{silent}")["game"]["waiting"]

    code, said = deadline()
    assert (code, said[:2]) == (1, ["cancelled"] * 2)
    assert said[-1] == f"waits for seats [{absent}]"
    act(late, 0, "reveal", entropy="e" * 16)
    app.clock.advance(600), app.jobs.run_clock()
    code, said = deadline()
    assert (code, said[-1]) == (0, "abandoned")
    assert set(said[2:-1]) <= {"round_limit", "last_player"}
    gone = app.get(f"/v1/games/{silent}/events")["events"][-2]["data"]
    assert (gone["seat"], gone["reason"]) == (absent, "timed_out")


def test_the_books_end_the_same_in_whatever_order_messages_come(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DATABASE", os.fspath(books := tmp_path / "shop.sqlite"))
    ended, voided, restored = (False, 0), (True, 7), (False, 9)
    for messages, due in (([ended, ended, voided], 0), ([ended, voided, restored], 10)):
        for number, order in enumerate(permutations(messages)):
            game = f"{due} {number}"
            for message in order:
                ledger["settle"](game, "ann", *message)
            assert sum(amount for id, _, amount in payments(books) if id == game) == due
    ledger["settle"]("erased", "ann", *ended), ledger["settle"]("erased", None, *voided)
    assert payments(books)[-2:] == [("erased", "ann", 10), ("erased", "ann", -10)]
