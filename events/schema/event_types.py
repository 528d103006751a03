"""Everything that can happen in a game.

A fact is an event's public `data`. What must stay secret travels beside it, as `hidden`.
Tags and field order are the stored form, so neither may change.
"""

from typing import Annotated, Any, ClassVar, Literal, TypeAlias, get_args

from msgspec import Meta, Struct

from events.schema.cards import Card
from events.schema.options import MAX_SEATS, MAX_TURN_SECONDS, MIN_SEATS, Rules

FORMAT = 1
"""What new games are written in. A game keeps its format, and so its rules, for life."""
KNOWN_FORMATS = (1,)

ENTROPY = "[A-Za-z0-9_-]{16,128}"

Kind = Literal["guest", "player", "bot"]
By = Literal["player", "host", "bot", "clock"]
Elimination = Literal["no_cards", "short_war", "resigned", "timed_out"]
Ending = Literal["last_player", "all_out", "round_limit", "abandoned", "cancelled", "expired"]


class _Event(Struct, array_like=True, forbid_unknown_fields=True, frozen=True, gc=False):
    type: ClassVar[str]


class GameCreated(_Event, tag=1, frozen=True):
    type = "game_created"
    format: int
    rules: Rules
    seat_count: Annotated[int, Meta(ge=MIN_SEATS, le=MAX_SEATS)]
    commitment: str
    hands: list[list[Card]] | None
    listed: bool
    turn_seconds: Annotated[int, Meta(ge=1, le=MAX_TURN_SECONDS)] | None


class PlayerJoined(_Event, tag=2, frozen=True):
    type = "player_joined"
    seat: int
    kind: Kind
    name_digest: str
    player: str | None
    entropy: str | None
    commitment: str | None


class EntropyRevealed(_Event, tag=3, frozen=True):
    type = "entropy_revealed"
    seat: int
    entropy: str


class CardsDealt(_Event, tag=4, frozen=True):
    type = "cards_dealt"
    counts: list[int]
    aside_count: int


class CardFlipped(_Event, tag=5, frozen=True):
    type = "card_flipped"
    round: int
    seat: int
    card: Card
    by: By


class WarDeclared(_Event, tag=6, frozen=True):
    type = "war_declared"
    round: int
    depth: int
    fighters: list[int]


class CardsPlaced(_Event, tag=7, frozen=True):
    type = "cards_placed"
    round: int
    seat: int
    count: int


class PileCollected(_Event, tag=8, frozen=True):
    type = "pile_collected"
    round: int
    seat: int
    count: int


class PileReshuffled(_Event, tag=9, frozen=True):
    type = "pile_reshuffled"
    round: int
    seat: int
    count: int


class PlayerEliminated(_Event, tag=10, frozen=True):
    type = "player_eliminated"
    round: int
    seat: int
    reason: Elimination


class GameEnded(_Event, tag=11, frozen=True):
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
EVENT_TYPES: dict[str, type[Event]] = {event.type: event for event in get_args(Event)}

Hidden: TypeAlias = dict[str, Any] | None


class RecordedEvent(Struct, frozen=True, gc=False):
    """A fact in its place in a game's history. `time` is in milliseconds since 1970."""

    game: str
    version: int
    time: int
    data: Event
    hidden: Hidden
    hash: str
