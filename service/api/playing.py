"""Routes that create and change games."""

from flask import Response
from marshmallow import ValidationError

from events.errors import Refused
from events.facts import PlayerJoined
from events.people import People
from projections import replay
from projections.replay import Game
from projections.views import View, event_view, game_view
from service.api import bodies, replies
from service.api.call import Call
from service.api.routing import IDEMPOTENCY_KEY, Routes, respond
from service.games import commands, rematch
from service.games.commands import Command
from service.games.loader import Loaded

routes = Routes("Playing", "Create a game, and act in it.")

_NEW_GAME, _REMATCH = bodies.NewGame(), bodies.Rematch()
_PLAIN_ACTIONS: dict[bytes, Command] = {}
"""Most bodies are one of a few, such as a flip, and are validated once."""


@routes.add(
    "POST",
    "/v1/games",
    replies.Created,
    status=[201],
    body=bodies.NewGame,
    headers=[IDEMPOTENCY_KEY],
    refusals=[429],
)
def create_game(call: Call) -> Response:
    """Create a game.

    A seat is a guest's name, a bot, or null for an open seat. Keep the tokens: none is stored.
    """
    order: commands.NewGame = call.body(_NEW_GAME)
    request = call.request("/v1/games", order)
    _, game, people, record = call.services.games.create(order, request, call.meter)
    tokens = {
        "host": record.token(request, record.subject, commands.HOST_LABEL),
        "seats": [
            record.token(request, record.subject, commands.seat_label(number))
            if seat and seat.name
            else None
            for number, seat in enumerate(order.seats)
        ],
    }
    response = respond(
        {**shown(call, game, people, call.caller.role == "admin"), "tokens": tokens}, 201
    )
    response.headers["Location"] = f"/v1/games/{record.subject}"
    return response


@routes.add(
    "POST",
    "/v1/games/<game>/actions",
    replies.Acted,
    body=bodies.ANY_ACTION,
    headers=[IDEMPOTENCY_KEY],
    refusals=[403, 404, 409, 429],
)
def act(call: Call, game: str) -> View:
    """Join, reveal, deal, flip, play, resign or cancel.

    `join` takes no token, or a registered player's. `play` and `cancel` take the host's,
    `deal` the host's or a seat's, and the others a seat's.
    """
    command = _command(call)
    request = call.request(f"/v1/games/{game}/actions", command)
    try:
        events, after, people, record = call.services.games.act(
            game, command, call.caller, request, call.meter
        )
    except Refused as refusal:
        call.services.metrics.actions(command.type, refusal.code).inc()
        raise
    call.services.metrics.actions(command.type, "ok").inc()
    ended = after.table.result is not None
    reply = {
        "events": [event_view(event, people, ended) for event in events],
        "next": events[-1].version if events[-1].version < after.version else None,
        **shown(call, after, people, ended),
    }
    if isinstance(events[0].data, PlayerJoined):
        reply |= {
            "seat": events[0].data.seat,
            "token": record.token(request, game, commands.JOIN_LABEL),
        }
    return reply


@routes.add(
    "PUT",
    "/v1/games/<game>/rematch",
    replies.NextGame,
    body=bodies.Rematch,
    refusals=[403, 404, 409, 429],
)
def offer_rematch(call: Call, game: str) -> View:
    """Point the players of an ended game to the next one.

    Takes a seat's or the host's token. The first offer stands for 24 hours, and is returned.
    """
    _require_ended_game_of_caller(call, game)
    next_game = call.services.log.open(call.body(_REMATCH)["game"]).game
    return {"game": rematch.offer(call.services.store, game, next_game)}


@routes.add("GET", "/v1/games/<game>/rematch", replies.NextGame, refusals=[403, 404, 409, 429])
def find_rematch(call: Call, game: str) -> View:
    """The rematch that was offered, if any.

    Takes a seat's or the host's token, so that an onlooker cannot take a seat in it.
    """
    _require_ended_game_of_caller(call, game)
    return {"game": rematch.offered(call.services.store, game)}


def shown(call: Call, game: Game, people: People, secrets: bool) -> View:
    receipt = call.services.signer.sign(game.table.game, game.version, game.hash)
    return {"game": game_view(game, people, secrets), "receipt": receipt}


def _command(call: Call) -> Command:
    content = call.content()
    if content in _PLAIN_ACTIONS:
        return _PLAIN_ACTIONS[content]
    command = bodies.load_action(call.json(content))
    if command.type == "join":
        if (command.name is None) == (call.caller.player is None) and call.caller.role in (
            "anyone",
            "player",
        ):
            wanted = (
                "Leave it out: a registered player has one."
                if command.name
                else "A guest needs a name."
            )
            raise ValidationError({"name": [wanted]})
    elif command == Command(command.type) and len(content) < 64 and len(_PLAIN_ACTIONS) < 256:
        _PLAIN_ACTIONS[content] = command
    return command


def _require_ended_game_of_caller(call: Call, game: str) -> None:
    history = call.open(game)
    if call.caller.token_digest not in history.people.tokens:
        commands.holder(call.caller, Loaded(replay.current(history), history.people))
    if not history.ended:
        raise Refused("game_not_ended", "Finish this game first.")
