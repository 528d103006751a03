"""Watching: what the background audit, a scrape and traces cost."""

import os
import time
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

from benchmarks import report
from benchmarks.load import CONNECTIONS, wrk
from events.redis import keys
from service.operations.background_audit import SHARE
from tests.support import otlp
from tests.support.metrics import scrape
from tests.support.nodes import app_at
from tests.support.process import Service
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

LOOP = {"hands": ["AS 2C", "3C KS"], "rules": {"reshuffle": False}}
TURNS, SECONDS = 5, 3


def run(folder: Path) -> None:
    audit(folder / "audit")
    scrapes(folder / "scrapes")
    traces(folder / "traces")


def cpu_seconds(service: Service) -> float:
    return sum(sum(worker.cpu_times()[:2]) for worker in service.workers())


def audit(folder: Path) -> None:
    """One worker starts on a backlog, which is played here with no background job running."""
    with RedisServer(folder / "redis") as redis:
        app = app_at(redis.url, folder)
        for _ in range(300):
            app.played()
        events = app.played(**LOOP).receipts[-1]["version"]
        app.project()
        with Service(folder, redis_url=redis.url, workers=1) as service:
            flips = []

            def cpu_share(seconds: int) -> float:
                before = cpu_seconds(service)
                time.sleep(seconds)
                return (cpu_seconds(service) - before) / seconds

            auditing, game = cpu_share(20), service.create(**LOOP)
            game.deal()
            assert scrape(service)["war_audit_pending"]
            # The newest game goes first, so the flips meet a long one too.
            service.played(**LOOP)
            eventually(lambda: not scrape(service)["war_projection_lag"])
            for number in range(1000):
                flips += report.in_turns(1, lambda seat=number % 2: game.flip(seat))[0]
                time.sleep(0.02)
            eventually(lambda: not scrape(service)["war_audit_pending"], 300)
            idle = cpu_share(10)
    report.judge("share of a core, auditing less idle", auditing - idle, "", most=SHARE)
    report.figure(f"a flip while games of up to {events:,} events are audited", flips, "ms")
    report.judge("the slowest of those flips", max(flips), "ms", most=100)


def scrapes(folder: Path) -> None:
    """A scrape reads no game, so the games are only entered in the lists that it does read."""
    with RedisServer(folder / "a") as few, RedisServer(folder / "b", appendonly="no") as many:
        apps = [app_at(redis.url, folder) for redis in (few, many)]
        for app in apps:
            app.played(), app.project()
        for key in (keys.DEADLINES(0), keys.ENDED(0), keys.AUDIT_QUEUE(0)):
            for start in range(0, 1_000_000, 10_000):
                many.client.zadd(key, {f"0-{n:020}": n + 1 for n in range(start, start + 10_000)})
        small, large = report.in_turns(50, *(lambda a=a: a.call("GET", "/metrics") for a in apps))
    report.figure("a scrape with a million games", large, "ms")
    report.ratio("to a scrape with one game", large, small, most=1.2)


def traces(folder: Path) -> None:
    with ExitStack() as stack:
        traced = {"OTEL_EXPORTER_OTLP_ENDPOINT": stack.enter_context(otlp.receiver(len))}
        sampled = traced | {
            "OTEL_TRACES_SAMPLER": "traceidratio",
            "OTEL_TRACES_SAMPLER_ARG": "0.01",
        }
        services = []
        for name, variables in (("off", {}), ("traced", traced), ("sampled", sampled)):
            redis = stack.enter_context(RedisServer(folder / name))
            with patch.dict(os.environ, variables):
                services.append(stack.enter_context(Service(folder / name, redis_url=redis.url)))

        def cpu_for_a_flip(service: Service) -> float:
            with (folder / "games").open("w") as file:
                for connection in range(CONNECTIONS):
                    (game := service.create(**LOOP)).deal()
                    print(connection, f"{game.path}/actions", *game.seats, file=file)
            before = cpu_seconds(service)
            flips = wrk(service.url, "flip", SECONDS, folder / "games").requests
            return (cpu_seconds(service) - before) / flips

        turns = [list(map(cpu_for_a_flip, services)) for _ in range(TURNS + 1)]
    # The first turn warms up.
    off, every, some = zip(*turns[1:], strict=True)
    report.ratio("workers' CPU time for a flip, all traced to none", every, off)
    report.ratio("with one in a hundred traced, to none", some, off)
