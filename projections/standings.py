"""Wins, losses and draws of registered players: a row for each, and an index from best to worst."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from events.schema.event_types import GameEnded
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import View
from projections.read_model import ReadModel
from projections.results import ResultsProjection

POSITION = r"[0-9]{20}[a-z2-7]{20}"

_MOST = 10**10 - 1


class Tally(Struct, array_like=True):
    wins: int = 0
    losses: int = 0
    draws: int = 0
    wars_won: int = 0

    def view(self) -> View:
        return {**asdict(self), "games": self.wins + self.losses + self.draws}

    def position(self, player: str) -> str:
        """Returns a text that sorts by most wins, and then by fewest losses."""
        return f"{_MOST - self.wins:010}{self.losses:010}{player}"


class Standings(ResultsProjection):
    name = "standings"

    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        for number, seat in enumerate(state.seats):
            if seat.joined and (player := seat.joined.player):
                tally = changes.get(player, Tally) or Tally()
                changes.unindex(tally.position(player))
                tally.wars_won += sign * seat.wars_won
                if number == result.winner:
                    tally.wins += sign
                elif number in result.drawn:
                    tally.draws += sign
                else:
                    tally.losses += sign
                changes.put(player, tally)
                # A player whose only game is void has no place.
                if tally != Tally():
                    changes.index(tally.position(player))

    def show(self, model: ReadModel) -> View:
        best, _ = page(model, None, 10)
        return {id: tally.view() for id, tally in zip(best, tallies(model, best), strict=True)}


def tallies(model: ReadModel, players: Sequence[str]) -> list[Tally]:
    return [tally or Tally() for tally in model.rows(players, Tally)]


def page(model: ReadModel, after: str | None, limit: int) -> tuple[list[str], str | None]:
    """Returns players' ids, best first, and the position to ask `after` for the next page."""
    found = model.index_after(after, limit + 1)
    positions = found[:limit]
    return [position[20:] for position in positions], positions[-1] if len(found) > limit else None
