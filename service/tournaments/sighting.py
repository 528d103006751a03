"""What a tournament needs to know of a game."""

from events.schema.tournament_events import Sighting
from projections.game.replay import Snapshot
from projections.game.state import GameState


def sighting(game: Snapshot) -> Sighting:
    state, result = game.state, game.state.result
    if state.round:
        winner = result.winner if result else None
        return Sighting(game.version, game.hash, "played" if result else "dealt", winner, [])
    missing = _missing(state)
    return Sighting(game.version, game.hash, "abandoned" if result else "lobby", None, missing)


def _missing(state: GameState) -> list[int]:
    """Blames a seat only for what it could have done.

    Nobody can join a game that the other has left, or reveal before the other has joined.
    """
    if state.result and state.result.reason == "cancelled":
        return []
    left = [number for number, seat in enumerate(state.seats) if not seat.is_in]
    return left or state.open_seats() or state.to_reveal()
