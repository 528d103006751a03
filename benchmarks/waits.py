"""How long a flip waits beside heavy work, on a single worker."""

import resource
import socket
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import fmean, median

from benchmarks import report
from benchmarks.events import ENDLESS
from tests.support.api import Game, ok
from tests.support.process import Service
from tests.support.redis_server import free_port

VIEWERS, DEAD_WEBHOOKS = 2000, 19


def run(folder: Path) -> None:
    with Service(folder, workers=1) as service:
        flipper = Flipper(service)
        report.figure("a flip with nothing beside it", flipper.beside(partial(time.sleep, 1)), "ms")
        longest: dict[str, list[float]] = {}
        for _ in range(5):
            game = service.create(**ENDLESS)
            work = {"play": partial(game.send, "play", game.host)}
            for name, route in {
                "replay": "?round=10000",
                "record": "/record",
                "audit": "/audit",
            }.items():
                work[name] = partial(_download, service, game.path + route)
            for name, job in work.items():
                longest.setdefault(name, []).append(max(flipper.beside(job)))
        for name, waits in longest.items():
            report.figure(f"the longest flip beside one {name} of 10,000 rounds", waits, "ms")
            report.judge("  the longest of all", max(waits), "ms", most=100)
        _with_viewers(service, flipper)
        _standings_delay(service)
    _with_dead_webhooks(folder / "webhooks")


class Flipper:
    def __init__(self, service: Service) -> None:
        self._service = service

    def beside(self, job: Callable[[], object]) -> list[float]:
        """The times of flips, one after another, for as long as the job runs."""
        game, times = self._service.create(**ENDLESS), []
        game.deal()
        connection, seats = HTTPConnection("127.0.0.1", self._service.port), cycle(game.seats)
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(job)
            while not running.done():
                start = time.perf_counter()
                headers = {"Authorization": f"Bearer {next(seats)}"}
                connection.request("POST", f"{game.path}/actions", b'{"type":"flip"}', headers)
                _read(connection)
                times.append((time.perf_counter() - start) * 1000)
            running.result()
        return times


def _download(service: Service, path: str) -> None:
    connection = HTTPConnection("127.0.0.1", service.port)
    connection.request("GET", path)
    _read(connection)


def _read(connection: HTTPConnection) -> None:
    response = connection.getresponse()
    if response.read() and response.status != 200:
        raise RuntimeError(f"a request got {response.status}")


def _with_viewers(service: Service, flipper: Flipper) -> None:
    def rounds(game: Game) -> None:
        for _ in range(5):
            game.play(rounds=1)
            time.sleep(0.5)

    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 8192), hard))
    watched = service.create(**ENDLESS)
    ask = f"GET {watched.path}/events HTTP/1.1\r\nHost: x\r\nAccept: text/event-stream\r\n\r\n"
    with ExitStack() as stack:
        for _ in range(VIEWERS):
            viewer = stack.enter_context(socket.create_connection(("127.0.0.1", service.port)))
            viewer.sendall(ask.encode())
            viewer.recv(1)
        times = flipper.beside(partial(rounds, watched))
        memory = service.workers()[0].memory_info().rss / 2**20
    report.figure(f"a flip beside {VIEWERS:,} viewers of a game in play", times, "ms")
    report.figure("that worker's memory", [memory], "MiB")


def _with_dead_webhooks(folder: Path) -> None:
    """Nothing listens where they deliver, and every flip is an event for each."""
    host = f"127.0.0.1:{free_port()}"
    hook = {"url": f"http://{host}/", "types": ["card_flipped"]}
    with (
        Service(folder / "without", workers=1) as without,
        Service(folder / "with", workers=1, webhook_hosts=host) as service,
    ):
        admin, pause = service.token("admin"), partial(time.sleep, 2)
        for number in range(DEAD_WEBHOOKS):
            ok(service.call("PUT", f"/v1/webhooks/dead-{number}", hook, admin))
        turns = [[Flipper(each).beside(pause) for each in (without, service)] for _ in range(9)]
    alone, beside = ([fmean(times) for times in side] for side in zip(*turns, strict=True))
    report.ratio(f"a flip's mean beside {DEAD_WEBHOOKS} dead webhooks, to none", beside, alone)
    report.judge("  the longest", max(max(times) for _, times in turns), "ms", most=100)


def _standings_delay(service: Service) -> None:
    players, delays = [service.register(name) for name in "AB"], []
    for played in range(1, 21):
        service.match(*players)
        start = time.perf_counter()
        while service.get(f"/v1/players/{players[0]['id']}")["games"] < played:
            time.sleep(0.005)
        delays.append((time.perf_counter() - start) * 1000)
    report.figure("from a game's end to the standings", [median(delays)], "ms")
    report.judge("the longest of those", max(delays), "ms", most=1000)
