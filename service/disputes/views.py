"""Disputes and rulings as they are shown."""

from typing import Annotated, TypeAlias, TypedDict

from events.schema.journal import Actor
from projections.disputes import STATUSES
from projections.game.views import Time, one_of

Outcome: TypeAlias = Annotated[str, one_of(["stands", "void"])]


class RulingView(TypedDict):
    outcome: Outcome
    reason: str | None
    notice: str | None
    time: Time
    actor: Actor


class PublicRuling(TypedDict):
    outcome: Outcome
    voided: bool
    time: Time
    notice: str | None


class ListedDispute(TypedDict):
    id: str
    game: str
    seat: int
    status: Annotated[str, one_of(STATUSES)]
    claim: str | None
    round: int | None
    opened_at: Time
    rulings: list[RulingView]
