"""How a game would have ended had nobody resigned. War has no choices, so the seed settles that."""

import time
from collections.abc import Callable

from events.schema.event_types import GameEnded
from projections.game.state import GameState
from service.games.rules.commands import Play
from service.games.rules.decide import decide

_PAUSE_SECONDS = 0.0005


def play_out(state: GameState, on_events: Callable[[int], None]) -> GameEnded:
    """Plays on from `state`, which has the seed. `on_events` is told the size of each batch."""
    while state.result is None:
        decision = decide(state, Play(), state.active_at)
        state = decision.state
        on_events(len(decision.events))
        # Lets other requests in.
        time.sleep(_PAUSE_SECONDS)
    return state.result
