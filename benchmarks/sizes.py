"""What a game costs to keep, and to archive."""

import random
import time
from pathlib import Path

from benchmarks import report
from events.redis import topology
from events.redis.client import RedisClient
from tests.support.app import App
from tests.support.redis_server import RedisServer

GAMES = 60


def run(folder: Path) -> None:
    with RedisServer(folder, appendfsync="no") as redis:
        app = App(RedisClient(topology.from_url(redis.url, 10)), folder)
        events = sum(_played_flip_by_flip(app) for _ in range(GAMES))
        app.project()

        def memory(*patterns: str) -> int:
            keys = (key for pattern in patterns for key in redis.client.scan_iter(pattern))
            return sum(redis.client.memory_usage(key, samples=0) for key in keys)

        streams, feed = memory("war:*:game:*"), memory("war:*:feed")
        report.figure("events in a game", [events / GAMES], "")
        report.figure("an event in its game's stream", [streams / events], "bytes")
        report.figure("an event in the feed", [feed / events], "bytes")
        report.judge(
            "an event, stream and feed together", (streams + feed) / events, "bytes", most=450
        )
        report.figure(
            "a game's names, token digests and snapshot",
            [memory("*:people:*", "*:snapshot:*") / GAMES],
            "bytes",
        )
        report.figure("a game in the projections, for ever", [memory("*views*") / GAMES], "bytes")

        before, keyed = redis.client.info("memory")["used_memory"], 2000
        for number in range(keyed):
            app.post("/v1/players", {"name": f"Player {number}"}, key=f"{number:016}")
        records = memory("*:request:*")
        players = redis.client.info("memory")["used_memory"] - before - records
        report.figure("an Idempotency-Key, for a day", [records / keyed], "bytes")
        report.figure("a registered player", [players / keyed], "bytes")

        start = time.perf_counter()
        list(app.services.archiver.run(0))
        report.figure("archiving a game", [(time.perf_counter() - start) * 1000 / GAMES], "ms")
        archived = sum(path.stat().st_size for path in folder.glob("archive/*/*.war"))
        report.figure("an event in the archive", [archived / events], "bytes")
        report.judge("a stream to its archive file", streams / archived, "x", least=10)


def _played_flip_by_flip(app: App) -> int:
    """At a person's uneven pace, which takes more room than `play` does."""
    game = app.create()
    view = game.deal()["game"]
    while view["waiting"]:
        app.clock.advance(random.uniform(0.3, 3))
        view = game.flip(random.choice(view["waiting"]))["game"]
    return view["version"]
