"""Routes over all games: finding them, registered players, standings and statistics."""

from typing import Any

from flask import Response

from events import cursor as cursors
from events.errors import Refused
from projections import finder, standings, statistics
from projections.views import View
from service.accounts.accounts import Player
from service.api import bodies, queries, replies
from service.api.call import Call
from service.api.routing import IDEMPOTENCY_KEY, Routes, respond

routes = Routes("Players and standings", "Projections. `checkpoint` says how far each has read.")

_NEW_PLAYER = bodies.NewPlayer()


@routes.add("GET", "/v1/games", replies.GamePage, query=queries.Games)
def find_games(call: Call, limit: int, **filters: Any) -> View:
    """Find games, newest first.

    Anyone finds listed games. A registered player's token adds their own, and a support or admin
    token all. `name` is a whole name in any case. `from` and `to` bound the time of creation.
    """
    audiences = [finder.LISTED]
    if call.caller.role in ("support", "admin"):
        audiences.append(finder.UNLISTED)
    elif call.caller.player:
        audiences.append(call.caller.player)
    progress = call.services.projector.progress()
    games, more = finder.find(call.services.shelf, audiences, limit, **filters)
    return {
        "games": [game.view() for game in games],
        "next": more and cursors.wrap(more),
        "checkpoint": progress,
    }


@routes.add(
    "POST",
    "/v1/players",
    replies.Registered,
    status=[201],
    body=bodies.NewPlayer,
    headers=[IDEMPOTENCY_KEY],
    refusals=[409, 429],
)
def register_player(call: Call) -> Response:
    """Register a player, whose games then count in the standings."""
    name, accounts = call.body(_NEW_PLAYER)["name"], call.services.accounts
    request = call.request("/v1/players", name)
    if not accounts.was_registered_by(request):
        call.meter.create()
    player, token = accounts.register(name, request)
    response = respond({"id": player, "name": name, "token": token}, 201)
    response.headers["Location"] = f"/v1/players/{player}"
    return response


@routes.add("GET", "/v1/players/<player>", replies.Player, refusals=[404])
def show_player(call: Call, player: str) -> View:
    """A registered player's wins, losses, draws and wars won."""
    found = call.services.accounts.player(player)
    if found is None:
        raise Refused("player_not_found", "There is no registered player with this id.")
    progress = call.services.projector.progress()
    return {**_rows(call, [found])[0], "checkpoint": progress}


@routes.add("GET", "/v1/standings", replies.StandingPage, query=queries.Standings)
def list_standings(
    call: Call, limit: int, name: str | None = None, cursor: str | None = None
) -> View:
    """Registered players who have finished a game: most wins first, then fewest losses.

    `name` finds one player, whether they have played or not.
    """
    accounts, progress = call.services.accounts, call.services.projector.progress()
    if name:
        players, more = [accounts.player_named(name)], None
    else:
        ids, more = standings.page(call.services.shelf, cursor, limit)
        players = accounts.players(ids)
    rows = _rows(call, [player for player in players if player])
    return {"standings": rows, "next": more and cursors.wrap(more), "checkpoint": progress}


@routes.add("GET", "/v1/stats", replies.Statistics)
def show_statistics(call: Call) -> View:
    """Lengths, wars and wins, over games that were shuffled, dealt and finished."""
    progress = call.services.projector.progress()
    return {**statistics.view(call.services.shelf), "checkpoint": progress}


def _rows(call: Call, players: list[Player]) -> list[View]:
    tallies = standings.tallies(call.services.shelf, [player.id for player in players])
    return [
        {"id": p.id, "name": p.name, **tally.view()}
        for p, tally in zip(players, tallies, strict=True)
    ]
