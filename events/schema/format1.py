"""The event types of format 1. They are frozen: stored games are hashed in exactly this form.

Each class is an event's public `data`. Its tag and the order of its fields are how it is stored.
To change an event, add a format: docs/evolving-events.md shows how.
"""

from typing import Annotated, ClassVar, Literal, TypeAlias

from msgspec import Meta, Struct

from events.schema.cards import Card

WarOption = Literal["tied", "everyone", "any_match"]
ShortWarOption = Literal["lose", "last_card"]
AceOption = Literal["high", "low"]
Kind = Literal["guest", "player", "bot"]
By = Literal["player", "host", "bot", "clock"]
Elimination = Literal["no_cards", "short_war", "resigned", "timed_out"]
Ending = Literal["last_player", "all_out", "round_limit", "abandoned", "cancelled", "expired"]


class Rules(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    """The options that a game is played under."""

    war_cards: Annotated[int, Meta(ge=0, le=5)] = 3
    war: WarOption = "tied"
    short_war: ShortWarOption = "lose"
    reshuffle: bool = True
    ace: AceOption = "high"
    max_rounds: Annotated[int, Meta(ge=1, le=10_000)] = 10_000


class BaseEvent(Struct, array_like=True, forbid_unknown_fields=True, frozen=True, gc=False):
    type: ClassVar[str]


class GameCreated(BaseEvent, tag=1, frozen=True):
    type = "game_created"
    format: int
    rules: Rules
    seat_count: Annotated[int, Meta(ge=2, le=8)]
    commitment: str
    hands: list[list[Card]] | None
    listed: bool
    turn_seconds: Annotated[int, Meta(ge=1, le=604_800)] | None


class PlayerJoined(BaseEvent, tag=2, frozen=True):
    type = "player_joined"
    seat: int
    kind: Kind
    name_digest: str
    player: str | None
    entropy: str | None
    commitment: str | None


class EntropyRevealed(BaseEvent, tag=3, frozen=True):
    type = "entropy_revealed"
    seat: int
    entropy: str


class CardsDealt(BaseEvent, tag=4, frozen=True):
    type = "cards_dealt"
    counts: list[int]
    aside_count: int


class CardFlipped(BaseEvent, tag=5, frozen=True):
    type = "card_flipped"
    round: int
    seat: int
    card: Card
    by: By


class WarDeclared(BaseEvent, tag=6, frozen=True):
    type = "war_declared"
    round: int
    depth: int
    fighters: list[int]


class CardsPlaced(BaseEvent, tag=7, frozen=True):
    type = "cards_placed"
    round: int
    seat: int
    count: int


class PileCollected(BaseEvent, tag=8, frozen=True):
    type = "pile_collected"
    round: int
    seat: int
    count: int


class PileReshuffled(BaseEvent, tag=9, frozen=True):
    type = "pile_reshuffled"
    round: int
    seat: int
    count: int


class PlayerEliminated(BaseEvent, tag=10, frozen=True):
    type = "player_eliminated"
    round: int
    seat: int
    reason: Elimination


class GameEnded(BaseEvent, tag=11, frozen=True):
    type = "game_ended"
    reason: Ending
    winner: int | None
    drawn: list[int]
    rounds: int
    seed: str
    hands: list[list[Card]] | None
    places: list[int] | None


Event: TypeAlias = (
    GameCreated
    | PlayerJoined
    | EntropyRevealed
    | CardsDealt
    | CardFlipped
    | WarDeclared
    | CardsPlaced
    | PileCollected
    | PileReshuffled
    | PlayerEliminated
    | GameEnded
)
