"""Pins a release, once: `python -m tests.released.pin COMMIT`. That commit's code writes all of it.

Put Redis 7.0 first on PATH, since every newer Redis opens its files. The tokens and the secrets
that are pinned belong to no running service.
"""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import redis

from tests.support import release
from tests.support.api import Game, ok
from tests.support.process import Service
from tests.support.receiver import Receiver
from tests.support.waiting import eventually

_YEAR_2100 = 4_102_444_800
_SHORT = {"rules": {"max_rounds": 12}}


def main(commit):
    target = Path(__file__).with_name(commit)
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder, Receiver() as receiver:
        settings = {"partitions": 2, "webhook_hosts": "127.0.0.1"}
        with Service(Path(folder), release.source(commit), **settings) as service:
            _write(target / "kept.json", _use(service, receiver))
            _write(target / "openapi.json", service.get("/openapi.json"))
            _keep_request_records(service.settings["data_dir"])
            service.war("backup", target / "store.backup", check=True)
        _pack(service.settings["data_dir"], target / "data.tar.gz")
    surface = [sys.executable, Path(__file__).with_name("surface.py")]
    lines = subprocess.check_output(surface, env=service.environment(), text=True)
    _write(target / "command-line.json", lines.splitlines())


def _use(service, receiver):
    """Leaves some of everything in the store. Returns what its users would have kept."""
    tokens = {role: service.token(role) for role in ("admin", "support", "feed", "app")}
    players = [service.register("Ann"), service.register("Zoë")]
    games = {"archived": service.match(*players, **_SHORT)}
    games["archived_2"] = service.played("Cy", "Di", format=2, **_SHORT)
    service.war("archive", check=True)
    order = {"seats": [None, None], "listed": True, "tags": {"league": "spring"}, **_SHORT}
    games["ended"] = ended = Game(service, service.post("/v1/games", order, tokens["app"]))
    for player in players:
        ended.act("join", player["token"])
    ended.play()
    games["void"] = service.match(service.register("Eve"), service.register("Flo"), **_SHORT)
    games["lobby"] = service.create("Cy", None)
    games["running"] = running = service.create("Cy", "Di")
    games["running_2"] = service.create("Cy", "Di", format=2)
    games["running_2"].play(rounds=2)

    webhook = "/v1/webhooks/shop"
    receiver.answer = (503, {"Retry-After": "3600"})
    receiver.subscribe(service, tokens["admin"])
    games["erased"] = service.played("Gudrun Erased", "Di", **_SHORT)
    eventually(lambda: "503" in str(_errors(service.get(f"{webhook}/pending", tokens["admin"]))))

    disputes = [
        _dispute(games["archived"], "Round 3 was odd.", tokens["support"], "stands"),
        _dispute(games["void"], "Flo had help.", tokens["support"], "void"),
        _dispute(games["erased"], "I, Gudrun Erased, was robbed.", tokens["support"], "stands"),
        _dispute(games["ended"], "Zoë was too quick.", tokens["support"]),
    ]
    service.war("erase", "--name", "Gudrun Erased", check=True)

    group = "/v1/feed/groups/ledger"
    ok(service.call("PUT", group, {"ack_seconds": 600}, tokens["feed"]))
    pull = (f"{group}/pull", {"consumer": "one", "limit": 5}, tokens["feed"])
    handled = [delivery["id"] for delivery in service.post(*pull)["deliveries"]]
    service.post(f"{group}/ack", {"ids": handled}, tokens["feed"])
    pending = service.post(*pull)["deliveries"]

    cursor = service.feed(tokens["feed"])[1]
    running.deal()
    flip = running.flip(0, key="the first flip")
    eventually(lambda: service.war("projections").stdout.count("current   lag 0\n") == 5)
    return {
        "tokens": tokens,
        "players": players,
        "games": {
            name: {
                "id": game.id,
                "host": game.host,
                "seats": game.seats,
                "receipts": game.receipts,
                "view": game.view(),
                "events": game.events(),
            }
            for name, game in games.items()
        },
        "group": {"status": service.get(group, tokens["feed"]), "pending": pending},
        "cursor": cursor,
        "after_cursor": service.feed(tokens["feed"], cursor)[0],
        "repeat": {"key": "the first flip", "reply": flip},
        "standings": service.get("/v1/standings")["standings"],
        "league": service.get("/v1/standings", league="spring")["standings"],
        "disputes": [service.get(path, tokens["support"]) for path in disputes],
        "journal": service.get("/v1/journal", tokens["admin"], limit=1000)["entries"],
        "webhook_secret": receiver.secret,
    }


def _errors(pending):
    return [delivery["error"] for delivery in pending["deliveries"]]


def _dispute(game, claim, support, outcome=None):
    """Returns the dispute's path."""
    complaint = {"claim": claim, "round": 1, "receipts": game.receipts}
    opened = game.api.post(f"{game.path}/disputes", complaint, game.seats[0])
    path = f"/v1/disputes/{opened['dispute']['id']}"
    if outcome:
        game.api.post(f"{path}/ruling", {"outcome": outcome, "reason": "We looked."}, support)
    return path


def _keep_request_records(data):
    """They would expire in a day. This is the one change to what the release wrote."""
    with redis.Redis(unix_socket_path=str(data / "redis.sock"), protocol=2) as client:
        for key in client.scan_iter("war:{*}:request:*"):
            client.expireat(key, _YEAR_2100)


def _pack(data, target):
    """Without the paths of the machine that made it."""
    note = data / "redis" / "made-by.json"
    note.write_text(json.dumps({**json.loads(note.read_text()), "path": "/usr/bin/redis-server"}))
    (data / "lock").write_text("")
    (data / "redis" / "redis.log").unlink()
    with tarfile.open(target, "w:gz") as packed:
        packed.add(data, "data")


def _write(path, value):
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


if __name__ == "__main__":
    main(sys.argv[1])
