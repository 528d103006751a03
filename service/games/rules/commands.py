"""Commands: what can be asked of a game. Whatever is random or personal arrives already made."""

from typing import TypeAlias

from msgspec import Struct

from events.schema.cards import Card
from events.schema.event_types import By, Kind, Rules


class Join(Struct, frozen=True):
    kind: Kind
    name_digest: str
    player: str | None = None
    entropy: str | None = None
    commitment: str | None = None
    resign_commitment: str | None = None


class Create(Struct, frozen=True):
    seed: str
    seats: list[Join | None]
    rules: Rules = Rules()
    hands: list[list[Card]] | None = None
    listed: bool = False
    turn_seconds: int | None = None
    format: int = 1
    tags: dict[str, str] = {}
    reserved: list[str | None] | None = None
    """By seat, the registered player whom it is kept for."""


class Reveal(Struct, frozen=True):
    seat: int
    entropy: str


class Deal(Struct, frozen=True):
    pass


class Flip(Struct, frozen=True):
    seat: int


class Play(Struct, frozen=True):
    rounds: int | None = None


class Resign(Struct, frozen=True):
    seat: int
    secret: str | None = None


class Cancel(Struct, frozen=True):
    pass


class Tick(Struct, frozen=True):
    """The clock does whatever is due."""


class Resume(Struct, frozen=True):
    """The rest of a long action: bots flip, and `by` flips for the others through a round."""

    through_round: int = 0
    by: By = "host"


Command: TypeAlias = Join | Reveal | Deal | Flip | Play | Resign | Cancel | Tick | Resume
