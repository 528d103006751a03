"""A flip beside one address that has no token and does its worst for a minute.

Each case has a new service, at the default settings but for a cap on Redis's memory. The neighbour
is a process of its own at 127.0.0.2, an address that Linux has and macOS must be given.
"""

import asyncio
import json
import resource
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

import redis

from benchmarks import report
from benchmarks.events import ENDLESS
from service.settings import Settings
from tests.support.process import Service

SECONDS, IDLE_SECONDS, CAP_MIB = 60, 5, 64
FLIPPERS = 8
"""Connections that flip in turn, so that some are on whichever worker the neighbour is on."""


class Connection:
    """One of the neighbour's. An HTTP library would take the processor from the service."""

    def __init__(self, port: int, statuses: Counter[str]) -> None:
        self._port, self._statuses = port, statuses

    async def open(self) -> None:
        self.reader, self.writer = await asyncio.open_connection(
            "127.0.0.1", self._port, local_addr=("127.0.0.2", 0)
        )

    async def send(self, request: str, body: bytes = b"", length: int = 0, **headers: str) -> None:
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        head = f"{request} HTTP/1.1\r\nHost: x\r\nContent-Length: {length or len(body)}\r\n{lines}"
        self.writer.writelines([f"{head}\r\n".encode(), body])
        await self.writer.drain()

    async def head(self) -> str:
        head = (await self.reader.readuntil(b"\r\n\r\n")).decode().lower()
        self._statuses[head.split()[1]] += 1
        return head

    async def call(self, request: str, body: bytes = b"", token: str = "") -> bytes | None:
        """Returns the reply's body, or None for a refusal."""
        await self.send(request, body, **({"Authorization": f"Bearer {token}"} if token else {}))
        head = await self.head()
        reply = await self.reader.readexactly(int(head.split("content-length:")[1].split()[0]))
        return reply if head.startswith("http/1.1 2") else None

    async def create(self, **order: Any) -> tuple[str, dict[str, Any]]:
        """Returns a new game's path and the reply, asking until there is one."""
        body = encoded(**{"seats": ["Ann", "Bob"], **order})
        while not (reply := await self.call("POST /v1/games", body)):
            pass
        created = json.loads(reply)
        return f"/v1/games/{created['game']['id']}", created


class Neighbour:
    """What a connection can do again and again. All share one game of the neighbour's own."""

    def __init__(self, path: str, created: dict[str, Any]) -> None:
        self._path, self._host = path, created["tokens"]["host"]
        self._receipts = encoded(receipts=[created["receipt"]] * 1000)
        self._player: Connection | None = None

    async def audit(self, connection: Connection) -> None:
        await connection.call(f"POST {self._path}/audit", self._receipts)

    async def ask_little(self, connection: Connection) -> None:
        for path in ("/healthz", self._path, "/v1/keys"):
            await connection.call(f"GET {path}")

    async def be_refused(self, connection: Connection) -> None:
        await connection.call("GET /no-such-route")
        await connection.call("GET /v1/feed", token="guessed")
        await connection.call("POST /v1/games", encoded(seats=[]))

    async def load_pages(self, connection: Connection) -> None:
        for path in ("/", "/web/main.js", "/openapi.json"):
            await connection.call(f"GET {path}")

    async def dispute(self, connection: Connection) -> None:
        path, created = await connection.create(seats=list("ABCDEFGH"))
        complaint = encoded(claim="Unfair.", receipts=[created["receipt"]] * 180)
        for seat in created["tokens"]["seats"]:
            await connection.call(f"POST {path}/disputes", complaint, seat)

    async def play(self, connection: Connection) -> None:
        path, created = await connection.create(**ENDLESS)
        await connection.call(
            f"POST {path}/actions", encoded(type="play"), created["tokens"]["host"]
        )

    async def watch(self, connection: Connection) -> None:
        """The first connection plays the game, and the others watch."""
        self._player = self._player or connection
        if connection is self._player:
            a_round = encoded(type="play", rounds=1)
            await connection.call(f"POST {self._path}/actions", a_round, self._host)
        else:
            await connection.send(f"GET {self._path}/events", Accept="text/event-stream")
            if (await connection.head()).startswith("http/1.1 200"):
                while await connection.reader.read(1 << 16):
                    pass
            raise ConnectionError

    async def idle(self, connection: Connection) -> None:
        await connection.head()
        raise ConnectionError

    async def leave_unfinished(self, connection: Connection) -> None:
        await connection.send(f"POST {self._path}/audit", _ALMOST_A_MIB, length=1 << 20)
        await self.idle(connection)


