"""Flips over HTTP: 2 workers, 32 connections, and an fsync before each reply."""

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from benchmarks import peer, report
from benchmarks.load import CONNECTIONS, Load, wrk
from service.runtime import children
from tests.support.api import Api
from tests.support.process import Service
from tests.support.redis_server import RedisServer

TURNS, SECONDS = 9, 3
GAMES_EACH = 8
OURS, KEYED, WANDERING = "ours", "ours, as the page sends them", "ours, wandering between workers"
FLOOR, PEER = "the floor", "the peer"
NEVER_REACHED = 1_000_000
"""A rate limit at which every flip is counted, and none from the one address is refused."""


def run(folder: Path) -> None:
    with ExitStack() as stack:
        a, b, c = (stack.enter_context(RedisServer(folder / name)).url for name in "abc")
        ours = stack.enter_context(Service(folder / "ours", redis_url=a, workers=2))
        limited = stack.enter_context(
            Service(folder / "limited", redis_url=b, workers=2, rate_limit=NEVER_REACHED)
        )
        database = str(folder / "peer.sqlite")
        aggregates = peer.application(database, cached=False)
        floor_url = stack.enter_context(gunicorn("benchmarks.floor:app", c))
        peer_url = stack.enter_context(gunicorn("benchmarks.peer:create_app()", database))

        def load(url: str, games: list[str], script: str = "flip") -> Load:
            lines = (f"{number % CONNECTIONS} {game}\n" for number, game in enumerate(games))
            (folder / "games").write_text("".join(lines))
            return wrk(url, script, SECONDS, folder / "games", shared=script == "wander")

        def play(service: Service, script: str) -> Load:
            games = [dealt(service) for _ in range(CONNECTIONS * GAMES_EACH)]
            # The projections take in the new games before the flips are timed.
            time.sleep(0.5)
            return load(service.url, games, script)

        turns = [
            {
                WANDERING: play(ours, "wander"),
                KEYED: play(limited, "keyed"),
                OURS: play(ours, "flip"),
                FLOOR: load(floor_url, [f"/{number} - -" for number in range(CONNECTIONS)]),
                PEER: load(
                    peer_url, [f"/{peer.new_game(aggregates).id} - -" for _ in range(CONNECTIONS)]
                ),
            }
            for _ in range(TURNS + 1)
        ]

    # The first turn warms up.
    rates = {side: [turn[side].per_second for turn in turns[1:]] for side in turns[0]}
    tails = {side: [turn[side].p99_ms for turn in turns[1:]] for side in turns[0]}
    for side in rates:
        report.figure(side, rates[side], "a second")
        report.figure(f"{side}, 99th percentile", tails[side], "ms")
    report.ratio("flips a second, ours to the peer", rates[OURS], rates[PEER], least=1.6)
    report.ratio("flips a second, ours to the floor", rates[OURS], rates[FLOOR], least=0.72)
    report.ratio("as the page sends them, to ours", rates[KEYED], rates[OURS], least=0.9)
    report.ratio("wandering, to the peer", rates[WANDERING], rates[PEER], least=1.5)
    report.ratio("wandering, to the floor", rates[WANDERING], rates[FLOOR], least=0.65)
    report.ratio("99th percentile, ours to the peer", tails[OURS], tails[PEER], most=1)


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
