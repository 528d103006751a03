"""The shapes of replies, for the OpenAPI document."""

from typing import get_args

from marshmallow import Schema, fields

from events.schema import event_types, format1
from events.schema.journal import ENTRY_TYPES
from projections import disputes
from projections.game_index import STATUSES
from service.accounts.tokens import StaffRole
from service.api.http.codes import STATUS
from service.api.http.shapes import flag, many, number, one, shape, text, time


def _external_id() -> fields.String:
    only = {"description": "Only for an app, support or admin token."}
    return fields.String(allow_none=True, metadata=only)


Problem = shape(
    "Problem",
    type=text(),
    title=text(),
    status=number(),
    code=text(*STATUS),
    detail=text(),
    errors=many(shape("FieldError", pointer=text(), detail=text()), required=False),
)
Receipt = shape("Receipt", game=text(), version=number(), hash=text(), key=text(), signature=text())
Event = shape(
    "Event",
    game=text(),
    version=number(),
    type=text(*event_types.EVENT_TYPES),
    time=time(),
    data=fields.Dict(required=True),
    hash=text(),
    hidden=fields.Dict(metadata={"description": "Only once the game has ended, or to an admin."}),
    personal=fields.Nested(shape("Personal", name=text(), salt=text())),
)
GameRules = shape(
    "GameRules",
    war_cards=number(),
    war=text(*get_args(format1.WarOption)),
    short_war=text(*get_args(format1.ShortWarOption)),
    reshuffle=flag(),
    ace=text(*get_args(format1.AceOption)),
    max_rounds=number(),
)
Result = shape(
    "Result",
    reason=text(*get_args(event_types.Ending)),
    winner=number(null=True),
    drawn=many(number()),
    rounds=number(),
)


class ListedSeat(Schema):
    seat = number()
    name = text(null=True)
    kind = text(*get_args(event_types.Kind), null=True)
    player = text(null=True)
    reserved = text(null=True)
    external_id = _external_id()


class Seat(ListedSeat):
    hand_count = number()
    discard_count = number()
    table = many(text(null=True))
    out = flag()
    place = number(null=True)
    hand = many(text(), required=False)
    discard = many(text(), required=False)


class ListedGame(Schema):
    id = text()
    status = text(*STATUSES)
    listed = flag()
    format = number()
    tags = fields.Dict(values=fields.String(), required=True)
    preset = flag()
    voided = flag()
    rules = one(GameRules)
    turn_seconds = number(null=True)
    result = one(Result, null=True)
    created_at = time()
    ended_at = time(null=True)
    seats = many(ListedSeat)


class Game(ListedGame):
    version = number()
    commitment = text()
    round = number()
    war_depth = number()
    waiting = many(number())
    aside_count = number()
    seats = many(Seat)


class Shown(Schema):
    game = one(Game)
    receipt = one(Receipt)


class Created(Shown):
    tokens = one(shape("Tokens", host=text(), seats=many(text(null=True))))


class Acted(Shown):
    events = many(Event)
    next = number(null=True)
    seat = fields.Integer(metadata={"description": "After `join`."})
    token = fields.String(metadata={"description": "After `join`."})


class Account(Schema):
    id = text()
    name = text(null=True)
    external_id = _external_id()


class Standing(Account):
    rank = number(null=True)
    games = number()
    wins = number()
    losses = number()
    draws = number()
    wars_won = number()


Checkpoint = shape("Checkpoint", cursor=text(null=True), lag=number())


class Player(Standing):
    checkpoint = one(Checkpoint)


EventPage = shape("EventPage", events=many(Event), next=number(null=True), receipt=one(Receipt))
Round = shape("Round", round=number(), account=many(text()), events=many(Event))
Record = shape("Record", format=number(), events=many(Event), receipt=one(Receipt))
Audit = shape(
    "Audit",
    game=text(),
    version=number(),
    verdict=text("verified", "consistent", "failed"),
    headline=text(),
    summary=text(),
    preset=flag(),
    voided=flag(),
    played_out=one(
        shape("PlayedOut", winner=number(null=True), drawn=many(number()), rounds=number()),
        null=True,
    ),
    log_reference=text(),
    checks=many(shape("Check", name=text(), ok=flag(), complete=flag(), detail=text())),
    result=one(Result, null=True),
    first_bad_version=number(null=True),
    receipts=many(
        shape(
            "Weighed",
            version=number(),
            status=text("matches", "conflicts", "forged", "unknown_key", "other_game"),
            detail=text(),
        )
    ),
    protection=many(
        shape(
            "Protection",
            seat=number(),
            level=text("full", "partial", "none"),
            detail=text(),
            resigned=flag(),
            resignation=text("proved", "unproved", null=True),
        )
    ),
)
Actor = shape("Actor", role=text(), id=text())


