"""Routes that create a tournament, act in it and find it."""

from typing import Any, TypedDict, get_args

from marshmallow import ValidationError, fields, post_load

from events.consumers import cursor as cursors
from events.schema import options, timestamps
from events.schema.tournament_events import Kind
from projections.game.views import Time
from service.accounts.accounts import Accounts
from service.api.http import fields as typed
from service.api.http.context import RequestContext, UnknownToken
from service.api.http.routing import Reply, Routes
from service.api.http.schemas import Body, Query
from service.api.routes.games import Rules
from service.audit.receipts import Receipt, Signer
from service.limits.rate_limit import ROW_COST
from service.tournaments import directory, handler
from service.tournaments.decider import FEWEST_PLAYERS, MOST_PLAYERS
from service.tournaments.directory import Directory
from service.tournaments.handler import TournamentHandler
from service.tournaments.state import Status, Tournament
from service.tournaments.store import TournamentStore
from service.tournaments.views import TournamentEventView, TournamentView, TournamentViews

routes = Routes("Tournaments")

_WEEK = 7 * 24 * 3600
_GAMES_OWN_TAGS = ("tournament", "match")


class NewTournament(Body):
    examples = {
        "cup": (
            "With a registered player's or an app's token: a cup that anyone with its id can enter",
            {"name": "Friday cup", "kind": "knockout"},
        ),
        "season": (
            "With an app's token: everyone meets everyone, with a day for each round",
            {
                "name": "Spring",
                "kind": "round_robin",
                "match_seconds": 86400,
                "tags": {"league": "spring"},
            },
        ),
    }

    name = typed.name(required=True)
    kind = typed.choice(get_args(Kind), required=True)
    players = typed.Few(typed.player_id(), FEWEST_PLAYERS, max(MOST_PLAYERS.values()))
    rules = fields.Nested(Rules)
    turn_seconds = typed.whole(1, options.MAX_TURN_SECONDS)
    listed = typed.Flag()
    tags = typed.Tags()
    match_seconds = typed.whole(2, _WEEK)
    dispute_seconds = typed.whole(0, _WEEK)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> handler.NewTournament:
        order, most = handler.NewTournament(**data), options.MAX_TAGS - len(_GAMES_OWN_TAGS)
        if len(order.tags) > most or order.tags.keys() & _GAMES_OWN_TAGS:
            problem = f"Give at most {most}, and not `tournament` or `match`, which each game gets."
            raise ValidationError(problem, "tags")
        return order


class TournamentAction(Body):
    examples = {
        "enter": ("With a registered player's token: enter", {"type": "enter"}),
        "start": ("With the organiser's token: make the draw", {"type": "start"}),
        "withdraw": ("With a registered player's token: leave", {"type": "withdraw"}),
    }

    type = typed.choice(get_args(handler.ActionType), required=True)
    entropy = typed.entropy()
    player = typed.player_id()

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> handler.Action:
        for field, type in (("entropy", "enter"), ("player", "withdraw")):
            if field in data and data["type"] != type:
                raise ValidationError(f"Leave it out: only `{type}` takes it.", field)
        return handler.Action(**data)


class TournamentsQuery(Query):
    status = typed.choice(get_args(Status))
    player = typed.player_id()
    cursor = typed.position(directory.POSITION)
    limit = typed.page_size(50)


ShownTournament = TypedDict("ShownTournament", {"tournament": TournamentView, "receipt": Receipt})


class CreatedTournament(ShownTournament):
    token: str


class ActedInTournament(ShownTournament):
    events: list[TournamentEventView]


class ListedTournament(TypedDict):
    id: str
    name: str | None
    kind: Kind
    version: int
    status: Status
    player_count: int
    organiser: str | None
    created_at: Time


TournamentPage = TypedDict(
    "TournamentPage", {"tournaments": list[ListedTournament], "next": str | None}
)


