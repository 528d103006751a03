"""Moving many events: export, the feed, a group, restore and archive."""

import compileall
import itertools
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

import psutil
from more_itertools import flatten

from benchmarks import report
from benchmarks.waits import Flipper
from tests.support.api import ok
from tests.support.app import SECRET
from tests.support.process import WAR, Service, environment
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

GAMES, FEWER_GAMES, TURNS = 500, 150, 5
TARGETS = {"parquet": (0.6, 0.3), "ndjson": (0.45, 0.3), "csv": (0.45, 0.3)}
"""For an export in each format, from Redis and from the archive."""


class Job(NamedTuple):
    name: str
    run: Callable[[], float | None]
    """Returns the command's peak memory in MiB, if it is a command."""
    target: float | None


def run(folder: Path) -> None:
    # A command's start is timed too, and an installed one has its bytecode.
    for package in ("events", "projections", "service"):
        compileall.compile_dir(Path(__file__).parents[1] / package, quiet=1)

    with filled(folder / "fewer", FEWER_GAMES) as store:
        flipper, memory = Flipper(store.service), {}
        own_archive = Job("`war archive`", partial(store.war, "archive"), None)
        rebuild = Job("`war rebuild`", partial(store.war, "rebuild"), None)
        for job in *store.jobs()[:-1], rebuild, own_archive, *store.exports(archived=True):
            waits = flipper.beside(lambda job=job: memory.update({job.name: job.run()}))
            report.judge(f"the longest flip beside {job.name}", max(waits), "ms", most=100)

    with filled(folder / "all", GAMES) as store:
        floors = _measure(store, store.jobs(), memory)
        store.war("archive")
        floors += _measure(store, store.exports(archived=True), memory)
        rates = [store.events / ms * 1000 for ms in floors]
        report.figure(f"the floor, on {store.events:,} events", rates, "events a second")


def _measure(store: "Store", jobs: list[Job], memory: dict[str, float | None]) -> list[float]:
    """Runs the jobs in turns, with the floor between them. Returns the floor's times."""
    peaks: dict[str, list[float | None]] = {job.name: [] for job in jobs}
    steps = [lambda job=job: peaks[job.name].append(job.run()) for job in jobs]
    times = report.in_turns(TURNS, *flatten((store.floor, step) for step in steps))
    for job, floor, own in zip(jobs, times[::2], times[1::2], strict=True):
        report.figure(job.name, [store.events / ms * 1000 for ms in own], "events a second")
        report.ratio("  as a share of the floor", floor, own, least=job.target)
        if fewer := memory[job.name]:
            peak = max(peaks[job.name])
            label = f"  its {peak:.0f} MiB, to that for {FEWER_GAMES} games"
            report.judge(label, peak / fewer, "x", most=1.2)
    return list(flatten(times[::2]))


@contextmanager
def filled(folder: Path, games: int) -> Iterator["Store"]:
    # The append-only file is not rewritten, since that would run beside one job and not another.
    with (
        RedisServer(folder / "redis", auto_aof_rewrite_percentage=0) as redis,
        RedisServer(folder / "empty", auto_aof_rewrite_percentage=0) as empty,
        Service(folder, redis_url=redis.url, workers=1) as service,
    ):
        events = sum(service.played().receipts[-1]["version"] for _ in range(games))
        eventually(lambda: service.get("/v1/stats")["games_ended"] == games, 60)
        yield Store(service, redis, empty, events)


