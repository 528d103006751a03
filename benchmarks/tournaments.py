"""Tournaments: how soon a match opens, what a match costs, and whom a large start holds up."""

import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Event

import psutil

from benchmarks import report
from benchmarks.events import ENDLESS
from tests.support.cup import Cup
from tests.support.process import Service
from tests.support.redis_server import RedisServer

SMALL, LARGE, TURNS = 16, 1024, 3
_POLL_SECONDS = 0.01


def run(folder: Path) -> None:
    with RedisServer(folder / "redis") as redis, Service(folder, redis_url=redis.url) as service:
        token = service.token("app")
        players = [service.register(f"Player {number}") for number in range(LARGE)]
        processes = [*service.workers(), psutil.Process(redis.process.pid)]

        def cup_of(count: int) -> Cup:
            return Cup(service, token, players[:count], lambda: None)

        def cost_of_a_match(count: int, at_once: int) -> float:
            before = _processor_seconds(processes)
            _play([cup_of(count) for _ in range(at_once)])
            return (_processor_seconds(processes) - before) * 1000 / (at_once * (count - 1))

        waits = [_until_the_final_opens(cup_of(3)) for _ in range(20)]
        costs = [
            (cost_of_a_match(SMALL, LARGE // SMALL), cost_of_a_match(LARGE, 1))
            for _ in range(TURNS)
        ]
        flips, starts = zip(
            *(_flips_during_start(cup_of(LARGE)) for _ in range(TURNS)), strict=True
        )

    report.figure("from a result until the next match is open", waits, "ms")
    report.judge("  the longest", max(waits), "ms", most=1000)
    small, large = zip(*costs, strict=True)
    report.figure(f"processor time for a match, in knockouts of {SMALL}", small, "ms")
    report.figure(f"  in one of {LARGE:,}", large, "ms")
    report.ratio(f"  to those of {SMALL}", large, small, most=1.5)
    report.figure(f"starting a knockout of {LARGE:,}", starts, "ms")
    report.judge("  the slowest flip meanwhile", max(flips), "ms", most=100)


def _processor_seconds(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def _until_the_final_opens(cup: Cup) -> float:
    cup.act("start")
    cup.come(match := cup.open_matches()[0])
    _resign(cup, match)
    start = time.perf_counter()
    while cup.match(3)["status"] != "open":
        time.sleep(_POLL_SECONDS)
    return (time.perf_counter() - start) * 1000


def _play(cups: list[Cup]) -> None:
    """Plays each match as its `match_opened` is read, as an app does, until all cups have ended."""
    read = {cup: cup.act("start")["events"][0]["version"] for cup in cups}
    with ThreadPoolExecutor(8) as players:
        while read:
            opened = []
            for cup, after in list(read.items()):
                for event in cup.api.get(f"{cup.path}/events", after=after)["events"]:
                    read[cup] = event["version"]
                    if event["type"] == "match_opened":
                        opened.append((cup, event["data"]))
                    elif event["type"] == "tournament_ended":
                        del read[cup]
            list(players.map(lambda each: each[0].come(each[1]), opened))
            time.sleep(0.5)
            list(players.map(lambda each: _resign(*each), opened))


def _resign(cup: Cup, match: dict) -> None:
    """Ends a match's game once the service has dealt it."""
    while cup.game(match)["status"] != "playing":
        time.sleep(0.2)
    cup.in_game(match, 1, "resign")


def _flips_during_start(cup: Cup) -> tuple[float, float]:
    """Returns the slowest flip's milliseconds, and the start's. Flips go to either worker."""
    done = Event()

    def flip_until_done() -> float:
        game, times = cup.api.create(**ENDLESS), []
        game.deal()
        while not done.wait(0.005):
            times += report.in_turns(1, partial(game.flip, len(times) % 2))[0]
        return max(times)

    with ThreadPoolExecutor(4) as pool:
        flippers = [pool.submit(flip_until_done) for _ in range(4)]
        time.sleep(0.5)
        ((took,),) = report.in_turns(1, lambda: cup.act("start"))
        time.sleep(1)
        done.set()
    cup.act("cancel")
    time.sleep(3)
    return max(flipper.result() for flipper in flippers), took
