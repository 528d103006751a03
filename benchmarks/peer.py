"""The peer: the `eventsourcing` package on SQLite, loading an aggregate and saving one event."""

import os
from uuid import UUID

from eventsourcing.application import Application
from eventsourcing.domain import Aggregate, event
from flask import Flask


class Game(Aggregate):
    def __init__(self) -> None:
        self.flips = 0

    @event("Flipped")
    def flip(self, seat: int, card: str) -> None:
        self.flips += 1


def application(database: str, cached: bool) -> Application[UUID]:
    settings = {"PERSISTENCE_MODULE": "eventsourcing.sqlite", "SQLITE_DBNAME": database}
    if cached:
        settings |= {"AGGREGATE_CACHE_MAXSIZE": "2000", "DEEPCOPY_FROM_AGGREGATE_CACHE": "n"}
    games: Application[UUID] = Application(env=settings)
    with games.factory.datastore.transaction(commit=False) as cursor:
        cursor.execute("PRAGMA synchronous")
        if cursor.fetchone()[0] < 2:
            raise RuntimeError("this SQLite does not default to synchronous=FULL")
    return games


def new_game(games: Application[UUID], flips: int = 0) -> Game:
    game = Game()
    for number in range(flips):
        game.flip(number % 2, "AS")
    games.save(game)
    return game


def create_app() -> Flask:
    app, games = Flask(__name__), application(os.environ["STORE"], cached=True)

    @app.post("/<uuid:id>")
    def flip(id: UUID) -> dict[str, int]:
        game: Game = games.repository.get(id)
        game.flip(0, "AS")
        games.save(game)
        return {"version": game.version}

    return app
