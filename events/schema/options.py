"""The options that a game is played under. Its first event fixes them."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

MIN_SEATS, MAX_SEATS = 2, 8
MAX_WAR_CARDS = 5
MAX_ROUNDS = 10_000
MAX_TURN_SECONDS = 604_800

WarOption = Literal["tied", "everyone", "any_match"]
ShortWarOption = Literal["lose", "last_card"]
AceOption = Literal["high", "low"]


class Rules(Struct, frozen=True, forbid_unknown_fields=True, gc=False):
    war_cards: Annotated[int, Meta(ge=0, le=MAX_WAR_CARDS)] = 3
    war: WarOption = "tied"
    short_war: ShortWarOption = "lose"
    reshuffle: bool = True
    ace: AceOption = "high"
    max_rounds: Annotated[int, Meta(ge=1, le=MAX_ROUNDS)] = MAX_ROUNDS
