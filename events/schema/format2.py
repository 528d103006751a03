"""The event types of format 2, frozen like those of format 1, and how the two convert.

Format 2 adds tags, reserved seats, and resignations that can be proved.
"""

from typing import Annotated, TypeAlias, assert_never

from msgspec import Meta
from msgspec.structs import asdict, astuple

from events.schema import format1


class GameCreated(format1.BaseEvent, tag=1, frozen=True):
    type = "game_created"
    format: int
    rules: format1.Rules
    seat_count: Annotated[int, Meta(ge=2, le=8)]
    commitment: str
    hands: list[list[str]] | None
    listed: bool
    turn_seconds: Annotated[int, Meta(ge=1, le=604_800)] | None
    tags: dict[str, str]
    reserved: list[str | None]


class PlayerJoined(format1.BaseEvent, tag=2, frozen=True):
    type = "player_joined"
    seat: int
    kind: format1.Kind
    name_digest: str
    player: str | None
    entropy: str | None
    commitment: str | None
    resign_commitment: str | None


class PlayerEliminated(format1.BaseEvent, tag=10, frozen=True):
    type = "player_eliminated"
    round: int
    seat: int
    reason: format1.Elimination
    secret: str | None


Event: TypeAlias = (
    GameCreated
    | PlayerJoined
    | format1.EntropyRevealed
    | format1.CardsDealt
    | format1.CardFlipped
    | format1.WarDeclared
    | format1.CardsPlaced
    | format1.PileCollected
    | format1.PileReshuffled
    | PlayerEliminated
    | format1.GameEnded
)
Old: TypeAlias = format1.GameCreated | format1.PlayerJoined | format1.PlayerEliminated
"""The types that this format replaces."""
New: TypeAlias = GameCreated | PlayerJoined | PlayerEliminated


def upcast(old: Old) -> New:
    """Returns the event with the new fields, at values that mean what format 1 meant."""
    match old:
        case format1.GameCreated():
            return GameCreated(**asdict(old), tags={}, reserved=[None] * old.seat_count)
        case format1.PlayerJoined():
            return PlayerJoined(**asdict(old), resign_commitment=None)
        case format1.PlayerEliminated():
            return PlayerEliminated(**asdict(old), secret=None)
    assert_never(old)


def downcast(new: New) -> Old:
    """Returns the event without the new fields, to be stored in a game of format 1."""
    match new:
        case GameCreated():
            return format1.GameCreated(*astuple(new)[:-2])
        case PlayerJoined():
            return format1.PlayerJoined(*astuple(new)[:-1])
        case PlayerEliminated():
            return format1.PlayerEliminated(*astuple(new)[:-1])
    assert_never(new)
