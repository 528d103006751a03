"""The list of disputes with more of them stored, and how soon a void shows."""

import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import report
from events.journal import salted
from events.redis import topology
from events.redis.client import RedisClient
from events.schema.digests import digest
from events.schema.ids import new_game_id, random_id
from events.schema.journal import Actor
from events.schema.journal_events import DisputeOpened
from tests.support.app import App
from tests.support.process import Service
from tests.support.redis_server import RedisServer

FEW, MANY = 100, 100_000


def run(folder: Path) -> None:
    with ExitStack() as stack:
        lists = []
        for size in (FEW, MANY):
            redis = stack.enter_context(RedisServer(folder / str(size), appendfsync="no"))
            app = App(RedisClient(topology.from_url(redis.url, 10)), folder)
            _fill(app, size)
            lists.append(partial(app.get, "/v1/disputes", app.token("support"), status="open"))
        few, many = report.in_turns(300, *lists)
    report.figure(f"a page of open disputes, of {MANY:,}", many, "ms")
    report.ratio(f"  to that of {FEW}", many, few, most=1.2)
    with Service(folder) as service:
        support = service.token("support")
        waits = [_until_void(service, support) for _ in range(20)]
    report.figure("from a ruling until the statistics show it", waits, "ms")


def _fill(app: App, size: int) -> None:
    for _ in range(size):
        opened = DisputeOpened(
            random_id(), new_game_id(1), 0, None, digest(claim := salted("Unfair."))
        )
        app.services.recorder.record(opened, Actor("seat", "0"), text=claim)
    app.project()


def _until_void(service: Service, support: str) -> float:
    def wait_for(games: int) -> None:
        while service.get("/v1/stats")["games_ended"] != games:
            time.sleep(0.005)

    game = service.played(rules={"max_rounds": 5})
    dispute = service.post(f"{game.path}/disputes", {"claim": "Unfair."}, game.seats[0])["dispute"]
    wait_for(1)
    service.post(
        f"/v1/disputes/{dispute['id']}/ruling", {"outcome": "void", "reason": "Yes."}, support
    )
    start = time.perf_counter()
    wait_for(0)
    return (time.perf_counter() - start) * 1000
