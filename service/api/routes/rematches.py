"""Routes that point the players of an ended game to their next one."""

from typing import TypedDict

from events.errors import Refused
from events.games.history import History
from events.games.store import GameStore
from projections.game import replay
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.schemas import Body
from service.games import actions
from service.games.cache import Loaded
from service.games.rematch import RematchOffers

routes = Routes("Playing")


class Rematch(Body):
    examples = {
        "next_game": ("Put the new game's id in place of this one", {"game": "0-" + "a" * 20})
    }

    game = typed.text(required=True)


NextGame = TypedDict("NextGame", {"game": str | None})


@routes.add("PUT", "/v1/games/<game>/rematch", body=Rematch, refusals=[403, 404, 409, 429])
def offer_rematch(
    context: RequestContext, games: GameStore, rematches: RematchOffers, game: str
) -> NextGame:
    """Point the players of an ended game to the next one.

    Takes a seat's or the host's token. The first offer is returned. It stands for 24 hours, or
    until its game ends with no deal.
    """
    _require_ended_game_of_caller(context, game)
    next_game = games.read(context.body()["game"]).game
    return {"game": rematches.offer(game, next_game)}


@routes.add("GET", "/v1/games/<game>/rematch", refusals=[403, 404, 409, 429])
def find_rematch(context: RequestContext, rematches: RematchOffers, game: str) -> NextGame:
    """The rematch that was offered, if any.

    Takes a seat's or the host's token, so that an onlooker cannot take a seat in it. A game that
    closed with a seat open to anyone takes none, since whoever has its id was invited.
    """
    if context.caller.role != "anyone" or not _closed_with_an_open_seat(context.open(game)):
        _require_ended_game_of_caller(context, game)
    return {"game": rematches.offered(game)}


def _closed_with_an_open_seat(history: History) -> bool:
    return history.ended and bool(replay.current(history).state.seats_open_to(None))


def _require_ended_game_of_caller(context: RequestContext, game: str) -> None:
    history = context.open(game)
    if context.caller.token_digest not in history.people.tokens:
        actions.holder(context.caller, Loaded(replay.current(history), history.people))
    if not history.ended:
        raise Refused("game_not_ended", "Finish this game first.")
