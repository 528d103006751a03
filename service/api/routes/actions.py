"""The route that takes every action in a game, from joining it to the last flip."""

from contextlib import suppress
from typing import Annotated, Any, NotRequired, get_args

from marshmallow import ValidationError, post_load, validates_schema
from msgspec import Meta

from events.errors import Refused
from events.schema.event_types import PlayerJoined
from events.schema.ids import log_reference
from events.schema.people import HOST
from projections.game.views import EventView, event_view, game_view
from service.accounts.accounts import Accounts
from service.api.http import fields as typed
from service.api.http.context import RequestContext, UnknownToken
from service.api.http.request_log import ABOUT
from service.api.http.routing import Routes
from service.api.http.schemas import Body
from service.api.routes.games import Shown
from service.audit.receipts import Signer
from service.games import actions
from service.games.cache import StateCache
from service.games.handler import CommandHandler
from service.monitoring.metrics import Metrics
from service.operations.erasure import Eraser

routes = Routes("Playing")

_EXAMPLE_ENTROPY = "only-for-trying-it-out"
_PLAIN_ACTIONS: dict[bytes, actions.Action] = {}
"""Actions with no fields, such as a flip, keyed by their body, so each is validated once."""


class Action(Body):
    examples = {
        "deal": ("With the host's or a seat's token: deal", {"type": "deal"}),
        "flip": ("With a seat's token, after the deal: flip", {"type": "flip"}),
        "play_rounds": ("With the host's token: play five rounds", {"type": "play", "rounds": 5}),
        "play": ("With the host's token: play to the end", {"type": "play"}),
        "join": ("With no token: take an open seat", {"type": "join", "name": "Bob"}),
        "join_with_entropy": (
            "With no token: take an open seat, and add to the shuffle. Choose your own entropy.",
            {"type": "join", "name": "Cy", "entropy": _EXAMPLE_ENTROPY},
        ),
        "reveal": (
            "With the token of a seat whose `commitment` was the SHA-256 of `<game id>:<entropy>`",
            {"type": "reveal", "entropy": _EXAMPLE_ENTROPY},
        ),
        "seat_a_bot": (
            "With the host's token, in format 2: seat a bot",
            {"type": "join", "bot": True},
        ),
        "resign": ("With a seat's token: resign", {"type": "resign"}),
        "cancel": ("With the host's token, before the deal: cancel", {"type": "cancel"}),
    }

    expected_version = typed.whole(0, typed.LARGEST)
    type = typed.choice(get_args(actions.ActionType), required=True)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> actions.Action:
        return actions.Action(**data)


class Deal(Action):
    pass


class Flip(Action):
    pass


class Cancel(Action):
    pass


class Join(Action):
    name = typed.name()
    entropy = typed.entropy()
    commitment = typed.sha256()
    resign_commitment = typed.sha256()
    bot = typed.Flag(metadata={"description": "With the host's token, seats a bot."})

    @validates_schema
    def one_or_the_other(self, data: dict[str, Any], **_: Any) -> None:
        if "entropy" in data and "commitment" in data:
            raise ValidationError("Send `entropy` or `commitment`, and not both.", "commitment")
        if data.get("bot") and (more := data.keys() - {"type", "bot", "expected_version"}):
            raise ValidationError("Leave it out: a bot has none.", min(more))


class Reveal(Action):
    entropy = typed.entropy(required=True)


class Resign(Action):
    secret = typed.entropy()


class Play(Action):
    rounds = typed.whole(1, typed.LARGEST)


ACTIONS = {each.__name__.lower(): each for each in (Join, Reveal, Deal, Flip, Play, Resign, Cancel)}
_SCHEMAS = {type: schema() for type, schema in ACTIONS.items()}
_TYPE = Body.from_dict({"type": typed.choice(ACTIONS, required=True)})(unknown="exclude")


class Acted(Shown):
    events: list[EventView]
    next: int | None
    seat: NotRequired[Annotated[int, Meta(description="After `join`.")]]
    token: NotRequired[Annotated[str, Meta(description="After `join`.")]]


@routes.add(
    "POST", "/v1/games/<game>/actions", body=Action, idempotent=True, refusals=[403, 404, 409, 429]
)
def act(
    context: RequestContext,
    handler: CommandHandler,
    cache: StateCache,
    metrics: Metrics,
    signer: Signer,
    accounts: Accounts,
    eraser: Eraser,
    game: str,
) -> Acted:
    """Join, reveal, deal, flip, play, resign or cancel.

    `join` takes no token, or a registered player's. `play`, `cancel` and seating a bot take the
    host's, `deal` the host's or a seat's, and the others a seat's.
    """
    action = None
    try:
        action = _action(context)
        request = context.request(f"/v1/games/{game}/actions", action)
        events, after, people, record = handler.act(
            game, action, context.caller, request, context.limiter
        )
    except (Refused, ValidationError) as refusal:
        about = _about_caller(context, cache, game)
        if action and isinstance(refusal, Refused):
            about["action"] = action.type
            metrics.actions(action.type, refusal.code).inc()
        context.http.environ[ABOUT] = about
        raise
    metrics.actions(action.type, "ok").inc()
    ended = after.state.result is not None
    reply: Acted = {
        "events": [event_view(event, people, ended) for event in events],
        "next": events[-1].version if events[-1].version < after.version else None,
        "game": game_view(after, people, ended),
        "receipt": signer.sign(after.state.game, after.version, after.hash),
    }
    if action.type == "join" and isinstance(joined := events[0].data, PlayerJoined):
        # An erasure removes the account and then looks for seats. A join stores the seat and then
        # looks at the account. So if the two run at once, at least one sees the other.
        player = accounts.player(joined.player) if joined.player else None
        if player and player.name is None:
            context.http.environ[ABOUT] = _about_caller(context, cache, game)
            eraser.erase_seats(game, [joined.seat], context.caller.actor)
            raise UnknownToken
        reply["seat"] = joined.seat
        if not action.bot:
            reply["token"] = actions.token_of(record, request, actions.JOIN_LABEL)
    return reply


def _about_caller(context: RequestContext, cache: StateCache, game: str) -> dict[str, Any]:
    """Fields for the log, by which an operator can look up why a player was refused."""
    seat = None
    if cached := cache.get(game):
        with suppress(Refused):
            seat = actions.holder(context.caller, cached)
    return {"game": log_reference(game), "seat": "host" if seat == HOST else seat}


def _action(context: RequestContext) -> actions.Action:
    content = context.content
    if content in _PLAIN_ACTIONS:
        return _PLAIN_ACTIONS[content]
    body = context.json()
    action: actions.Action = _SCHEMAS[_TYPE.load(body)["type"]].load(body)
    if action.type == "join" and not action.bot:
        context.require_if_closed("player", what="joining a game")
        if context.caller.role == "anyone" and action.name is None:
            raise ValidationError({"name": ["A guest needs a name."]})
        if context.caller.role == "player" and action.name is not None:
            raise ValidationError({"name": ["Leave it out: a registered player has one."]})
    elif action == actions.Action(action.type) and len(content) < 64 and len(_PLAIN_ACTIONS) < 256:
        _PLAIN_ACTIONS[content] = action
    return action
