"""A table of standings for each league: the games whose tag `league` has the same value."""

from events.schema.digests import digest
from events.schema.event_types import GameEnded
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import View
from projections.read_model import ReadModel
from projections.standings import Standings


class Leagues(Standings):
    name = "leagues"

    def prefix_for(self, state: GameState) -> str | None:
        league = state.setup.tags.get("league")
        return None if league is None else prefix_of(league)

    def count(self, state: GameState, result: GameEnded, changes: Changes, sign: int) -> None:
        super().count(state, result, changes, sign)
        if "league" in state.setup.tags:
            changes.count(state.setup.tags["league"], sign)

    def show(self, model: ReadModel) -> View:
        """The number of games that count in each league."""
        return dict(sorted((+model.counters()).items()))


def prefix_of(league: str) -> str:
    """Returns the prefix of a league's rows. It is a digest, so none is the start of another."""
    return digest(league)[:24]
