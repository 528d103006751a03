"""The shapes of replies, for the OpenAPI document."""

from typing import Any, get_args

from marshmallow import Schema, fields, validate

from events.schema import event_types, format1
from events.schema.journal import ENTRY_TYPES
from projections import disputes
from projections.game_index import STATUSES


def _text(*choices: str, null: bool = False) -> fields.String:
    return fields.String(
        required=True, allow_none=null, validate=validate.OneOf(choices) if choices else None
    )


def _number(null: bool = False) -> fields.Integer:
    return fields.Integer(required=True, allow_none=null)


def _flag() -> fields.Boolean:
    return fields.Boolean(required=True)


def _one(schema: type[Schema], null: bool = False) -> fields.Nested:
    return fields.Nested(schema, required=True, allow_none=null)


def _many(item: type[Schema] | fields.Field[Any], required: bool = True) -> fields.List[Any]:
    return fields.List(
        item if isinstance(item, fields.Field) else fields.Nested(item), required=required
    )


def _shape(title: str, /, **members: Any) -> type[Schema]:
    return Schema.from_dict(members, name=title)


Problem = _shape(
    "Problem",
    type=_text(),
    title=_text(),
    status=_number(),
    code=_text(),
    detail=_text(),
    errors=_many(_shape("FieldError", pointer=_text(), detail=_text()), required=False),
)
Receipt = _shape(
    "Receipt", game=_text(), version=_number(), hash=_text(), key=_text(), signature=_text()
)
Event = _shape(
    "Event",
    game=_text(),
    version=_number(),
    type=_text(*event_types.EVENT_TYPES),
    time=_text(),
    data=fields.Dict(
        required=True,
        metadata={
            "description": " ".join(
                f"`{name}`: {', '.join(data.__struct_fields__)}."
                for name, data in event_types.EVENT_TYPES.items()
            )
        },
    ),
    hash=_text(),
    hidden=fields.Dict(metadata={"description": "Only once the game has ended, or to an admin."}),
    personal=fields.Nested(_shape("Personal", name=_text(), salt=_text())),
)
GameRules = _shape(
    "GameRules",
    war_cards=_number(),
    war=_text(*get_args(format1.WarOption)),
    short_war=_text(*get_args(format1.ShortWarOption)),
    reshuffle=_flag(),
    ace=_text(*get_args(format1.AceOption)),
    max_rounds=_number(),
)
Result = _shape(
    "Result",
    reason=_text(*get_args(event_types.Ending)),
    winner=_number(null=True),
    drawn=_many(_number()),
    rounds=_number(),
)


class ListedSeat(Schema):
    seat = _number()
    name = _text(null=True)
    kind = _text(*get_args(event_types.Kind), null=True)
    player = _text(null=True)
    reserved = _text(null=True)


class Seat(ListedSeat):
    hand_count = _number()
    discard_count = _number()
    table = _many(_text(null=True))
    out = _flag()
    place = _number(null=True)
    hand = _many(_text(), required=False)
    discard = _many(_text(), required=False)


class ListedGame(Schema):
    id = _text()
    status = _text(*STATUSES)
    listed = _flag()
    format = _number()
    tags = fields.Dict(values=fields.String(), required=True)
    preset = _flag()
    voided = _flag()
    rules = _one(GameRules)
    turn_seconds = _number(null=True)
    result = _one(Result, null=True)
    created_at = _text()
    ended_at = _text(null=True)
    seats = _many(ListedSeat)


class Game(ListedGame):
    version = _number()
    commitment = _text()
    round = _number()
    war_depth = _number()
    waiting = _many(_number())
    aside_count = _number()
    seats = _many(Seat)


class Shown(Schema):
    game = _one(Game)
    receipt = _one(Receipt)


class Created(Shown):
    tokens = _one(_shape("Tokens", host=_text(), seats=_many(_text(null=True))))


class Acted(Shown):
    events = _many(Event)
    next = _number(null=True)
    seat = fields.Integer(metadata={"description": "After `join`."})
    token = fields.String(metadata={"description": "After `join`."})


class Standing(Schema):
    id = _text()
    name = _text(null=True)
    games = _number()
    wins = _number()
    losses = _number()
    draws = _number()
    wars_won = _number()


Checkpoint = _shape("Checkpoint", cursor=_text(null=True), lag=_number())


class Player(Standing):
    checkpoint = _one(Checkpoint)


