"""Routes that point the players of an ended game to their next one."""

from events.errors import Refused
from projections.game import replay
from projections.game.views import View
from service.api.http import bodies, replies
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.sections import PLAYING
from service.games import actions
from service.games.cache import Loaded

routes = Routes(PLAYING)

_REMATCH = bodies.Rematch()


@routes.add(
    "PUT",
    "/v1/games/<game>/rematch",
    replies.NextGame,
    body=bodies.Rematch,
    refusals=[403, 404, 409, 429],
)
def offer_rematch(context: RequestContext, game: str) -> View:
    """Point the players of an ended game to the next one.

    Takes a seat's or the host's token. The first offer is returned. It stands for 24 hours, or
    until its game ends with no deal.
    """
    _require_ended_game_of_caller(context, game)
    event_store = context.services.games
    next_game = event_store.read(context.body(_REMATCH)["game"]).game
    return {"game": context.services.rematches.offer(game, next_game, event_store)}


@routes.add("GET", "/v1/games/<game>/rematch", replies.NextGame, refusals=[403, 404, 409, 429])
def find_rematch(context: RequestContext, game: str) -> View:
    """The rematch that was offered, if any.

    Takes a seat's or the host's token, so that an onlooker cannot take a seat in it.
    """
    _require_ended_game_of_caller(context, game)
    return {"game": context.services.rematches.offered(game, context.services.games)}


def _require_ended_game_of_caller(context: RequestContext, game: str) -> None:
    history = context.open(game)
    if context.caller.token_digest not in history.people.tokens:
        actions.holder(context.caller, Loaded(replay.current(history), history.people))
    if not history.ended:
        raise Refused("game_not_ended", "Finish this game first.")
