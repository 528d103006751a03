"""A table of standings as it was at some time, and one player's rank over time.

Both add up the lines that `past_standings.py` keeps. There may be millions, so numpy does the
adding, a batch at a time, and other requests are let in between batches.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import TypeAlias, TypedDict

import numpy as np
from numpy.typing import NDArray

from events.schema import timestamps
from events.turns import taking_turns
from projections.game.views import Time
from projections.past_standings import DRAW, LINE, LOSS, PLAYERS, WIN, Sheet
from projections.pinned_model import PinnedModel
from projections.standings import Page, Ranking, Tally, first_page, score_text

MOMENTS = 60
"""At how many times, at most, a player's rank is worked out."""

Charge: TypeAlias = Callable[[int], None]
"""Is told of work in advance, and may refuse it. A step is as long as adding up one line."""
Lines: TypeAlias = NDArray[np.void]
Numbers: TypeAlias = NDArray[np.int64]

_LINE = np.dtype(
    {
        "names": ["time", "player", "outcome", "sign", "wars_won"],
        "formats": [f"<{code}" for code in LINE.format.removeprefix("<")],
    }
)
_WARS_WON = 3
_A_WIN = 2**32
"""A score is the losses less this for each win, so that the lowest is the best."""
_STEPS_TO_LIST, _STEPS_TO_CHART, _PLAYERS_PER_STEP = 25, 2, 8
"""What it takes to place a player among their equals, to chart a line, and to look at players."""


class Rank(TypedDict):
    time: Time
    rank: int | None
    players: int


class _Sums:
    """Each player's figures, over the lines that have been added so far."""

    def __init__(self, players: int) -> None:
        self._figures = np.zeros((len(Tally.__struct_fields__), players), np.int64)

    def add(self, lines: Lines) -> None:
        # `add.at` is many times quicker with one dimension, and with numbers of the sums' own type.
        players, outcomes = lines["player"].astype(np.int64), lines["outcome"].astype(np.int64)
        places = outcomes * self._figures.shape[1] + players
        np.add.at(self._figures.reshape(-1), places, lines["sign"].astype(np.int64))
        np.add.at(self._figures[_WARS_WON], players, lines["wars_won"].astype(np.int64))

    def tally(self, player: int | None) -> Tally:
        is_known = player is not None and player < self._figures.shape[1]
        return Tally(*self._figures[:, player].tolist()) if is_known else Tally()

    def ranked(self) -> tuple[Numbers, Numbers]:
        """The players who have a game that counts, in order, and their scores."""
        wins, losses, draws = (self._figures[outcome] for outcome in (WIN, LOSS, DRAW))
        players = np.flatnonzero((wins | losses | draws) != 0)
        return players, losses[players] - wins[players] * _A_WIN


class PastTable(Ranking):
    def __init__(self, model: PinnedModel, league: str | None, at: int, charge: Charge) -> None:
        self._model, self._charge = model, charge
        sheet = Sheet(league)
        # In this order, so that every line's player is counted.
        length, players = sheet.length(model), PLAYERS.length(model)
        charge(length + players // _PLAYERS_PER_STEP)
        self._sums = _Sums(players)
        for lines in _batches(model, sheet, length):
            self._sums.add(lines[lines["time"] <= at])
        self._players, self._scores = self._sums.ranked()
        self._best_first = np.sort(self._scores)

    def page(self, after: str | None, limit: int) -> Page:
        # Equals are in the order of their ids, so all who have one of the page's scores are needed.
        score = (after or "")[:20]
        start = bisect_left(self._best_first, score, key=_text)
        stop = bisect_right(self._best_first, score, key=_text) + limit + 1
        scores = self._best_first[start:stop]
        if not len(scores):
            return [], None
        wanted = np.flatnonzero((scores[0] <= self._scores) & (self._scores <= scores[-1]))
        self._charge(len(wanted) * _STEPS_TO_LIST)
        return first_page(self._positions(wanted), after, limit)

    def _positions(self, wanted: Numbers) -> Iterator[str]:
        text, ids = cache(_text), PLAYERS.records_at(self._model, map(int, self._players[wanted]))
        for score, id in taking_turns(zip(self._scores[wanted], ids, strict=True)):
            yield text(score) + id.decode()

    def _tallies(self, players: Sequence[str]) -> list[Tally]:
        return list(map(self._sums.tally, self._model.rows(players, int)))

    def _count_better(self, scores: Sequence[str]) -> list[int]:
        return [bisect_left(self._best_first, each, key=_text) for each in taking_turns(scores)]


def ranks_over_time(model: PinnedModel, league: str | None, id: str, charge: Charge) -> list[Rank]:
    """A player's rank at evenly spaced times, from their first game to the latest change."""
    sheet = Sheet(league)
    length, own, players = sheet.length(model), model.row(id, int), PLAYERS.length(model)
    if own is None or not length:
        return []
    charge(length * _STEPS_TO_CHART + MOMENTS * players // _PLAYERS_PER_STEP)
    batches = [lines.take(np.argsort(lines["time"])) for lines in _batches(model, sheet, length)]
    own_times = [lines["time"][lines["player"] == own] for lines in taking_turns(batches)]
    if not any(map(len, own_times)):
        return []
    first, last = np.concatenate(own_times).min(), max(lines["time"][-1] for lines in batches)
    times = np.unique(np.linspace(first, last, MOMENTS, dtype=np.int64))
    periods = [
        np.split(lines, np.searchsorted(lines["time"], times[:-1], side="right"))
        for lines in taking_turns(batches)
    ]

    sums, ranks = _Sums(players), list[Rank]()
    for time, *pieces in taking_turns(zip(times.tolist(), *periods, strict=True)):
        for lines in taking_turns(pieces):
            sums.add(lines)
        ranked, scores = sums.ranked()
        own_score = scores[ranked == own]
        rank = int(np.count_nonzero(scores < own_score)) + 1 if len(own_score) else None
        ranks.append({"time": timestamps.to_text(time), "rank": rank, "players": len(ranked)})
    return ranks


def _batches(model: PinnedModel, sheet: Sheet, length: int) -> Iterator[Lines]:
    return (np.frombuffer(batch, _LINE) for batch in taking_turns(sheet.batches(model, length)))


def _text(score: np.int64) -> str:
    negated_wins, losses = divmod(int(score), _A_WIN)
    return score_text(-negated_wins, losses)
