"""What the clock does when nobody acts in time. Times and waits are in milliseconds."""

from projections.game.state import GameState
from service.games.rules import round
from service.games.rules.commands import Resume
from service.games.rules.dealer import Dealer

IDLE = 7 * 24 * 3600 * 1000
REVEAL = 10 * 60 * 1000
STRANDED_BOTS = 2000
"""A request flips for bots. The clock steps in only if that request was cut off."""


def deadline(state: GameState, last_event_at: int) -> int | None:
    """When the clock must next act. It never does in a game that has ended."""
    if state.result:
        return None
    if waiting_bot(state) is not None:
        return last_event_at + STRANDED_BOTS
    return people_due(state)


def people_due(state: GameState) -> int:
    """When those who are waited for run out of time."""
    idle, turn = state.active_at + IDLE, _turn(state)
    if state.round:
        return min(idle, state.turn_at + turn) if turn else idle
    return state.turn_at + _reveal_wait(state) if _awaits_reveals(state) else idle


def expired_wait(state: GameState, now: int) -> int | None:
    """The length of the wait for people that has run out by now, if one has."""
    if state.result or now < people_due(state):
        return None
    if now >= state.active_at + IDLE:
        return IDLE
    return _turn(state) if state.round else _reveal_wait(state)


def tick(dealer: Dealer) -> Resume:
    """Acts for whoever has run out of time. An idle game is left for `decide` to play out."""
    state = dealer.state
    if state.result or dealer.now < people_due(state):
        return Resume()
    if not state.round:
        _give_up_on_lobby(dealer)
    elif dealer.now >= state.active_at + IDLE:
        return Resume(state.setup.rules.max_rounds, "clock")
    else:
        for seat in state.to_flip[:]:
            round.flip(dealer, seat, "bot" if state.seats[seat].is_bot else "clock")
    return Resume()


def _give_up_on_lobby(dealer: Dealer) -> None:
    if _awaits_reveals(dealer.state):
        for seat in dealer.state.to_reveal():
            dealer.eliminate(seat, "timed_out")
        dealer.end("abandoned", [])
    else:
        dealer.end("expired", [])


def waiting_bot(state: GameState) -> int | None:
    for seat in state.to_flip:
        if state.seats[seat].is_bot:
            return seat
    return None


def _turn(state: GameState) -> int:
    """The length of a turn, or 0 in a game with no turn clock."""
    return (state.setup.turn_seconds or 0) * 1000


def _reveal_wait(state: GameState) -> int:
    return (_turn(state) or REVEAL) if state.setup.format == 1 else max(_turn(state), REVEAL)


def _awaits_reveals(state: GameState) -> bool:
    return bool(state.to_reveal()) and not state.open_seats()
