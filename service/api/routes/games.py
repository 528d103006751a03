"""Routes that create and change games."""

from contextlib import suppress

from flask import Response
from marshmallow import ValidationError

from events.errors import Refused
from events.schema.event_types import PlayerJoined
from events.schema.ids import log_reference
from events.schema.people import HOST, People
from projections.game.replay import Snapshot
from projections.game.views import View, event_view, game_view
from service.api.http import bodies, replies
from service.api.http.context import RequestContext, UnknownToken
from service.api.http.request_log import ABOUT
from service.api.http.routing import IDEMPOTENCY_KEY, Routes, respond
from service.api.http.sections import PLAYING
from service.games import actions
from service.games.actions import Action

routes = Routes(PLAYING)

_NEW_GAME = bodies.NewGame()
_PLAIN_ACTIONS: dict[bytes, Action] = {}
"""Most bodies are one of a few, such as a flip, and are validated once."""


@routes.add(
    "POST",
    "/v1/games",
    replies.Created,
    status=[201],
    body=bodies.NewGame,
    headers=[IDEMPOTENCY_KEY],
    refusals=[403, 429],
)
def create_game(context: RequestContext) -> Response:
    """Create a game.

    A seat is a guest's name, a bot, a registered player's id to reserve it, or null for an open
    seat. Keep the tokens: none is stored.
    """
    context.require_if_closed("app", "admin", what="creating a game")
    order: actions.NewGame = context.body(_NEW_GAME)
    if order.tags:
        context.require("app", "admin", what="Setting `tags`")
    _require_registered(context, order)
    request = context.request("/v1/games", order)
    _, game, people, record = context.services.handler.create(order, request, context.limiter)
    tokens = {
        "host": actions.token_of(record, request, actions.HOST_LABEL),
        "seats": [
            actions.token_of(record, request, actions.seat_label(number))
            if seat and seat.name
            else None
            for number, seat in enumerate(order.seats)
        ],
    }
    response = respond(
        {**shown(context, game, people, context.caller.role == "admin"), "tokens": tokens}, 201
    )
    response.headers["Location"] = f"/v1/games/{record.subject}"
    return response


@routes.add(
    "POST",
    "/v1/games/<game>/actions",
    replies.Acted,
    body=bodies.Action,
    headers=[IDEMPOTENCY_KEY],
    refusals=[403, 404, 409, 429],
)
def act(context: RequestContext, game: str) -> View:
    """Join, reveal, deal, flip, play, resign or cancel.

    `join` takes no token, or a registered player's. `play`, `cancel` and seating a bot take the
    host's, `deal` the host's or a seat's, and the others a seat's.
    """
    try:
        return _act(context, game, _action(context))
    except (Refused, ValidationError):
        # So that "my flip was refused" can be looked up.
        seat = None
        if cached := context.services.cache.get(game):
            with suppress(Refused):
                seat = actions.holder(context.caller, cached)
        about = {"game": log_reference(game), "seat": "host" if seat == HOST else seat}
        context.http.environ[ABOUT] = about | context.http.environ.get(ABOUT, {})
        raise


def _act(context: RequestContext, game: str, action: Action) -> View:
    request = context.request(f"/v1/games/{game}/actions", action)
    try:
        events, after, people, record = context.services.handler.act(
            game, action, context.caller, request, context.limiter
        )
    except Refused as refusal:
        context.http.environ[ABOUT] = {"action": action.type}
        context.services.metrics.actions(action.type, refusal.code).inc()
        raise
    context.services.metrics.actions(action.type, "ok").inc()
    ended = after.state.result is not None
    reply = {
        "events": [event_view(event, people, ended) for event in events],
        "next": events[-1].version if events[-1].version < after.version else None,
        **shown(context, after, people, ended),
    }
    if action.type == "join" and isinstance(joined := events[0].data, PlayerJoined):
        _keep_erased(context, game, joined)
        reply["seat"] = joined.seat
        if not action.bot:
            reply["token"] = actions.token_of(record, request, actions.JOIN_LABEL)
    return reply


def _keep_erased(context: RequestContext, game: str, joined: PlayerJoined) -> None:
    """Erases the new seat's name, and refuses, if its player was erased during the join.

    An erasure removes the account and then looks for seats. A join stores the seat and then looks
    at the account. So at least one of the two sees the other.
    """
    player = context.services.accounts.player(joined.player) if joined.player else None
    if player and player.name is None:
        context.services.eraser.erase_seats(game, [joined.seat], context.caller.actor)
        raise UnknownToken


def shown(
    context: RequestContext, game: Snapshot, people: People, secrets: bool, voided: bool = False
) -> View:
    receipt = context.services.signer.sign(game.state.game, game.version, game.hash)
    return {"game": game_view(game, people, secrets, voided), "receipt": receipt}


def _require_registered(context: RequestContext, order: actions.NewGame) -> None:
    reserved = {id: seat for seat, id in enumerate(order.reserved()) if id}
    for id, player in zip(reserved, context.services.accounts.players([*reserved]), strict=True):
        if player is None or player.name is None:
            problem = {"player": ["There is no registered player with this id."]}
            raise ValidationError({"seats": {reserved[id]: problem}})


def _action(context: RequestContext) -> Action:
    content = context.content()
    if content in _PLAIN_ACTIONS:
        return _PLAIN_ACTIONS[content]
    action = bodies.load_action(context.json(content))
    if action.type == "join" and not action.bot:
        context.require_if_closed("player", what="joining a game")
        if (action.name is None) == (context.caller.player is None) and context.caller.role in (
            "anyone",
            "player",
        ):
            wanted = (
                "Leave it out: a registered player has one."
                if action.name
                else "A guest needs a name."
            )
            raise ValidationError({"name": [wanted]})
    elif action == Action(action.type) and len(content) < 64 and len(_PLAIN_ACTIONS) < 256:
        _PLAIN_ACTIONS[content] = action
    return action
