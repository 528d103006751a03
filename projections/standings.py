"""Wins, losses and draws of registered players: a row for each, and an index from best to worst."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import asdict

from events.schema.event_types import GameEnded
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game.views import View
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel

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


class Standings(Projection):
    name = "standings"
    handles = (GameEnded,)

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        result = game.state.result
        if result is None or not game.state.counts:
            return
        for number, seat in enumerate(game.state.seats):
            if seat.joined and (player := seat.joined.player):
                tally = changes.get(player, Tally) or Tally()
                changes.unindex(tally.position(player))
                tally.wars_won += seat.wars_won
                if number == result.winner:
                    tally.wins += 1
                elif number in result.drawn:
                    tally.draws += 1
                else:
                    tally.losses += 1
                changes.put(player, tally)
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
