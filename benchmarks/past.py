"""Standings at a past time, with a million results, and a flip beside them.

Playing so many games would take hours. The accounts are written in bulk. The results are made up,
and given to the projection's own `handle`, whose changes are stored as the runner would.
"""

import random
from functools import partial
from pathlib import Path

from more_itertools import chunked, flatten
from msgspec import json
from msgspec.structs import replace

from benchmarks import report
from benchmarks.waits import Flipper
from events.redis import keys, topology
from events.redis.client import RedisClient
from events.schema import timestamps
from events.schema.ids import random_id
from events.schema.people import People
from projections.changes import Changes
from projections.game import replay
from projections.past_standings import PastStandings
from projections.projection import GameSoFar
from service.accounts.directory import Player
from tests.support.app import App
from tests.support.process import Service
from tests.support.redis_server import RedisServer

RESULTS, PLAYERS, IN_THE_LEAGUE = 1_000_000, 100_000, 10_000
YEAR = 365 * 86_400_000
REPEATS = 5


def run(folder: Path) -> None:
    with RedisServer(folder / "redis", appendfsync="no", auto_aof_rewrite_percentage=0) as redis:
        app = App(RedisClient(topology.from_url(redis.url, 10)), folder)
        player = _fill(app)
        size = redis.client.memory_usage(keys.ROWS(PastStandings.name, "live"), samples=0)
        report.figure("a result in the read model's rows", [size / RESULTS], "bytes")
        redis.client.config_set("appendfsync", "always")
        with Service(folder, redis_url=redis.url, workers=1) as service:
            _measure(service, f"/v1/players/{player}", timestamps.to_text(app.clock.now - 1000))


def _measure(service: Service, own: str, at: str) -> None:
    """`at` is so late that nearly every result counts, which is the most work."""
    table = partial(service.get, "/v1/standings", at=at)
    games = sum(row["games"] for row in table(limit=1000)["standings"])
    if games < 1000 * 2 * RESULTS / PLAYERS or not table(league="big")["next"]:
        raise RuntimeError("The service does not show the results that were made up.")
    cursor = None
    for _ in range(10):
        cursor = table(limit=1000, cursor=cursor or "")["next"]
    flipper, waits = Flipper(service), []
    for name, request, most in [
        (f"a league of {IN_THE_LEAGUE:,} games", partial(table, league="big"), 100),
        ("the overall table", table, 1000),
        ("its page from the 10,000th player", partial(table, cursor=cursor), 1000),
        ("one player's row in it", partial(service.get, own, at=at), 1000),
        ("a rank over time, in the league", partial(service.get, f"{own}/ranks", league="big"), 0),
        ("a rank over time, overall", partial(service.get, f"{own}/ranks"), 0),
    ]:
        (times,) = report.in_turns(REPEATS, request)
        report.figure(name, times, "ms")
        if most:
            report.judge("  the longest", max(times), "ms", most=most)
        waits += flipper.beside(request)
    report.judge("the longest flip beside any of these", max(waits), "ms", most=100)


def _fill(app: App) -> str:
    """Pairs players at random, at times in no order over a year. Returns one of the league's."""
    players, chance = [random_id() for _ in range(PLAYERS)], random.Random(0)
    for some in chunked(enumerate(players), 1000):
        rows = ((id, json.encode(Player(id, f"Player {number}", id))) for number, id in some)
        app.store.call("HSET", keys.PLAYERS(), *flatten(rows))
    app.services.accounts.directory.complete()
    played = app.match(*map(app.register, ["Ann", "Bob"]), rules={"max_rounds": 1})
    app.project()
    history = app.services.games.read(played.id)
    end, state = history.event(history.version), replay.at_version(history, history.version).state
    setups = [state.setup, replace(state.setup, tags={"league": "big"})]
    state.result = replace(state.result, winner=0, drawn=[])
    joins = [replace(state.seats[0].joined, player=player) for player in players]

    model = app.services.read_models.live(PastStandings.name)
    projection, changes = PastStandings(), Changes(model, players)
    game, times = GameSoFar(state, People()), range(app.clock.now - YEAR, app.clock.now)
    for number in range(RESULTS):
        state.setup = setups[number >= RESULTS - IN_THE_LEAGUE]
        for seat, joined in zip(state.seats, chance.sample(joins, 2), strict=True):
            seat.joined, seat.wars_won = joined, chance.randrange(20)
        projection.handle(replace(end, time=chance.choice(times)), game, changes)
    for writes in chunked(changes.writes(), 1000):
        start = model.checkpoint()
        model.commit(start, writes, start.cursor, start.seen)
    return state.seats[0].joined.player
