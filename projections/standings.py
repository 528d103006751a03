"""Wins, losses and draws of registered players: a row for each, and an index from best to worst."""

from collections.abc import Iterable, Sequence
from heapq import nsmallest
from typing import TypeAlias, TypedDict

from msgspec import Struct

from events.schema.event_types import GameEnded
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import View
from projections.read_model import ReadModel
from projections.results import ResultsProjection

POSITION = r"[0-9]{20}[a-z2-7]{20}"

Page: TypeAlias = tuple[list[str], str | None]
"""Players' ids, best first, and the position to ask `after` for the next page."""

_MOST = 10**10 - 1


class Row(TypedDict):
    """A player's figures, as they are shown."""

    rank: int | None
    wins: int
    losses: int
    draws: int
    wars_won: int
    games: int


class Tally(Struct, array_like=True):
    wins: int = 0
    losses: int = 0
    draws: int = 0
    wars_won: int = 0

    def view(self, rank: int | None) -> Row:
        return {
            "rank": rank,
            "wins": self.wins,
            "losses": self.losses,
            "draws": self.draws,
            "wars_won": self.wars_won,
            "games": self.wins + self.losses + self.draws,
        }

    @property
    def score(self) -> str:
        """A text that sorts by most wins, and then by fewest losses. No games at all sort last."""
        return f"{_MOST - self.wins:010}{self.losses:010}" if self != Tally() else f"{_MOST}" * 2


class Standings(ResultsProjection):
    name = "standings"

    def prefix_for(self, state: GameState) -> str | None:
        """What sets this game's table apart from others in the read model. None leaves it out."""
        return ""

    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        if (prefix := self.prefix_for(state)) is None:
            return
        for number, seat in enumerate(state.seats):
            if seat.joined and (player := seat.joined.player):
                tally = changes.get(prefix + player, Tally) or Tally()
                changes.unindex(prefix + tally.score + player)
                tally.wars_won += sign * seat.wars_won
                if number == result.winner:
                    tally.wins += sign
                elif number in result.drawn:
                    tally.draws += sign
                else:
                    tally.losses += sign
                changes.put(prefix + player, tally)
                # A player whose only game is void has no place.
                if tally != Tally():
                    changes.index(prefix + tally.score + player)

    def show(self, model: ReadModel) -> View:
        table = Table(model)
        best, _ = table.page(None, 10)
        return dict(zip(best, table.rows(best), strict=True))


class Table:
    """Reads one table of standings. A player's position in it is their score and then their id."""

    def __init__(self, model: ReadModel, prefix: str = "") -> None:
        self._model, self._prefix = model, prefix

    def page(self, after: str | None, limit: int) -> Page:
        found = self._model.index_after(self._prefix + (after or ""), limit + 1)
        own = [text.removeprefix(self._prefix) for text in found if text.startswith(self._prefix)]
        return _page(own, limit)

    def page_of(
        self, groups: Iterable[Sequence[str]], after: str | None, limit: int, unranked: bool
    ) -> Page:
        """Like `page`, among some players. With `unranked`, those with no games come last."""
        positions = {
            tally.score + player
            for players in groups
            for player, tally in zip(players, self._tallies(players), strict=True)
            if unranked or tally != Tally()
        }
        return _page(nsmallest(limit + 1, (p for p in positions if p > (after or ""))), limit)

    def rows(self, players: Sequence[str]) -> list[Row]:
        """Returns each player's figures. A rank is one more than the number of better scores."""
        tallies = self._tallies(players)
        scores = list({tally.score for tally in tallies if tally != Tally()})
        better = self._model.index_counts((self._prefix, self._prefix + each) for each in scores)
        ranks = {score: count + 1 for score, count in zip(scores, better, strict=True)}
        return [tally.view(ranks.get(tally.score)) for tally in tallies]

    def _tallies(self, players: Sequence[str]) -> list[Tally]:
        rows = self._model.rows([self._prefix + player for player in players], Tally)
        return [tally or Tally() for tally in rows]


def _page(positions: Sequence[str], limit: int) -> Page:
    players = [position[20:] for position in positions[:limit]]
    return players, positions[limit - 1] if len(positions) > limit else None