EventPage = _shape("EventPage", events=_many(Event), next=_number(null=True), receipt=_one(Receipt))
Round = _shape("Round", round=_number(), account=_many(_text()), events=_many(Event))
Record = _shape("Record", format=_number(), events=_many(Event), receipt=_one(Receipt))
Audit = _shape(
    "Audit",
    game=_text(),
    version=_number(),
    verdict=_text("verified", "consistent", "failed"),
    headline=_text(),
    summary=_text(),
    preset=_flag(),
    voided=_flag(),
    played_out=_one(
        _shape("PlayedOut", winner=_number(null=True), drawn=_many(_number()), rounds=_number()),
        null=True,
    ),
    log_reference=_text(),
    checks=_many(_shape("Check", name=_text(), ok=_flag(), complete=_flag(), detail=_text())),
    result=_one(Result, null=True),
    first_bad_version=_number(null=True),
    receipts=_many(
        _shape(
            "Weighed",
            version=_number(),
            status=_text("matches", "conflicts", "forged", "unknown_key", "other_game"),
            detail=_text(),
        )
    ),
    protection=_many(
        _shape(
            "Protection",
            seat=_number(),
            level=_text("full", "partial", "none"),
            detail=_text(),
            resigned=_flag(),
            resignation=_text("proved", "unproved", null=True),
        )
    ),
)
Actor = _shape("Actor", role=_text(), id=_text())


class ListedDispute(Schema):
    id = _text()
    game = _text()
    seat = _number()
    status = _text(*disputes.STATUSES)
    claim = _text(null=True)
    round = _number(null=True)
    opened_at = _text()
    rulings = _many(
        _shape(
            "Ruling",
            outcome=_text("stands", "void"),
            reason=_text(null=True),
            time=_text(),
            actor=_one(Actor),
        )
    )


class Dispute(ListedDispute):
    audit = _one(Audit, null=True)


OneDispute = _shape("OneDispute", dispute=_one(Dispute))
DisputesOfGame = _shape("DisputesOfGame", disputes=_many(ListedDispute))
DisputePage = _shape("DisputePage", disputes=_many(ListedDispute), next=_text(null=True))
JournalEntry = _shape(
    "JournalEntry",
    version=_number(),
    type=_text(*ENTRY_TYPES),
    time=_text(),
    actor=_one(Actor),
    data=fields.Dict(required=True),
    hash=_text(),
)
JournalPage = _shape("JournalPage", entries=_many(JournalEntry), next=_number(null=True))
Me = _shape(
    "Me", role=_text(), player=_one(_shape("OwnPlayer", id=_text(), name=_text()), null=True)
)
Keys = _shape("Keys", keys=_many(_shape("Key", key=_text(), current=_flag())))
NextGame = _shape("NextGame", game=_text(null=True))
GamePage = _shape(
    "GamePage", games=_many(ListedGame), next=_text(null=True), checkpoint=_one(Checkpoint)
)
Registered = _shape("Registered", id=_text(), name=_text(), token=_text())
StandingPage = _shape(
    "StandingPage", standings=_many(Standing), next=_text(null=True), checkpoint=_one(Checkpoint)
)
Statistics = _shape(
    "Statistics",
    games_ended=_number(),
    rounds=_number(),
    war_rounds=_number(),
    mean_rounds=fields.Float(required=True, allow_none=True),
    mean_war_rounds=fields.Float(required=True, allow_none=True),
    endings=fields.Dict(values=fields.Integer(), required=True),
    lengths=_many(_shape("Length", from_rounds=_number(), to_rounds=_number(), games=_number())),
    wins_by_seat=_many(
        _shape("SeatWins", seat_count=_number(), seat=_number(), games=_number(), wins=_number())
    ),
    wins_by_aces=_many(
        _shape("AceWins", seat_count=_number(), aces=_number(), hands=_number(), wins=_number())
    ),
    checkpoint=_one(Checkpoint),
)
FeedPage = _shape("FeedPage", events=_many(Event), cursor=_text(), more=_flag())
HistoryPage = _shape(
    "HistoryPage",
    events=_many(Event),
    next=_text(null=True),
    damaged=_many(_text()),
    cursor=fields.String(),
)
Group = _shape(
    "Group", name=_text(), ack_seconds=_number(), lag=_number(), pending=_number(), passed=_flag()
)
Deliveries = _shape(
    "Deliveries",
    deliveries=_many(_shape("Delivery", id=_text(), attempt=_number(), event=_one(Event))),
)
Acknowledged = _shape("Acknowledged", acknowledged=_number())
Health = _shape("Health", status=_text("ok"), warnings=_many(_text(), required=False))