@routes.add(
    "POST",
    "/v1/tournaments",
    status=[201],
    body=NewTournament,
    idempotent=True,
    refusals=[403, 409, 429],
)
def create_tournament(
    context: RequestContext,
    accounts: Accounts,
    tournament_handler: TournamentHandler,
    tournament_views: TournamentViews,
    signer: Signer,
) -> Reply[CreatedTournament]:
    """Create a knockout or a round robin.

    Takes an app's, an admin's or a registered player's token. Only the first two may give `players`
    or `tags`. Keep the organiser's `token`: it is not stored.
    """
    context.require_if_closed("app", "admin", what="creating a tournament")
    if not context.caller.player:
        context.require("app", "admin", "player", what="Creating a tournament")
    order: handler.NewTournament = context.body()
    if order.players or order.tags:
        context.require("app", "admin", what="Setting `players` or `tags`")
    for number, player in enumerate(accounts.players(order.players or ())):
        if player is None or player.name is None:
            problem = ["There is no registered player with this id."]
            raise ValidationError({"players": {number: problem}})
    request = context.request("/v1/tournaments", order)
    record = tournament_handler.create(order, context.caller, request, context.limiter)
    # An erasure of the organiser may have run meanwhile, too early to find this tournament's name.
    if (organiser := accounts.player(context.caller.player or "")) and organiser.name is None:
        tournament_views.store.erase_name(record.subject)
        raise UnknownToken
    state = tournament_views.state(record.subject, context.limiter.on_read, record.last)
    view, token = shown(context, tournament_views, signer, state), handler.token_of(record, request)
    return Reply({**view, "token": token}, 201, {"Location": f"/v1/tournaments/{state.id}"})


@routes.add(
    "POST",
    "/v1/tournaments/<tournament>/actions",
    body=TournamentAction,
    idempotent=True,
    refusals=[403, 404, 409, 429],
)
def act_in_tournament(
    context: RequestContext,
    tournament_handler: TournamentHandler,
    tournament_views: TournamentViews,
    signer: Signer,
    tournament: str,
) -> ActedInTournament:
    """Enter, withdraw, start, close or cancel.

    `enter` and `withdraw` take a registered player's token. The others take the organiser's, an
    app's or an admin's, and so does `withdraw` with another `player`.
    """
    action, views, on_read = context.body(), tournament_views, context.limiter.on_read
    request = context.request(f"/v1/tournaments/{tournament}/actions", action)
    record = tournament_handler.act(tournament, action, context.caller, request, context.limiter)
    events = views.events(views.store.events(tournament, record.first - 1, record.last, on_read))
    state = views.state(tournament, on_read, record.last)
    return {"events": list(events), **shown(context, views, signer, state)}


@routes.add("GET", "/v1/tournaments", query=TournamentsQuery, refusals=[429])
def find_tournaments(
    context: RequestContext,
    tournament_directory: Directory,
    tournaments: TournamentStore,
    limit: int,
    status: str | None = None,
    player: str | None = None,
    cursor: str | None = None,
) -> TournamentPage:
    """Find tournaments, newest first.

    Anyone finds listed ones. A registered player also finds those that they entered or organised,
    and staff find all. With a filter, a page may be short and have a `next`.
    """
    caller = context.caller
    audiences = [directory.LISTED, *filter(None, [caller.player])]
    if caller.is_staff:
        audiences = [directory.STAFF]
    found, more = tournament_directory.find(
        audiences,
        player,
        status,
        cursor,
        limit,
        lambda rows: context.limiter.on_read(rows * ROW_COST),
    )
    names = tournaments.names([summary.id for summary in found])
    listed: list[ListedTournament] = [
        {
            "id": each.id,
            "name": personal.name if personal else None,
            "kind": each.kind,
            "version": each.version,
            "status": each.status,
            "player_count": each.player_count,
            "organiser": each.organiser,
            "created_at": timestamps.to_text(each.created_at),
        }
        for each, personal in zip(found, names, strict=True)
    ]
    return {"tournaments": listed, "next": more and cursors.wrap(more)}


def shown(
    context: RequestContext, views: TournamentViews, signer: Signer, state: Tournament
) -> ShownTournament:
    context.limiter.on_read(len(state.players) + len(state.matches))
    view = views.tournament(state, context.caller.finds_anyone)
    return {"tournament": view, "receipt": signer.sign(state.id, state.version, state.hash)}
