"""Holds the standings that are shown against the table that the log gives, while play goes on.

The log and the standings each follow the games at their own pace, so at no instant need they agree
on a player whose game has just ended. Such a player's figures may be anything between the least and
the most that the log has given during the check. Everyone else's must be exact.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from service.cli.client.log.ledger import LOSSES, WINS
from service.cli.client.log.remote import Row

Tally: TypeAlias = Sequence[int]

_NO_GAMES = (0, 0, 0, 0)


class _Shown(NamedTuple):
    """A player's row in one reading of the standings."""

    row: Row | None
    is_in_place: bool = True
    """False for a row that is there twice, or comes after a worse one."""

    @property
    def tally(self) -> Tally:
        row = self.row
        return (row.wins, row.losses, row.draws, row.wars_won) if row else _NO_GAMES


class Comparison:
    def __init__(self, tallies: Mapping[str, Tally]) -> None:
        self._least: dict[str, Tally] = {player: tuple(each) for player, each in tallies.items()}
        self._most = dict(self._least)
        self._rank_by_bounds()
        self._differing: dict[str, list[_Shown]] | None = None
        """Each player whose row has never fitted, with what was shown at each reading."""

    @property
    def agrees(self) -> bool:
        return self._differing == {}

    @property
    def in_play(self) -> int:
        """How many players' tallies have moved during the check."""
        return sum(most != self._least[player] for player, most in self._most.items())

    def take_standings(self, rows: Iterable[Row]) -> None:
        shown: dict[str, _Shown] = defaultdict(lambda: _Shown(None))
        rank = 0
        for row in rows:
            shown[row.id] = _Shown(row, row.id not in shown and (row.rank or 0) >= rank)
            rank = row.rank or 0
        if self._differing is None:
            self._differing = {player: [] for player in [*shown, *self._most]}
        for player, readings in self._differing.items():
            readings.append(shown[player])
        self._keep_the_differing()

    def take_log(self, tallies: Mapping[str, Tally]) -> None:
        for player, tally in tallies.items():
            self._least[player] = tuple(map(min, tally, self._least.get(player, _NO_GAMES)))
            self._most[player] = tuple(map(max, tally, self._most.get(player, _NO_GAMES)))
        self._rank_by_bounds()
        self._keep_the_differing()

    def differences(self, tallies: Mapping[str, Tally]) -> list[str]:
        """Returns a sentence for each player. Wrong figures come first, since they move ranks."""
        figures, places = [], []
        for player, (*_, shown) in (self._differing or {}).items():
            row, logged = shown.row, tallies.get(player, _NO_GAMES)
            who = f"{row.name} ({player})" if row and row.name else f"Player {player}"
            if row is None:
                figures.append(f"{who} is not shown, but the log gives {_in_words(logged)}.")
            elif not self._has_right_figures(player, shown):
                figures.append(
                    f"{who} is shown with {_in_words(shown.tally, row.games)}, "
                    f"but the log gives {_in_words(logged)}."
                )
            elif row.rank not in (ranks := self._ranks(player)):
                places.append(f"{who} is shown at rank {row.rank}, but the log gives {ranks[0]}.")
            else:
                places.append(f"{who} is shown twice, or out of order.")
        return figures + places

    def _keep_the_differing(self) -> None:
        self._differing = {
            player: readings
            for player, readings in (self._differing or {}).items()
            if not any(self._fits(player, shown) for shown in readings)
        }

    def _fits(self, player: str, shown: _Shown) -> bool:
        has_right_rank = shown.row is None or shown.row.rank in self._ranks(player)
        return self._has_right_figures(player, shown) and has_right_rank and shown.is_in_place

    def _has_right_figures(self, player: str, shown: _Shown) -> bool:
        if (row := shown.row) and not 0 < row.games == row.wins + row.losses + row.draws:
            return False
        least, most = self._least.get(player, _NO_GAMES), self._most.get(player, _NO_GAMES)
        return all(a <= b <= c for a, b, c in zip(least, shown.tally, most, strict=True))

    def _rank_by_bounds(self) -> None:
        self._all_at_best = sorted(self._best(p) for p, most in self._most.items() if any(most))
        self._all_at_worst = sorted(self._worst(p) for p, each in self._least.items() if any(each))

    def _ranks(self, player: str) -> range:
        """A rank is one more than the number of better players."""
        surely_better = bisect_left(self._all_at_worst, self._best(player))
        perhaps_better = bisect_left(self._all_at_best, self._worst(player))
        return range(surely_better + 1, perhaps_better + 2)

    def _best(self, player: str) -> tuple[int, int]:
        return -self._most.get(player, _NO_GAMES)[WINS], self._least.get(player, _NO_GAMES)[LOSSES]

    def _worst(self, player: str) -> tuple[int, int]:
        return -self._least.get(player, _NO_GAMES)[WINS], self._most.get(player, _NO_GAMES)[LOSSES]


def _in_words(tally: Tally, games: int | None = None) -> str:
    wins, losses, draws, wars_won = tally
    games = wins + losses + draws if games is None else games
    return f"{wins} won, {losses} lost and {draws} drawn of {games} (wars won: {wars_won})"
