"""What each player was safe from, going by how they joined."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, TypeAlias, TypedDict

from events.schema.event_types import PlayerEliminated
from projections.game.state import GameState, Seat
from projections.game.views import one_of
from service.audit.words import when_resigned

Level: TypeAlias = Literal["full", "partial", "none"]


class Protection(TypedDict):
    seat: int
    level: Level
    detail: str
    resigned: bool
    resignation: Annotated[str, one_of(["proved", "unproved"])] | None


def protection(state: GameState, resignations: Sequence[PlayerEliminated]) -> list[Protection]:
    """`resignations` are those that the referee accepted, so a secret in one is the right one."""
    proofs = {event.seat: "proved" if event.secret else "unproved" for event in resignations}
    views: list[Protection] = []
    for number, seat in enumerate(state.seats):
        level, detail = _level(state, seat)
        timed_out = seat.out_in_round == 0
        resignation = proofs.get(number, "unproved" if timed_out else None)
        views.append(
            {
                "seat": number,
                "level": level,
                "detail": " ".join([detail, *_resignation_notes(state, number, resignations)]),
                "resigned": resignation is not None,
                "resignation": resignation,
            }
        )
    return views


def _resignation_notes(
    state: GameState, own: int, resignations: Sequence[PlayerEliminated]
) -> Iterator[str]:
    for event in resignations:
        who = "This seat" if event.seat == own else f"Seat {event.seat + 1}"
        proof = ", with the secret that it committed to when it joined" if event.secret else ""
        yield f"{who} resigned {when_resigned(event, state.result)}{proof}."
    abandoned = state.result and state.result.reason == "abandoned" and not resignations
    late = state.to_reveal() if abandoned else []
    yield from (f"Seat {seat + 1} timed out, which counts as a resignation." for seat in late)
    if late or any(not event.secret for event in resignations):
        yield (
            "A resignation is not signed by the player unless it has a secret that they "
            "committed to: the operator could forge one, and whoever knows the seed could choose "
            "its moment."
        )
    if any(event.secret for event in resignations):
        yield "A secret proves that the player chose to resign, but not when."


def _level(state: GameState, seat: Seat) -> tuple[Level, str]:
    if seat.joined is None:
        return "none", "Nobody has taken this seat."
    if state.is_preset:
        return "none", "The hands were preset, so whoever created the game chose the deal."
    if seat.joined.commitment and seat.entropy is None:
        return "none", "This player committed to entropy, and has not revealed it."
    if seat.joined.commitment:
        return "full", (
            "This player committed, and revealed only when every seat was taken. If the entropy "
            "was random and secret, and the player held a receipt for the full table, nobody could "
            "choose the shuffles: not even the operator and all other players together."
        )
    if seat.entropy:
        return "partial", (
            "This player gave plain entropy. If they saw the game's commitment first, the operator "
            "alone could not choose the shuffles. The operator and a player who joined later could."
        )
    return "none", (
        "This seat gave no entropy. The seed was fixed when the game was created, but the operator "
        "could have chosen it."
    )
