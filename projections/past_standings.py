"""Every change that was ever made to a table of standings, with its time.

The table at any time is the sum of the changes up to it, which `past_table.py` works out. A sum
needs no order, so changes are simply kept as they come, although games come in any order. A void
deletes nothing: it is one more change, which takes the game's result back from then on.
"""

import struct
from typing import NamedTuple

from events.schema.event_types import GameEnded
from events.schema.journal import JournalEntry
from events.schema.recorded import RecordedEvent
from events.schema.timestamps import from_text
from projections import early_voids, leagues
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import View
from projections.packed_list import PackedList
from projections.pinned_model import PinnedModel
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel

WIN, LOSS, DRAW = range(3)
"""In the order of a `Tally`'s fields."""
LINE = struct.Struct("<qIBbh")
"""One change for one player: the time, the player's number, the outcome, a sign, and wars won.

The sign is 1, or -1 where a void takes the game back. The wars have that sign too.
"""
PLAYERS = PackedList("players", struct.Struct("20s"))
"""A player's number is their position in this list. The row under their id has it too."""


class Sheet(PackedList):
    """The lines of one table: a league's, or with None that of all games."""

    def __init__(self, league: str | None) -> None:
        name = "all" if league is None else leagues.prefix_of(league)
        super().__init__(name, LINE)


class _Ruled(NamedTuple):
    voided: bool
    since: int


class PastStandings(Projection):
    name = "past_standings"
    handles = (GameEnded,)
    handles_entries = ("dispute_ruled",)

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        if early_voids.take(event.game, changes):
            changes.put(event.game, _Ruled(True, event.time))
        elif game.state.result and game.state.counts:
            _write(game.state, game.state.result, event.time, 1, changes)

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        game, voided = entry.data["game"], entry.data["voided"]
        if not (state and state.result and state.ended_at):
            early_voids.note(game, voided, changes)
            return
        last = changes.get(game, _Ruled) or _Ruled(False, state.ended_at)
        if state.counts and voided != last.voided:
            # Nodes' clocks differ, and a result must never be taken back before it is counted.
            time = max(from_text(entry.time), last.since)
            changes.put(game, _Ruled(voided, time))
            _write(state, state.result, time, -1 if voided else 1, changes)

    def show(self, model: ReadModel) -> View:
        pinned = PinnedModel(model, self.name)
        return {"changes": Sheet(None).length(pinned), "players": PLAYERS.length(pinned)}


def _write(state: GameState, result: GameEnded, time: int, sign: int, changes: Changes) -> None:
    """Adds a line for each registered player to each table that the game counts in."""
    sheets = [Sheet(league) for league in {None, state.setup.tags.get("league")}]
    for number, seat in enumerate(state.seats):
        if seat.joined and seat.joined.player:
            player = _number_of(seat.joined.player, changes)
            outcome = WIN if number == result.winner else DRAW if number in result.drawn else LOSS
            for sheet in sheets:
                sheet.append(changes, time, player, outcome, sign, sign * seat.wars_won)


def _number_of(player: str, changes: Changes) -> int:
    number = changes.get(player, int)
    if number is None:
        number = PLAYERS.append(changes, player.encode())
        changes.put(player, number)
    return number
