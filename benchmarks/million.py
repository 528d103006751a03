"""What stays in Redis for good, in a store of a million games.

Playing so many would take days. So each is a copy of one real game's end with another id, time and
players. It is given to the projections' own `handle`, whose changes are stored as the runner would.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from more_itertools import chunked
from msgspec.structs import replace

from benchmarks import report
from events.schema.ids import new_game_id, random_id
from events.schema.people import People, Personal
from events.schema.recorded import RecordedEvent
from projections import game_index
from projections.changes import Changes
from projections.game import replay
from projections.projection import GameSoFar
from projections.registry import PROJECTIONS
from tests.support.app import App
from tests.support.nodes import app_at
from tests.support.redis_server import RedisServer

GUESTS_GAMES, PLAYERS_GAMES, GAMES_EACH = 1_000_000, 100_000, 20
AT_ONCE = 20_000
SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]


def run(folder: Path) -> None:
    for count, registered, target in (GUESTS_GAMES, False, 800), (PLAYERS_GAMES, True, None):
        with RedisServer(folder / str(count), appendonly="no") as redis:
            app = app_at(redis.url, folder)
            app.project()
            before = redis.client.info("memory")["used_memory"]
            _fill(app, count, registered)
            size = (redis.client.info("memory")["used_memory"] - before) / count
            whose = "registered players'" if registered else "guests'"
            report.judge(f"one of {count:,} {whose} games", size, "bytes", most=target)
            for key in sorted(redis.client.scan_iter("war:{views}:*")):
                name = key.decode().removeprefix("war:{views}:").replace(":live:", ", ")
                if (part := redis.client.memory_usage(key, samples=0) / count) >= 1:
                    report.figure(f"  in {name}", [part], "bytes")


def _fill(app: App, count: int, registered: bool) -> None:
    for ends in chunked(_ends(app, count, registered), AT_ONCE):
        for projection in (each for each in PROJECTIONS if each.handles):
            model = app.services.read_models.live(projection.name)
            changes = Changes(model, [end.game for end, _ in ends])
            for end, game in ends:
                projection.handle(end, game, changes)
                changes.advance(end.game, end.version)
            for writes in chunked(list(changes.writes()), 5000):
                start = model.checkpoint()
                model.commit(start, writes, start.cursor, start.seen)
    index, name = app.services.read_models.live("game_index"), ends[0][1].people.name(0)
    found, _ = game_index.find(index, [game_index.UNLISTED], 100, name=name)
    if ends[0][0].game not in [game.id for game in found] or index.game_count() < count:
        raise RuntimeError("The index does not find the games that were made up.")


def _ends(app: App, count: int, registered: bool) -> Iterator[tuple[RecordedEvent, GameSoFar]]:
    """Yields games that end a tenth of a second apart, between people who have 20 games each."""
    played = app.match(*map(app.register, ["Ann", "Bob"])) if registered else app.played()
    history = app.services.games.read(played.id)
    end, real = history.event(history.version), replay.current(history).state
    chance = random.Random(0)
    everyone = [
        (
            Personal("".join(chance.choices(SYLLABLES, k=3)).title(), ""),
            replace(real.seats[0].joined, player=random_id() if registered else None),
        )
        for _ in range(2 * count // GAMES_EACH)
    ]
    for number in range(count):
        id, time = new_game_id(1), end.time + number * 100
        names, joins = zip(*chance.sample(everyone, 2), strict=True)
        seats = [replace(seat, joined=join) for seat, join in zip(real.seats, joins, strict=True)]
        created = time - chance.randrange(600_000)
        state = replace(real, game=id, seats=seats, created_at=created, ended_at=time)
        yield replace(end, game=id, time=time), GameSoFar(state, People(dict(enumerate(names))))