class ListedDispute(Schema):
    id = text()
    game = text()
    seat = number()
    status = text(*disputes.STATUSES)
    claim = text(null=True)
    round = number(null=True)
    opened_at = time()
    rulings = many(
        shape(
            "Ruling",
            outcome=text("stands", "void"),
            reason=text(null=True),
            notice=text(null=True),
            time=time(),
            actor=one(Actor),
        )
    )


class Dispute(ListedDispute):
    audit = one(Audit, null=True)


OneDispute = shape("OneDispute", dispute=one(Dispute))
Rulings = shape(
    "Rulings",
    rulings=many(
        shape(
            "PublicRuling",
            outcome=text("stands", "void"),
            voided=flag(),
            time=time(),
            notice=text(null=True),
        )
    ),
)
DisputesOfGame = shape("DisputesOfGame", disputes=many(ListedDispute))
DisputePage = shape("DisputePage", disputes=many(ListedDispute), next=text(null=True))
JournalEntry = shape(
    "JournalEntry",
    version=number(),
    type=text(*ENTRY_TYPES),
    time=time(),
    actor=one(Actor),
    data=fields.Dict(required=True),
    hash=text(),
)
DisputeOpenedData = shape(
    "DisputeOpenedData",
    dispute=text(),
    game=text(),
    seat=number(),
    round=number(null=True),
    text_digest=text(),
    receipts_digest=fields.String(),
    restored_from=fields.String(),
)
DisputeRuledData = shape(
    "DisputeRuledData",
    dispute=text(),
    game=text(),
    outcome=text("stands", "void"),
    voided=flag(),
    text_digest=text(),
    notice_digest=fields.String(),
    restored_from=fields.String(),
)
JournalPage = shape("JournalPage", entries=many(JournalEntry), next=number(null=True))
Me = shape(
    "Me",
    role=text("game", "player", *get_args(StaffRole)),
    player=one(shape("OwnPlayer", id=text(), name=text()), null=True),
)
Keys = shape("Keys", keys=many(shape("Key", key=text(), current=flag())))
NextGame = shape("NextGame", game=text(null=True))
GamePage = shape(
    "GamePage", games=many(ListedGame), next=text(null=True), checkpoint=one(Checkpoint)
)
Registered = shape("Registered", id=text(), name=text(), external_id=_external_id(), token=text())
Players = shape("Players", players=many(Account))
NewToken = shape("NewToken", token=text())
Service = shape("Service", closed=flag())
StandingPage = shape(
    "StandingPage", standings=many(Standing), next=text(null=True), checkpoint=one(Checkpoint)
)
Statistics = shape(
    "Statistics",
    games_ended=number(),
    rounds=number(),
    war_rounds=number(),
    mean_rounds=fields.Float(required=True, allow_none=True),
    mean_war_rounds=fields.Float(required=True, allow_none=True),
    endings=fields.Dict(values=fields.Integer(), required=True),
    lengths=many(shape("Length", from_rounds=number(), to_rounds=number(), games=number())),
    wins_by_seat=many(
        shape("SeatWins", seat_count=number(), seat=number(), games=number(), wins=number())
    ),
    wins_by_aces=many(
        shape("AceWins", seat_count=number(), aces=number(), hands=number(), wins=number())
    ),
    checkpoint=one(Checkpoint),
)
CloudEvent = shape(
    "CloudEvent",
    specversion=text(),
    id=text(),
    source=text(),
    type=text(*(f"war.{type}" for type in event_types.EVENT_TYPES)),
    subject=text(),
    time=time(),
    sequence=text(),
    datacontenttype=text(),
    dataschema=text(),
    data=fields.Dict(required=True),
)
JsonSchema = {"type": "object", "additionalProperties": True}
Health = shape("Health", status=text("ok"), warnings=many(text(), required=False))
