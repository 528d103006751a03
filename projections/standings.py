"""Wins, losses and draws of registered players: a row for each, and an index from best to worst."""

from abc import ABC, abstractmethod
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
        """The text by which players are sorted. Those with no games at all come last."""
        return score_text(self.wins, self.losses) if self != Tally() else f"{_MOST}" * 2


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


class Ranking(ABC):
    """Reads one table of standings. A player's position in it is their score and then their id."""

    @abstractmethod
    def page(self, after: str | None, limit: int) -> Page:
        """Returns the players who come next after a position."""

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
        return first_page(positions, after, limit)

    def rows(self, players: Sequence[str]) -> list[Row]:
        """Returns each player's figures. A rank is one more than the number of better scores."""
        tallies = self._tallies(players)
        scores = list({tally.score for tally in tallies if tally != Tally()})
        better = self._count_better(scores)
        ranks = {score: count + 1 for score, count in zip(scores, better, strict=True)}
        return [tally.view(ranks.get(tally.score)) for tally in tallies]

    @abstractmethod
    def _tallies(self, players: Sequence[str]) -> list[Tally]: ...

    @abstractmethod
    def _count_better(self, scores: Sequence[str]) -> list[int]: ...


class Table(Ranking):
    """A table as it stands now."""

    def __init__(self, model: ReadModel, prefix: str = "") -> None:
        self._model, self._prefix = model, prefix

    def page(self, after: str | None, limit: int) -> Page:
        found = self._model.index_after(self._prefix + (after or ""), limit + 1)
        own = [text.removeprefix(self._prefix) for text in found if text.startswith(self._prefix)]
        return first_page(own, after, limit)

    def _tallies(self, players: Sequence[str]) -> list[Tally]:
        rows = self._model.rows([self._prefix + player for player in players], Tally)
        return [tally or Tally() for tally in rows]

    def _count_better(self, scores: Sequence[str]) -> list[int]:
        return self._model.index_counts((self._prefix, self._prefix + each) for each in scores)


def score_text(wins: int, losses: int) -> str:
    """A text that sorts by most wins, and then by fewest losses."""
    return f"{_MOST - wins:010}{losses:010}"


def first_page(positions: Iterable[str], after: str | None, limit: int) -> Page:
    """Returns the first page after a position, of positions in any order."""
    first = nsmallest(limit + 1, (each for each in positions if each > (after or "")))
    players = [position[20:] for position in first[:limit]]
    return players, first[limit - 1] if len(first) > limit else None
