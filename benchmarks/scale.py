"""The same requests with more games and players stored, and a worker's memory meanwhile."""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from itertools import cycle
from pathlib import Path
from uuid import uuid4

from benchmarks import report
from benchmarks.events import ENDLESS
from benchmarks.load import wrk
from tests.support.process import Service
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

FEW, SOME, MANY = 100, 10_000, 100_000
REPEATS = 300


def run(folder: Path) -> None:
    with ExitStack() as stack:
        servers = {
            size: stack.enter_context(RedisServer(folder / str(size), appendfsync="no"))
            for size in (FEW, SOME, MANY)
        }
        services = {
            size: stack.enter_context(
                Service(redis.folder, redis_url=redis.url, log_level="warning")
            )
            for size, redis in servers.items()
        }
        for number in range(FEW // 2):
            players = (services[FEW].register(f"{side}{number}") for side in "AB")
            services[FEW].match(*players, rules={"max_rounds": 1})
        _fill(services[SOME], SOME)
        memory = [_fill(services[MANY], size) for size in (SOME, MANY)]
        report.figure(f"a worker after {SOME:,} games", memory[:1], "MiB")
        report.figure(f"a worker after {MANY:,} games", memory[1:], "MiB")
        report.ratio("a worker's memory, the one to the other", memory[1:], memory[:1], most=1.1)

        for redis in servers.values():
            eventually(lambda redis=redis: not redis.client.info()["aof_rewrite_in_progress"], 300)
            redis.client.config_set("appendfsync", "always")
        requests = {size: _requests(service) for size, service in services.items()}
        for name in requests[MANY]:
            few, some, many = report.in_turns(REPEATS, *(each[name] for each in requests.values()))
            report.figure(f"{name}, with {MANY:,} games and players", many, "ms")
            report.ratio(f"  to that with {SOME:,}", many, some, most=1.2)
            report.ratio(f"  to that with {FEW:,} players", many, few, most=1.2)


def _fill(service: Service, games: int) -> float:
    """Returns the larger worker's memory once there are so many games, and as many players."""
    while (stored := service.get("/v1/stats")["games_ended"]) < games:
        wrk(service.url, "fill", 1 if games - stored < 5000 else 5, uuid4().hex[:8], connections=16)
        eventually(lambda: service.get("/v1/stats")["checkpoint"]["lag"] == 0, 120)
    return max(worker.memory_info().rss for worker in service.workers()) / 2**20


def _requests(service: Service) -> dict[str, Callable[[], object]]:
    game, support = service.create("Needle", "Bob", **ENDLESS), service.token("support")
    game.play(rounds=300)
    seats, last = cycle([0, 1]), service.register("Haystack")
    lost = service.create({"player": last["id"]}, "Bob")
    lost.act("join", last["token"]), lost.deal(), lost.act("resign", last["token"])
    eventually(lambda: service.get(f"/v1/players/{last['id']}")["rank"])

    return {
        "a flip": lambda: game.flip(next(seats)),
        "a replay": partial(game.get, version=1000),
        "the top of the standings": partial(service.get, "/v1/standings"),
        "a rank at the bottom": partial(service.get, f"/v1/players/{last['id']}"),
        "finding by name": partial(service.get, "/v1/games", support, name="needle"),
    }
