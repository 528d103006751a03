"""The results log: proofs, the monitor and memory at a million entries, and flips beside it."""

import random
import shutil
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from benchmarks import report
from benchmarks.flips import GAMES_EACH, dealt
from benchmarks.load import CONNECTIONS, wrk
from events.redis import keys
from projections.changes import Changes
from projections.standings import Tally
from tests.support.app import App
from tests.support.nodes import app_at
from tests.support.process import WAR, Service
from tests.support.redis_server import RedisServer
from tests.support.results_log import append, made_up, made_up_id
from tests.support.waiting import eventually

SIZES = FEW, SOME, MANY = 10_000, 100_000, 1_000_000
PLAYERS, PROOFS, RUNS = 1000, 500, 3
TURNS, SECONDS, GAMES_A_SECOND = 9, 3, 5


def run(folder: Path) -> None:
    at_size(folder / "sizes")
    flips(folder / "flips")


def at_size(folder: Path) -> None:
    with ExitStack() as stack:
        services = {size: stack.enter_context(filled(folder / str(size), size)) for size in SIZES}

        def prove(size: int) -> None:
            game = made_up_id(random.randrange(size))
            services[size].http.get(f"/v1/games/{game}/proof").raise_for_status()

        few, many = report.in_turns(PROOFS, lambda: prove(FEW), lambda: prove(MANY))
        report.figure(f"a proof, of {MANY:,} entries", many, "ms")
        report.ratio(f"to a proof of {FEW:,}", many, few, most=2)

        kept = ("--since", folder / "checkpoint", "--save", folder / "checkpoint")
        seconds, peaks = zip(*(monitor(services[MANY]) for _ in range(RUNS)), strict=True)
        rates = sorted(MANY / each for each in seconds)
        report.judge("war log verify, whole", rates[RUNS // 2], "entries a second", least=100_000)
        report.figure("  its memory", peaks, "MiB")
        fewer = monitor(services[SOME])[1]
        report.judge(f"  to that for {SOME:,} entries", max(peaks) / fewer, "x", most=1.2)
        monitor(services[MANY], *kept)
        report.figure("  with nothing new", [monitor(services[MANY], *kept)[0]], "s")
        on_disk = (folder / "checkpoint.sqlite").stat().st_size
        report.figure("  its file, for each entry", [on_disk / MANY], "bytes")


@contextmanager
def filled(folder: Path, size: int) -> Iterator[Service]:
    """A service whose log has made-up results, put in by its own append, and their standings."""
    with RedisServer(folder / "redis", appendonly="no") as redis:
        settings = {"archive_url": str(folder / "archive")}
        app = app_at(redis.url, folder, **settings)
        players = [app.register(f"Player {number}")["id"] for number in range(PLAYERS)]
        store = app.services.results_log.store
        append(store, made_up(size, players))
        show_standings(app, size, players)

        def bytes_for_an_entry() -> list[float]:
            own = (keys.LOG_HEAD(), keys.LOG_TILES(), keys.LOG_INDEX(), keys.LOG_RECENT())
            return [sum(redis.client.memory_usage(key, samples=0) or 0 for key in own) / size]

        with_tiles = bytes_for_an_entry()
        store.tiles.move_to_archive(), app.log_results()
        if size == MANY:
            report.figure("Redis's memory for an entry, with no archive", with_tiles, "bytes")
            report.figure("  and with one", bytes_for_an_entry(), "bytes")
        with Service(folder, redis_url=redis.url, log_level="warning", **settings) as service:
            yield service


def show_standings(app: App, size: int, players: list[str]) -> None:
    tallies: dict[str, Tally] = defaultdict(Tally)
    for result in made_up(size, players):
        winner, loser = (tallies[player] for player in result.players)
        winner.wins, winner.wars_won = winner.wins + 1, winner.wars_won + result.wars_won[0]
        loser.losses, loser.wars_won = loser.losses + 1, loser.wars_won + result.wars_won[1]
    app.project()
    model = app.services.read_models.live("standings")
    changes, start = Changes(model, []), model.checkpoint()
    for player, tally in tallies.items():
        changes.put(player, tally), changes.index(tally.score + player)
    assert changes.commit(start, start.cursor, start.seen)


def monitor(service: Service, *options: object) -> tuple[float, float]:
    """Returns the seconds from the command's start to its end, and its peak memory in MiB."""
    command = [WAR, "log", "verify", "--key", service.get("/v1/log")["key"], *map(str, options)]
    start, peak, quiet = time.perf_counter(), 0, subprocess.DEVNULL
    with psutil.Popen(command, env=service.environment(), stdout=quiet, stderr=quiet) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, process.memory_info().rss)
            time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - start, peak / 2**20


def flips(folder: Path) -> None:
    with ExitStack() as stack:
        sides = []
        for name, source in (("with", None), ("without", without_the_log(folder / "source"))):
            redis = stack.enter_context(RedisServer(folder / name))
            service = stack.enter_context(Service(folder / name, source, redis_url=redis.url))
            sides.append((service, [service.register(name) for name in ("Ann", "Bob")], redis))

        def load(service: Service, players: list[dict], redis: RedisServer) -> tuple[float, float]:
            """Returns flips a second, and the CPU time of the workers and Redis for each."""
            games = range(CONNECTIONS * GAMES_EACH)
            lines = (f"{number % CONNECTIONS} {dealt(service)}\n" for number in games)
            (folder / "games").write_text("".join(lines))
            processes = [*service.workers(), psutil.Process(redis.process.pid)]
            with results_coming(service, players):
                before = sum(sum(each.cpu_times()[:2]) for each in processes)
                done = wrk(service.url, "flip", SECONDS, folder / "games")
                after = sum(sum(each.cpu_times()[:2]) for each in processes)
            return done.per_second, (after - before) / done.requests

        # The first turn warms up.
        turns = [[load(*side) for side in sides] for _ in range(TURNS + 1)][1:]
        eventually(lambda: sides[0][0].get("/v1/log")["size"])
    (rates, cpu), (rates_without, cpu_without) = (
        zip(*side, strict=True) for side in zip(*turns, strict=True)
    )
    report.figure("flips with the log", rates, "a second")
    report.ratio("to those without", rates, rates_without, least=0.97)
    report.ratio("CPU time for a flip, to that without", cpu, cpu_without)


@contextmanager
def results_coming(service: Service, players: list[dict]) -> Iterator[None]:
    """Counted games keep ending, so that the log appends and signs at every one of its turns."""
    is_over = threading.Event()

    def play() -> None:
        while not is_over.wait(1 / GAMES_A_SECOND):
            service.match(*players, rules={"max_rounds": 1})

    thread = threading.Thread(target=play)
    thread.start()
    try:
        yield
    finally:
        is_over.set(), thread.join()


def without_the_log(copy: Path) -> Path:
    """No setting turns the log off, so this is a copy of the source that lacks its jobs."""
    for package in ("events", "projections", "service"):
        shutil.copytree(Path(__file__).parents[1] / package, copy / package)
    jobs = copy / "service/runtime/jobs.py"
    lines = jobs.read_text().splitlines(keepends=True)
    kept = [line for line in lines if "(services.results_log." not in line]
    assert len(kept) == len(lines) - 3
    jobs.write_text("".join(kept))
    return copy
