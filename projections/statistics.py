"""Totals over all games: lengths, wars, and wins by seat and by aces dealt."""

from collections import Counter
from typing import TypedDict, get_args

from events.schema.cards import SUITS
from events.schema.event_types import Ending, GameEnded
from events.schema.options import MAX_ROUNDS, MAX_SEATS, MIN_SEATS
from projections.changes import Changes
from projections.game.state import GameState
from projections.read_model import ReadModel
from projections.results import ResultsProjection

BAND = 50
"""Game lengths are counted in bands of this many rounds."""


Length = TypedDict("Length", {"from_rounds": int, "to_rounds": int, "games": int})
SeatWins = TypedDict("SeatWins", {"seat_count": int, "seat": int, "games": int, "wins": int})
AceWins = TypedDict("AceWins", {"seat_count": int, "aces": int, "hands": int, "wins": int})


class Totals(TypedDict):
    games_ended: int
    rounds: int
    war_rounds: int
    mean_rounds: float | None
    mean_war_rounds: float | None
    endings: dict[str, int]
    lengths: list[Length]
    wins_by_seat: list[SeatWins]
    wins_by_aces: list[AceWins]


class Statistics(ResultsProjection):
    name = "statistics"

    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        seats = len(state.seats)
        totals = Counter(games=1, rounds=result.rounds, wars=state.war_rounds)
        totals.update(
            [f"ending:{result.reason}", f"band:{result.rounds // BAND}", f"games:{seats}"]
        )
        for number, hand in enumerate(state.dealt or ()):
            aces = sum(card[0] == "A" for card in hand)
            totals[f"hands:{seats}:{aces}"] += 1
            if number == result.winner:
                totals.update([f"seat_wins:{seats}:{number}", f"ace_wins:{seats}:{aces}"])
        for counter, amount in totals.items():
            changes.count(counter, sign * amount)

    def show(self, model: ReadModel) -> Totals:
        return view(model)


def view(model: ReadModel) -> Totals:
    totals = model.counters()
    games = totals["games"]
    sizes = [seats for seats in range(MIN_SEATS, MAX_SEATS + 1) if totals[f"games:{seats}"]]
    return {
        "games_ended": games,
        "rounds": totals["rounds"],
        "war_rounds": totals["wars"],
        "mean_rounds": totals["rounds"] / games if games else None,
        "mean_war_rounds": totals["wars"] / games if games else None,
        "endings": {
            name: count for name in get_args(Ending) if (count := totals[f"ending:{name}"])
        },
        "lengths": [
            {"from_rounds": band * BAND, "to_rounds": (band + 1) * BAND - 1, "games": count}
            for band in range(MAX_ROUNDS // BAND + 1)
            if (count := totals[f"band:{band}"])
        ],
        "wins_by_seat": [
            {
                "seat_count": seats,
                "seat": seat,
                "games": totals[f"games:{seats}"],
                "wins": totals[f"seat_wins:{seats}:{seat}"],
            }
            for seats in sizes
            for seat in range(seats)
        ],
        "wins_by_aces": [
            {
                "seat_count": seats,
                "aces": aces,
                "hands": totals[f"hands:{seats}:{aces}"],
                "wins": totals[f"ace_wins:{seats}:{aces}"],
            }
            for seats in sizes
            for aces in range(len(SUITS) + 1)
        ],
    }
