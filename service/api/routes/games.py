"""The route that creates a game."""

from typing import Any, TypedDict, get_args

from marshmallow import ValidationError, fields, post_load

from events.schema import event_types, format1, options
from events.schema.cards import check_hands
from events.schema.formats import NEWEST_FORMAT
from events.schema.options import MAX_SEATS, MIN_SEATS
from events.schema.people import People
from projections.game.replay import Snapshot
from projections.game.views import GameView, game_view
from service.accounts.accounts import Accounts
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Reply, Routes, ref
from service.api.http.schemas import Body
from service.audit.receipts import Receipt, Signer
from service.games import actions
from service.games.handler import CommandHandler

routes = Routes("Playing")


class Rules(Body):
    war_cards = typed.whole(0, options.MAX_WAR_CARDS)
    war = typed.choice(get_args(format1.WarOption))
    short_war = typed.choice(get_args(format1.ShortWarOption))
    reshuffle = typed.Flag()
    ace = typed.choice(get_args(format1.AceOption))
    max_rounds = typed.whole(1, options.MAX_ROUNDS)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> event_types.Rules:
        return event_types.Rules(**data)


class SeatObject(Body):
    name = typed.name()
    bot = typed.Flag()
    player = typed.player_id()

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> actions.Seating:
        if ("name" in data) + bool(data.pop("bot", False)) + ("player" in data) != 1:
            raise ValidationError('Give one of "name", "bot": true, and "player".')
        return actions.Seating(**data)


class Seat(fields.Field[actions.Seating]):
    def __init__(self) -> None:
        shapes = [{"type": "string", "minLength": 1}, ref("SeatObject"), {"type": "null"}]
        super().__init__(allow_none=True, metadata={"oneOf": shapes})
        self._name, self._object = typed.name(), SeatObject()

    def _deserialize(self, value: Any, *arguments: Any, **_: Any) -> actions.Seating:
        if isinstance(value, str):
            return actions.Seating(self._name.deserialize(value))
        if not isinstance(value, dict):
            raise ValidationError('A seat is a name, {"bot": true}, {"player": id}, or null.')
        seating: actions.Seating = self._object.load(value)
        return seating


class NewGame(Body):
    examples = {
        "against_a_bot": ("A guest against a bot", {"seats": ["Ann", {"bot": True}]}),
        "open_table": (
            "Two open seats for anyone to find, with a turn clock",
            {"seats": [None, None], "listed": True, "turn_seconds": 60, "format": 2},
        ),
        "house_rules": (
            "A short game for three, with house rules",
            {
                "seats": ["Ann", "Bob", "Cy"],
                "rules": {"war_cards": 1, "ace": "low", "max_rounds": 50},
            },
        ),
        "chosen_cards": (
            "Hands that the creator chose. Such a game counts in no standings.",
            {"seats": ["Ann", "Bob"], "hands": ["AS 10H 2C", "KD 9S 3H"]},
        ),
        "tagged": (
            "With an app's token: a game of a league, with the app's own reference",
            {"seats": [None, None], "tags": {"league": "spring", "order": "A-17"}},
        ),
    }

    seats = typed.Few(Seat(), MIN_SEATS, MAX_SEATS, required=True)
    rules = fields.Nested(Rules)
    hands = typed.Few(
        typed.Hand(), MIN_SEATS, MAX_SEATS, metadata={"description": "Presets the deal."}
    )
    listed = typed.Flag()
    turn_seconds = typed.whole(1, options.MAX_TURN_SECONDS)
    format = typed.whole(
        1,
        NEWEST_FORMAT,
        metadata={"description": "Left out, it is 1, or 2 with `tags` or a reserved seat."},
    )
    tags = typed.Tags()

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> actions.NewGame:
        try:
            if "hands" in data:
                check_hands(data["hands"], len(data["seats"]))
        except ValueError as error:
            raise ValidationError(str(error), "hands") from None
        order = actions.NewGame(**data)
        players = [player for player in order.reserved() if player]
        if len(set(players)) < len(players):
            raise ValidationError("A player can have only one seat.", "seats")
        if order.format == 1 and order.needs_format_2():
            raise ValidationError("Format 1 has no tags and no reserved seats. Use 2.", "format")
        return order


Tokens = TypedDict("Tokens", {"host": str, "seats": list[str | None]})
Shown = TypedDict("Shown", {"game": GameView, "receipt": Receipt})


class Created(Shown):
    tokens: Tokens


@routes.add("POST", "/v1/games", status=[201], body=NewGame, idempotent=True, refusals=[403, 429])
def create_game(
    context: RequestContext, accounts: Accounts, handler: CommandHandler, signer: Signer
) -> Reply[Created]:
    """Create a game.

    A seat is a guest's name, a bot, a registered player's id to reserve it, or null for an open
    seat. Keep the tokens: none is stored.
    """
    context.require_if_closed("app", "admin", what="creating a game")
    order: actions.NewGame = context.body()
    if order.tags:
        context.require("app", "admin", what="Setting `tags`")
    _require_registered(accounts, order)
    request = context.request("/v1/games", order)
    _, game, people, record = handler.create(order, request, context.limiter)
    tokens: Tokens = {
        "host": actions.token_of(record, request, actions.HOST_LABEL),
        "seats": [
            actions.token_of(record, request, actions.seat_label(number))
            if seat and seat.name
            else None
            for number, seat in enumerate(order.seats)
        ],
    }
    view = shown(signer, game, people, context.caller.role == "admin")
    return Reply({**view, "tokens": tokens}, 201, {"Location": f"/v1/games/{record.subject}"})


def shown(
    signer: Signer, game: Snapshot, people: People, secrets: bool, voided: bool = False
) -> Shown:
    receipt = signer.sign(game.state.game, game.version, game.hash)
    return {"game": game_view(game, people, secrets, voided), "receipt": receipt}


def _require_registered(accounts: Accounts, order: actions.NewGame) -> None:
    reserved = {id: seat for seat, id in enumerate(order.reserved()) if id}
    for id, player in zip(reserved, accounts.players([*reserved]), strict=True):
        if player is None or player.name is None:
            problem = {"player": ["There is no registered player with this id."]}
            raise ValidationError({"seats": {reserved[id]: problem}})
