"""Standings within a game."""

from collections.abc import Collection

from projections.game.state import GameState


def places(state: GameState, first: Collection[int] = ()) -> list[int]:
    """Each seat's place, with equals sharing one. The seats in `first` rank above all others."""
    scores = [
        (2, 0)
        if number in first
        else (1, seat.held + len(seat.laid))
        if seat.out_in_round is None
        else (0, seat.out_in_round)
        for number, seat in enumerate(state.seats)
    ]
    best_first = sorted(scores, reverse=True)
    return [best_first.index(score) + 1 for score in scores]
