"""Totals over all games: lengths, wars, and wins by seat and by aces dealt."""

from typing import get_args

from events.schema.cards import SUITS
from events.schema.event_types import Ending, GameEnded
from events.schema.options import MAX_ROUNDS, MAX_SEATS, MIN_SEATS
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game.views import View
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel

BAND = 50
"""Game lengths are counted in bands of this many rounds."""


class Statistics(Projection):
    name = "statistics"
    handles = (GameEnded,)

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        state, result, seats = game.state, game.state.result, len(game.state.seats)
        if result is None or not state.counts:
            return
        changes.count("games")
        changes.count("rounds", result.rounds)
        changes.count("wars", state.war_rounds)
        changes.count(f"ending:{result.reason}")
        changes.count(f"band:{result.rounds // BAND}")
        changes.count(f"games:{seats}")
        for number, hand in enumerate(state.dealt or ()):
            aces = sum(card[0] == "A" for card in hand)
            changes.count(f"hands:{seats}:{aces}")
            if number == result.winner:
                changes.count(f"seat_wins:{seats}:{number}")
                changes.count(f"ace_wins:{seats}:{aces}")

    def show(self, model: ReadModel) -> View:
        return view(model)


def view(model: ReadModel) -> View:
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