Step = Callable[[Neighbour, Connection], Awaitable[None]]
_ALMOST_A_MIB = b" " * ((1 << 20) - 1)
CASES: list[tuple[str, Step, int]] = [
    ("audits with 1,000 receipts", Neighbour.audit, 1),
    ("audits with 1,000 receipts", Neighbour.audit, 200),
    ("cheap requests", Neighbour.ask_little, 500),
    ("refusals", Neighbour.be_refused, 500),
    ("pages", Neighbour.load_pages, 500),
    ("disputes with 180 receipts", Neighbour.dispute, 20),
    ("plays of looping games", Neighbour.play, 200),
    ("viewers of its game in play", Neighbour.watch, 1001),
    ("idleness", Neighbour.idle, 10_000),
    ("unfinished bodies of 1 MiB", Neighbour.leave_unfinished, 1200),
]


def run(folder: Path) -> None:
    _, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (min(hard, 16_384), hard))
    for number, (name, step, connections) in enumerate(CASES):
        settings = {"rate_limit": Settings().rate_limit, "redis_memory": CAP_MIB}
        with Service(folder / str(number), **settings) as service, ProcessPoolExecutor(1) as pool:
            flipper = Flipper(service)
            idle = flipper.slowest_median(IDLE_SECONDS)
            neighbour = pool.submit(_behave, service.port, step, connections)
            beside = flipper.slowest_median(SECONDS)
            print(f"  {name}, on {connections:,} connections: {dict(neighbour.result())}")
            report.figure(f"  another's flip, which takes {idle:.1f} ms when idle", [beside], "ms")
            report.judge("  to its idle time", beside / idle, "x", most=5)
            report.judge("  flips that failed", flipper.failed, "", most=0)
            report.judge("  Redis's memory at its peak", _redis_peak(service), "MiB", most=CAP_MIB)
            report.figure("  the larger worker's memory at its peak", [flipper.worker_peak], "MiB")


class Flipper:
    """Flips 20 times a second from 127.0.0.1, so that each second of the minute counts alike."""

    def __init__(self, service: Service) -> None:
        self._game = service.create(**ENDLESS)
        self._game.deal()
        self._seats, self._workers = cycle(self._game.seats), service.workers
        self._connections = [HTTPConnection("127.0.0.1", service.port) for _ in range(FLIPPERS)]
        self.failed, self.worker_peak = 0, 0.0

    def slowest_median(self, seconds: float) -> float:
        """The median flip, in milliseconds, of the connection on which that is longest."""
        times: dict[HTTPConnection, list[float]] = {each: [] for each in self._connections}
        end, workers = time.monotonic() + seconds, self._workers()
        while time.monotonic() < end:
            for connection, own in times.items():
                own += report.in_turns(1, partial(self._flip, connection))[0]
                time.sleep(max(0, 0.05 - own[-1] / 1000))
            sizes = [worker.memory_info().rss / 2**20 for worker in workers]
            self.worker_peak = max(self.worker_peak, *sizes)
        return max(map(median, times.values()))

    def _flip(self, connection: HTTPConnection) -> None:
        headers = {"Authorization": f"Bearer {next(self._seats)}"}
        connection.request("POST", f"{self._game.path}/actions", b'{"type":"flip"}', headers)
        response = connection.getresponse()
        response.read()
        self.failed += response.status != 200


def encoded(**body: Any) -> bytes:
    return json.dumps(body, separators=(",", ":")).encode()


def _redis_peak(service: Service) -> float:
    path = str(service.settings["data_dir"] / "redis.sock")
    with redis.Redis(unix_socket_path=path, protocol=2) as client:
        return client.info("memory")["used_memory_peak"] / 2**20


def _behave(port: int, step: Step, connections: int) -> Counter[str]:
    """Runs the step on each connection until the time is up. Returns the replies, by status."""
    statuses: Counter[str] = Counter()

    async def repeat(neighbour: Neighbour) -> None:
        connection = Connection(port, statuses)
        while True:
            try:
                await connection.open()
                try:
                    while True:
                        await step(neighbour, connection)
                finally:
                    connection.writer.transport.abort()
            except (ConnectionError, TimeoutError, asyncio.IncompleteReadError):
                statuses["closed"] += 1

    async def behave() -> None:
        first = Connection(port, statuses)
        await first.open()
        neighbour = Neighbour(*await first.create(**ENDLESS))
        await asyncio.gather(*(repeat(neighbour) for _ in range(connections)))

    with suppress(TimeoutError):
        asyncio.run(asyncio.wait_for(behave(), SECONDS))
    return statuses
