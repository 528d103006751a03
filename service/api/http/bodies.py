"""What a request's body may hold."""

from typing import Any, TypeAlias, assert_never, get_args

from marshmallow import (
    Schema,
    ValidationError,
    fields,
    post_load,
    pre_load,
    validates_schema,
)

from events.schema import event_types, format1, options
from events.schema.cards import check_hands
from events.schema.formats import NEWEST_FORMAT
from events.schema.options import ENTROPY, MAX_SEATS, MIN_SEATS
from service.api.http import fields as typed
from service.api.http.queries import LARGEST
from service.audit import receipts
from service.games import actions

MAX_RECEIPTS = 1000

_EXAMPLE_ENTROPY = "only-for-trying-it-out"

Examples: TypeAlias = dict[str, tuple[str, Any]]
"""By name, a summary and a body. /docs offers the first, and a test sends each."""


class Body(Schema):
    examples: Examples = {}
    error_messages = {
        "type": "Must be a JSON object.",
        "unknown": "Unknown field. /docs lists the fields.",
    }

    @pre_load
    def drop_nulls(self, data: Any, **_: Any) -> Any:
        """Treats null as left out, as many clients mean it, unless the field takes null."""
        if not isinstance(data, dict):
            return data
        return {
            name: value
            for name, value in data.items()
            if value is not None or name not in self.fields or self.fields[name].allow_none
        }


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
        shapes = [
            {"type": "string", "minLength": 1},
            {"$ref": "#/components/schemas/SeatObject"},
            {"type": "null"},
        ]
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


def _entropy(**options: Any) -> fields.String:
    return typed.matching(ENTROPY, "16 to 128 ASCII letters, digits, - or _", **options)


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

    expected_version = typed.whole(0, LARGEST)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> actions.Action:
        return actions.Action(**data)


class Deal(Action):
    type = typed.choice(["deal"], required=True)


class Flip(Action):
    type = typed.choice(["flip"], required=True)


class Cancel(Action):
    type = typed.choice(["cancel"], required=True)


class Join(Action):
    type = typed.choice(["join"], required=True)
    name = typed.name()
    entropy = _entropy()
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
    type = typed.choice(["reveal"], required=True)
    entropy = _entropy(required=True)


class Resign(Action):
    type = typed.choice(["resign"], required=True)
    secret = _entropy()


class Play(Action):
    type = typed.choice(["play"], required=True)
    rounds = typed.whole(1, LARGEST)


def _schema_of(action: actions.ActionType) -> type[Action]:
    match action:
        case "join":
            return Join
        case "reveal":
            return Reveal
        case "deal":
            return Deal
        case "flip":
            return Flip
        case "play":
            return Play
        case "resign":
            return Resign
        case "cancel":
            return Cancel
    assert_never(action)


ACTIONS = {type: _schema_of(type) for type in get_args(actions.ActionType)}
_LOADERS = {type: schema() for type, schema in ACTIONS.items()}
_TYPE = Body.from_dict({"type": typed.choice(ACTIONS, required=True)})(unknown="exclude")


def load_action(body: Any) -> actions.Action:
    action: actions.Action = _LOADERS[_TYPE.load(body)["type"]].load(body)
    return action


class GivenReceipt(Body):
    game = typed.text(required=True)
    version = typed.whole(-LARGEST, LARGEST, required=True)
    hash = typed.text(required=True)
    key = typed.text(required=True)
    signature = typed.text(required=True)

    @post_load
    def make(self, data: dict[str, Any], **_: Any) -> receipts.Receipt:
        return receipts.Receipt(**data)


class Evidence(Body):
    examples = {
        "no_receipts": ("Put the receipts that a player kept in the list", {"receipts": []})
    }

    receipts = typed.Few(fields.Nested(GivenReceipt), 0, MAX_RECEIPTS, load_default=list)

    @pre_load
    def find_receipts(self, data: Any, **_: Any) -> Any:
        """Takes what a player has kept, as it is: a receipt, a reply that holds one, or a list."""

        def inside(item: Any) -> Any:
            return item["receipt"] if isinstance(item, dict) and "receipt" in item else item

        if isinstance(data, dict) and data.keys() & {"receipt", "signature"}:
            data = [data]
        return {"receipts": list(map(inside, data))} if isinstance(data, list) else data


class Complaint(Body):
    examples = {
        "own": ("With a seat's token", {"claim": "My ace lost to a king.", "round": 1}),
        "for_a_seat": (
            "With a support, app or admin token",
            {"claim": "By phone: they say that they never resigned.", "seat": 0},
        ),
    }

    claim = typed.prose(required=True)
    round = typed.whole(0, options.MAX_ROUNDS)
    receipts = typed.Few(fields.Nested(GivenReceipt), 0, MAX_RECEIPTS, load_default=list)
    seat = typed.whole(
        0, MAX_SEATS - 1, metadata={"description": "With a support, app or admin token."}
    )


class NewRuling(Body):
    examples = {
        "stands": ("The result stands", {"outcome": "stands", "reason": "Aces were low."}),
        "void": (
            "An ended game is void",
            {
                "outcome": "void",
                "reason": "You were right.",
                "notice": "One person had both seats.",
            },
        ),
    }

    outcome = typed.choice(("stands", "void"), required=True)
    reason = typed.prose(required=True)
    notice = typed.prose()


class Rematch(Body):
    examples = {
        "next_game": ("Put the new game's id in place of this one", {"game": "0-" + "a" * 20})
    }

    game = typed.text(required=True)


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
