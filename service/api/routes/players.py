"""Routes for registered players and their tokens."""

from typing import Annotated, NotRequired, TypeAlias, TypedDict, get_args

from events.errors import Refused
from events.schema.names import findable_words
from projections.game.views import ExternalId, one_of
from service import __version__
from service.accounts.accounts import Accounts
from service.accounts.directory import Player
from service.accounts.tokens import StaffRole
from service.api.http import fields as typed
from service.api.http.context import RequestContext, UnknownToken
from service.api.http.routing import Reply, Routes
from service.api.http.schemas import Body, Query
from service.settings import Settings

routes = Routes("Players and standings")

_INDEXED_WORD_BYTES = 150


class NewPlayer(Body):
    examples = {
        "by_name": ("With no token: a name that is free", {"name": "Ann"}),
        "for_an_app": (
            "With an app's token: its own user",
            {"name": "Ann", "external_id": "user-1"},
        ),
    }

    name = typed.name(required=True)
    external_id = typed.reference()


class PlayersQuery(Query):
    external_id = typed.reference(required=True)


class Account(TypedDict):
    id: str
    name: str | None
    external_id: NotRequired[ExternalId]


class Registered(TypedDict):
    id: str
    name: str
    external_id: NotRequired[ExternalId]
    token: str


Players = TypedDict("Players", {"players": list[Account]})
NewToken = TypedDict("NewToken", {"token": str})
OwnPlayer = TypedDict("OwnPlayer", {"id": str, "name": str})
_Role: TypeAlias = Annotated[str, one_of(["game", "organiser", "player", *get_args(StaffRole)])]
Me = TypedDict("Me", {"role": _Role, "player": OwnPlayer | None})
Service = TypedDict("Service", {"closed": bool, "version": str})


@routes.add(
    "POST", "/v1/players", status=[201], body=NewPlayer, idempotent=True, refusals=[403, 409, 429]
)
def register_player(context: RequestContext, accounts: Accounts) -> Reply[Registered]:
    """Register a player, whose games then count in the standings.

    An app or admin token may give its own id for them as `external_id`. Such a player's name need
    not be unique.
    """
    context.require_if_closed("app", "admin", what="registering a player")
    body = context.body()
    name, external_id = body["name"], body.get("external_id")
    if external_id:
        context.require("app", "admin", what="Setting `external_id`")
    request = context.request("/v1/players", body if external_id else name)
    if not accounts.has_done(request):
        context.limiter.create(len(findable_words(name)) * _INDEXED_WORD_BYTES)
    id, token = accounts.register(name, external_id, request)
    registered: Registered = {"id": id, "name": name, "token": token}
    if context.caller.finds_anyone:
        registered["external_id"] = external_id
    return Reply(registered, 201, {"Location": f"/v1/players/{id}"})


@routes.add("GET", "/v1/players", query=PlayersQuery, roles=("app", "support", "admin"))
def find_players(context: RequestContext, accounts: Accounts, external_id: str) -> Players:
    """The player with an external id, in a list of one or none."""
    player = accounts.with_external_id(external_id)
    return {"players": [player_view(context, player)] if player else []}


@routes.add(
    "POST",
    "/v1/players/<player>/token",
    idempotent=True,
    takes_replaced_token=True,
    refusals=[403, 404, 429],
)
def replace_token(context: RequestContext, accounts: Accounts, player: str) -> NewToken:
    """Give a player a new token. The old one stops at once, and seats' tokens go on.

    Takes the player's own token, an admin's, or an app's if the player has an `external_id`. The
    old token can still repeat this request, with its `Idempotency-Key`.
    """
    caller = context.caller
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


@routes.add("GET", "/v1/me")
def show_caller(context: RequestContext) -> Me:
    """Whose token this is."""
    caller = context.caller
    if caller.role == "anyone":
        raise Refused("token_required", "Send a token as `Authorization: Bearer <token>`.")
    player = OwnPlayer(id=caller.player, name=caller.name or "") if caller.player else None
    return {"role": caller.role, "player": player}


@routes.add("GET", "/v1/service")
def show_service(settings: Settings) -> Service:
    """The version of the node that answers, and whether the service is closed.

    If it is, only an app or admin token creates games and players, and only a registered player
    joins.
    """
    return {"closed": settings.closed, "version": __version__}


def player_view(context: RequestContext, player: Player) -> Account:
    view: Account = {"id": player.id, "name": player.name}
    if context.caller.finds_anyone:
        view["external_id"] = player.external_id
    return view
