"""What each player was safe from, going by how they joined."""

from collections.abc import Sequence

from events.schema.event_types import PlayerEliminated
from projections.game.state import GameState, Seat
from projections.game.views import View


def protection(state: GameState, resignations: Sequence[PlayerEliminated]) -> list[View]:
    views = []
    for number, seat in enumerate(state.seats):
        level, detail = _level(state, seat)
        notes = [
            f"{'This seat' if event.seat == number else f'Seat {event.seat}'} resigned "
            + (f"in round {event.round}." if event.round else "before the deal.")
            for event in resignations
        ]
        if state.result and state.result.reason == "abandoned" and not resignations:
            notes += [
                f"Seat {late} timed out, which counts as a resignation."
                for late in state.to_reveal()
            ]
        if notes:
            notes.append(
                "A resignation is not signed by the player: the operator could forge one, "
                "and whoever knows the seed could choose its moment."
            )
        views.append(
            {
                "seat": number,
                "level": level,
                "detail": " ".join([detail, *notes]),
                "resigned": _resigned(state, number, resignations),
            }
        )
    return views


def _resigned(state: GameState, number: int, resignations: Sequence[PlayerEliminated]) -> bool:
    timed_out = state.seats[number].out_in_round == 0
    return timed_out or any(event.seat == number for event in resignations)


def _level(state: GameState, seat: Seat) -> tuple[str, str]:
    if seat.joined is None:
        return "none", "Nobody has taken this seat."
    if state.setup.hands:
        return "none", "The hands were preset, so whoever created the game chose the deal."
    if seat.joined.commitment and seat.entropy is None:
        return "none", "This player committed to entropy, and has not revealed it."
    if seat.joined.commitment:
        return "full", (
            "This player committed, and revealed only when every seat was taken. "
            "If the entropy was "
            "random and secret, and the player held a receipt for the full table, nobody could "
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
