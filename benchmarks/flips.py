"""Flips over HTTP: 2 workers, 32 connections, and an fsync before each reply."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks import peer, report
from benchmarks.load import CONNECTIONS, Load, wrk
from service.runtime import children
from tests.support.api import Api
from tests.support.process import Service
from tests.support.redis_server import RedisServer

TURNS, SECONDS = 7, 4
GAMES_EACH = 8
WANDERING = "ours, wandering between workers"


def run(folder: Path) -> None:
    with ExitStack() as stack:
        own_redis, floor_redis = (stack.enter_context(RedisServer(folder / name)) for name in "ab")
        ours = stack.enter_context(Service(folder, redis_url=own_redis.url, workers=2))
        database = str(folder / "peer.sqlite")
        aggregates = peer.application(database, cached=False)
        floor_url = stack.enter_context(gunicorn("benchmarks.floor:app", floor_redis.url))
        peer_url = stack.enter_context(gunicorn("benchmarks.peer:create_app()", database))

        def load(url: str, games: list[str], script: str = "flip") -> Load:
            lines = (f"{number % CONNECTIONS} {game}\n" for number, game in enumerate(games))
            (folder / "games").write_text("".join(lines))
            return wrk(url, script, SECONDS, folder / "games", shared=script == "wander")

        turns = [
            (
                load(ours.url, [dealt(ours) for _ in range(CONNECTIONS * GAMES_EACH)]),
                load(ours.url, [dealt(ours) for _ in range(CONNECTIONS * GAMES_EACH)], "wander"),
                load(floor_url, [f"/{number} - -" for number in range(CONNECTIONS)]),
                load(
                    peer_url, [f"/{peer.new_game(aggregates).id} - -" for _ in range(CONNECTIONS)]
                ),
            )
            for _ in range(TURNS + 1)
        ]

    # The first turn warms up.
    sides = dict(
        zip(("ours", WANDERING, "the floor", "the peer"), zip(*turns[1:], strict=True), strict=True)
    )
    rates = {name: [load.per_second for load in loads] for name, loads in sides.items()}
    tails = {name: [load.p99_ms for load in loads] for name, loads in sides.items()}
    for name in sides:
        report.figure(name, rates[name], "a second")
        report.figure(f"{name}, 99th percentile", tails[name], "ms")
    report.ratio("flips a second, ours to the peer", rates["ours"], rates["the peer"], least=1.5)
    report.ratio("flips a second, ours to the floor", rates["ours"], rates["the floor"], least=0.65)
    report.ratio("wandering, to the peer", rates[WANDERING], rates["the peer"], least=1.5)
    report.ratio("wandering, to the floor", rates[WANDERING], rates["the floor"], least=0.65)
    report.ratio("99th percentile, ours to the peer", tails["ours"], tails["the peer"], most=1)


def dealt(service: Api) -> str:
    game = service.create()
    game.deal()
    return f"{game.path}/actions {' '.join(game.seats)}"


@contextmanager
def gunicorn(app: str, store: str) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        options = ["--workers", "2", "--worker-class", "gevent", "--log-level", "warning"]
        server = children.start(
            [
                sys.executable,
                "-m",
                "gunicorn",
                app,
                *options,
                "--no-control-socket",
                "--bind",
                f"fd://{listener.fileno()}",
            ],
            env={**os.environ, "STORE": store},
            pass_fds=[listener.fileno()],
        )
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            children.stop(server)
