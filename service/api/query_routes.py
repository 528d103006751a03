"""Routes over all games: finding them, registered players, standings and statistics."""

from typing import Any

from flask import Response

from events.errors import Refused
from events.store import cursor as cursors
from projections import game_index, standings, statistics
from projections.game.views import View
from projections.projection import Projection
from projections.read_model import ReadModel
from service.accounts.accounts import Player
from service.api import bodies, queries, replies
from service.api.context import RequestContext
from service.api.routing import IDEMPOTENCY_KEY, Routes, respond

routes = Routes("Players and standings", "Projections. `checkpoint` says how far each has read.")

_NEW_PLAYER = bodies.NewPlayer()


@routes.add("GET", "/v1/games", replies.GamePage, query=queries.Games)
def find_games(context: RequestContext, limit: int, **filters: Any) -> View:
    """Find games, newest first.

    Anyone finds listed games. A registered player's token adds their own, and a support or admin
    token all. `name` is a whole name in any case, and `search` the start of any word of one.
    `from` and `to` bound the time of creation.
    """
    audiences = [game_index.LISTED]
    if context.caller.role in ("support", "admin"):
        audiences.append(game_index.UNLISTED)
    elif context.caller.player:
        audiences.append(context.caller.player)
    model, progress = _read_model(context, game_index.GameIndex)
    games, more = game_index.find(model, audiences, limit, **filters)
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
def register_player(context: RequestContext) -> Response:
    """Register a player, whose games then count in the standings."""
    name, accounts = context.body(_NEW_PLAYER)["name"], context.services.accounts
    request = context.request("/v1/players", name)
    if not accounts.was_registered_by(request):
        context.limiter.create()
    player, token = accounts.register(name, request)
    response = respond({"id": player, "name": name, "token": token}, 201)
    response.headers["Location"] = f"/v1/players/{player}"
    return response


@routes.add("GET", "/v1/me", replies.Me)
def show_caller(context: RequestContext) -> View:
    """Whose token this is."""
    caller = context.caller
    if caller.role == "anyone":
        raise Refused("token_required", "Send a token as `Authorization: Bearer <token>`.")
    player = {"id": caller.player, "name": caller.name} if caller.player else None
    return {"role": caller.role, "player": player}


@routes.add("GET", "/v1/players/<player>", replies.Player, refusals=[404])
def show_player(context: RequestContext, player: str) -> View:
    """A registered player's wins, losses, draws and wars won."""
    found = context.services.accounts.player(player)
    if found is None:
        raise Refused("player_not_found", "There is no registered player with this id.")
    model, progress = _read_model(context, standings.Standings)
    return {**_rows(model, [found])[0], "checkpoint": progress}


@routes.add("GET", "/v1/standings", replies.StandingPage, query=queries.Standings)
def list_standings(
    context: RequestContext, limit: int, name: str | None = None, cursor: str | None = None
) -> View:
    """Registered players who have finished a game: most wins first, then fewest losses.

    `name` finds one player, whether they have played or not.
    """
    accounts = context.services.accounts
    model, progress = _read_model(context, standings.Standings)
    if name:
        players, more = [accounts.player_named(name)], None
    else:
        ids, more = standings.page(model, cursor, limit)
        players = accounts.players(ids)
    rows = _rows(model, [player for player in players if player])
    return {"standings": rows, "next": more and cursors.wrap(more), "checkpoint": progress}


@routes.add("GET", "/v1/stats", replies.Statistics)
def show_statistics(context: RequestContext) -> View:
    """Lengths, wars and wins, over games that were shuffled, dealt and finished."""
    model, progress = _read_model(context, statistics.Statistics)
    return {**statistics.view(model), "checkpoint": progress}


def _read_model(context: RequestContext, projection: type[Projection]) -> tuple[ReadModel, View]:
    """Returns a projection's read model, and how far it had read before it is queried."""
    services = context.services
    return services.read_models.live(projection.name), services.projections.progress(
        projection.name
    )


def _rows(model: ReadModel, players: list[Player]) -> list[View]:
    tallies = standings.tallies(model, [player.id for player in players])
    return [
        {"id": p.id, "name": p.name, **tally.view()}
        for p, tally in zip(players, tallies, strict=True)
    ]
