"""Routes for registered players and their tokens."""

from flask import Response

from events.errors import Refused
from events.schema.names import words_of
from projections.game.views import View
from service.accounts.directory import Player
from service.api.http import bodies, queries, replies
from service.api.http.context import RequestContext, UnknownToken
from service.api.http.routing import IDEMPOTENCY_KEY, Routes, respond
from service.api.http.sections import PLAYERS

routes = Routes(PLAYERS)

_NEW_PLAYER = bodies.NewPlayer()
_INDEXED_WORD_BYTES = 150


@routes.add(
    "POST",
    "/v1/players",
    replies.Registered,
    status=[201],
    body=bodies.NewPlayer,
    headers=[IDEMPOTENCY_KEY],
    refusals=[403, 409, 429],
)
def register_player(context: RequestContext) -> Response:
    """Register a player, whose games then count in the standings.

    An app or admin token may give its own id for them as `external_id`. Such a player's name need
    not be unique.
    """
    context.require_if_closed("app", "admin", what="registering a player")
    body, accounts = context.body(_NEW_PLAYER), context.services.accounts
    name, external_id = body["name"], body.get("external_id")
    if external_id:
        context.require("app", "admin", what="Setting `external_id`")
    request = context.request("/v1/players", body if external_id else name)
    if not accounts.has_done(request):
        context.limiter.create(len(words_of(name)) * _INDEXED_WORD_BYTES)
    id, token = accounts.register(name, external_id, request)
    response = respond(
        {**player_view(context, Player(id, name, "", external_id)), "token": token}, 201
    )
    response.headers["Location"] = f"/v1/players/{id}"
    return response


@routes.add(
    "GET", "/v1/players", replies.Players, query=queries.Players, roles=("app", "support", "admin")
)
def find_players(context: RequestContext, external_id: str) -> View:
    """The player with an external id, in a list of one or none."""
    player = context.services.accounts.with_external_id(external_id)
    return {"players": [player_view(context, player)] if player else []}


@routes.add(
    "POST",
    "/v1/players/<player>/token",
    replies.NewToken,
    headers=[IDEMPOTENCY_KEY],
    takes_replaced_token=True,
    refusals=[403, 404, 429],
)
def replace_token(context: RequestContext, player: str) -> View:
    """Give a player a new token. The old one stops at once, and seats' tokens go on.

    Takes the player's own token, an admin's, or an app's if the player has an `external_id`. The
    old token can still repeat this request, with its `Idempotency-Key`.
    """
    accounts, caller = context.services.accounts, context.caller
    request = context.request(f"/v1/players/{player}/token", None)
    if not accounts.has_done(request):
        if context.token_is_unknown:
            raise UnknownToken
        if caller.player != player:
            context.require("app", "admin", what="Replacing another player's token")
        if not accounts.living(player).external_id and caller.role == "app":
            raise Refused(
                "forbidden", "An app replaces only the tokens of players with an `external_id`."
            )
        context.limiter.create()
    return {"token": accounts.replace_token(player, caller, request)}


@routes.add("GET", "/v1/me", replies.Me)
def show_caller(context: RequestContext) -> View:
    """Whose token this is."""
    caller = context.caller
    if caller.role == "anyone":
        raise Refused("token_required", "Send a token as `Authorization: Bearer <token>`.")
    player = {"id": caller.player, "name": caller.name} if caller.player else None
    return {"role": caller.role, "player": player}


@routes.add("GET", "/v1/service", replies.Service)
def show_service(context: RequestContext) -> View:
    """Whether the service is closed.

    Then only an app or admin token creates games and players, and only a registered player joins.
    """
    return {"closed": context.services.settings.closed}


def player_view(context: RequestContext, player: Player) -> View:
    external = {"external_id": player.external_id} if context.caller.finds_anyone else {}
    return {"id": player.id, "name": player.name, **external}