class Store:
    """A service full of ended games, and an empty Redis to restore them into."""

    def __init__(self, service: Service, redis: RedisServer, empty: RedisServer, events: int):
        self.service, self.redis, self.empty, self.events = service, redis, empty, events
        self.folder, self.token = service.folder, service.token("feed")
        self.war("backup", self.folder / "backup")

    def jobs(self) -> list[Job]:
        """The last archives what the one before it has restored."""
        return [
            *self.exports(),
            Job("the feed as NDJSON", self.read_feed, 0.7),
            Job("a group", self.consume, 0.22),
            Job("`war restore`", self.restore, 0.18),
            Job("`war archive`", partial(self.war, "archive", env=self._restored()), 0.15),
        ]

    def exports(self, archived: bool = False) -> list[Job]:
        source = "the archive" if archived else "Redis"
        return [
            Job(f"export from {source} to {form}", partial(self.export, form), least[archived])
            for form, least in TARGETS.items()
        ]

    def floor(self) -> None:
        """redis-py reads the feed, a thousand entries at a time, and writes the lines to a file."""
        start, count = "-", 0
        with (self.folder / "floor.ndjson").open("wb") as file:
            while entries := self.redis.client.xrange("war:{0}:feed", start, count=1000):
                file.write(b"\n".join([fields[b"event"] for _, fields in entries]) + b"\n")
                start, count = b"(" + entries[-1][0], count + len(entries)
        self._require_all(count)

    def export(self, form: str) -> float:
        output = self.folder / f"{uuid4()}.{form}"
        return self.war("export", "--output", output, "--token", self.token)

    def read_feed(self) -> None:
        headers = {"Accept": "application/x-ndjson", "Accept-Encoding": "identity"}
        read = partial(self.service.call, "GET", "/v1/feed", token=self.token, headers=headers)
        cursor, count, lines = "", 0, 1000
        with (self.folder / "feed.ndjson").open("wb") as file:
            while lines == 1000:
                page = read(params={"cursor": cursor}).raise_for_status()
                file.write(page.content)
                cursor, lines = page.headers["Feed-Cursor"], page.content.count(b"\n")
                count += lines
        self._require_all(count)

    def consume(self) -> None:
        """Pulls and acknowledges as examples/group_consumer.py does."""
        path, count, ids = f"/v1/feed/groups/{uuid4()}", 0, []
        call = partial(self.service.call, token=self.token, headers={"Accept-Encoding": "identity"})
        ok(call("PUT", path))
        # Beside a client that flips, the feed never runs dry.
        while count < self.events:
            order = {"consumer": "one", "limit": 1000, "ack": ids}
            ids = [each["id"] for each in ok(call("POST", f"{path}/pull", order))["deliveries"]]
            if not ids:
                self._require_all(count)
            count += len(ids)
        ok(call("POST", f"{path}/ack", {"ids": ids}))
        self._require_all(count - ok(call("GET", path))["pending"])

    def restore(self) -> float:
        self.empty.client.flushall()
        # An archive that is set aside takes no time to remove.
        with suppress(FileNotFoundError):
            (self.folder / "restored").rename(self.folder / str(uuid4()))
        return self.war("restore", self.folder / "backup", env=self._restored())

    def _restored(self) -> dict[str, str]:
        places = {"data_dir": self.empty.folder, "archive_url": self.folder / "restored"}
        return environment(redis_url=self.empty.url, secret=SECRET, **places)

    def war(self, *arguments: object, env: dict[str, str] | None = None) -> float:
        """Runs a command, and returns its peak memory in MiB, with that of its children."""
        log, peak, children = self.folder / "command.log", 0, []
        with log.open("w") as output:
            command = psutil.Popen(
                [WAR, *map(str, arguments)],
                env=env or self.service.environment(),
                stdout=output,
                stderr=subprocess.STDOUT,
            )
            for look in itertools.count():
                if command.poll() is not None:
                    break
                with suppress(psutil.NoSuchProcess):
                    # Seldom, since it reads the list of all processes.
                    children = children if look % 25 else command.children()
                    peak = max(peak, sum(each.memory_info().rss for each in (command, *children)))
                time.sleep(0.02)
        if command.returncode:
            raise RuntimeError(log.read_text())
        return peak / 2**20

    def _require_all(self, count: int) -> None:
        if count < self.events:
            raise RuntimeError(f"only {count} of {self.events} events were read")
