"""Flips over HTTP through our own connections, and through redis-py's clients."""

import os
from contextlib import ExitStack
from pathlib import Path

import httpx
import redis
from flask import Flask

from benchmarks import report
from benchmarks.flips import GAMES_EACH, dealt, gunicorn
from benchmarks.load import CONNECTIONS, wrk
from events.redis import topology
from events.redis.client import RedisClient
from service.api.app import create_app
from service.settings import Settings
from service.wiring import Services
from tests.support.api import Api
from tests.support.app import SECRET
from tests.support.cluster import Cluster
from tests.support.redis_server import RedisServer
from tests.support.secured_redis import PASSWORD
from tests.support.sentinel import NAME, SENTINEL_PASSWORD, Watched

TURNS, SECONDS = 11, 2


class OnRedisPy(RedisClient):
    """Sends every command through one of redis-py's clients, with no work of ours around it."""

    def __init__(self, client: redis.Redis | redis.RedisCluster) -> None:
        super().__init__(None)
        self._client = client

    def send(self, key: str, *commands: tuple) -> list:
        return [self._client.execute_command(*command) for command in commands]


def ours() -> Flask:
    return _app(RedisClient(topology.from_url(os.environ["STORE"], 10)))


def theirs() -> Flask:
    url, options = os.environ["STORE"], {"protocol": 2, "max_connections": 1000}
    hosts = url.rpartition("@")[2].partition("/")[0].partition("?")[0].split(",")
    addresses = [
        (host.rpartition(":")[0], int(host.rpartition(":")[2] or 0)) for host in hosts if "+" in url
    ]
    if "+cluster" in url:
        client = redis.RedisCluster(*addresses[0], password=PASSWORD, **options)
        for node in client.get_nodes():
            node.redis_connection.response_callbacks.clear()
    elif "+sentinel" in url:
        sentinel = redis.Sentinel(addresses, sentinel_kwargs={"password": SENTINEL_PASSWORD})
        client = sentinel.master_for(NAME, password=PASSWORD, **options)
        client.response_callbacks.clear()
    else:
        client = redis.Redis.from_url(url, **options)
        client.response_callbacks.clear()
    return _app(OnRedisPy(client))


def _app(client: RedisClient) -> Flask:
    partitions = 4 if "+cluster" in os.environ["STORE"] else 1
    settings = Settings(secret=SECRET, rate_limit=0, log_level="warning", partitions=partitions)
    return create_app(Services(settings, client))


def run(folder: Path) -> None:
    for name, deployment in (
        ("one server", RedisServer),
        ("Sentinel", Watched),
        ("Cluster", Cluster),
    ):
        with ExitStack() as stack:
            store = stack.enter_context(deployment(folder / name.split()[0])).url
            urls = [
                stack.enter_context(gunicorn(f"benchmarks.clients:{side}()", store))
                for side in ("ours", "theirs")
            ]
            turns = [[_flips_a_second(url, folder) for url in urls] for _ in range(TURNS + 1)]
        # The first turn warms up.
        own, other = zip(*turns[1:], strict=True)
        report.figure(f"{name}, ours", own, "a second")
        report.figure(f"{name}, redis-py's client", other, "a second")
        report.ratio(f"{name}, redis-py's to ours", other, own, most=0.9)


def _flips_a_second(url: str, folder: Path) -> float:
    with httpx.Client(base_url=url, timeout=30, trust_env=False) as http:
        games = [dealt(Api(http)) for _ in range(CONNECTIONS * GAMES_EACH)]
    lines = (f"{number % CONNECTIONS} {game}\n" for number, game in enumerate(games))
    (folder / "games").write_text("".join(lines))
    return wrk(url, "flip", SECONDS, folder / "games").per_second
