"""Pins a release: `python -m tests.released.pin`, run once in a checkout of it.

Put Redis 7.0 first on PATH, since every newer Redis opens its files. The tokens and the secret
that are pinned belong to no running service.
"""

import json
import subprocess
import tarfile
import tempfile
from pathlib import Path

import redis

from tests.released import surface
from tests.support.api import ok
from tests.support.process import Service
from tests.support.waiting import eventually

_YEAR_2100 = 4_102_444_800


def main():
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], text=True).strip()
    target = Path(__file__).with_name(commit)
    target.mkdir()
    with tempfile.TemporaryDirectory() as folder:
        with Service(Path(folder), partitions=2) as service:
            _write(target / "kept.json", _use(service))
            _write(target / "openapi.json", service.get("/openapi.json"))
            _keep_request_records(service.settings["data_dir"])
        _pack(service.settings["data_dir"], target / "data.tar.gz")
    _write(target / "command-line.json", sorted(surface.command_line()))


def _use(service):
    """Leaves some of everything in the store. Returns what its users would have kept."""
    tokens = {role: service.token(role) for role in ("admin", "support", "feed")}
    players = [service.register("Ann"), service.register("Zoë")]
    short = {"rules": {"max_rounds": 12}}
    games = {"archived": service.match(*players, **short)}
    assert service.war("archive").returncode == 0
    games["ended"] = service.match(*players, listed=True, **short)
    games["lobby"] = service.create("Cy", None)
    games["running"] = running = service.create("Cy", "Di")

    group = "/v1/feed/groups/ledger"
    ok(service.call("PUT", group, {"ack_seconds": 600}, tokens["feed"]))
    pull = (f"{group}/pull", {"consumer": "one", "limit": 5}, tokens["feed"])
    handled = [delivery["id"] for delivery in service.post(*pull)["deliveries"]]
    service.post(f"{group}/ack", {"ids": handled}, tokens["feed"])
    pending = service.post(*pull)["deliveries"]

    cursor = service.feed(tokens["feed"])[1]
    running.deal()
    flip = running.flip(0, key="the first flip")
    eventually(lambda: service.get("/v1/stats")["games_ended"] == 2)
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
    }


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
    main()
