"""`decide`: a game's state and a command give events, or a refusal."""

from typing import assert_never

from msgspec import Struct

from events.errors import Refused
from events.schema.event_types import Event, Hidden
from projections.game.state import GameState
from service.games.rules import clock, commands, lobby, round
from service.games.rules.commands import Command, Resume
from service.games.rules.dealer import Dealer

BATCH = 1000
"""A long action stops at the first end of a round after this many events."""

_BOTS_ONLY = Resume()


class Decision(Struct, frozen=True):
    events: list[tuple[Event, Hidden]]
    state: GameState
    """The state after those events."""
    rest: Resume | None = None
    """What remains to be done of a long action."""


def create(game: str, command: commands.Create, now: int) -> Decision:
    dealer = lobby.create(game, command, now)
    return Decision(dealer.events, dealer.state)


def decide(state: GameState, command: Command, now: int) -> Decision:
    """Returns the command's events and the state after them. `state` itself is not changed."""
    if state.result and not isinstance(command, Resume | commands.Tick):
        raise Refused("game_ended", "This game has ended. Replay it, or create another.")
    dealer = Dealer(state.copy(), now)
    rest = _carry_on(dealer, _act(dealer, command) or _BOTS_ONLY)
    return Decision(dealer.events, dealer.state, rest)


def _act(dealer: Dealer, command: Command) -> Resume | None:
    match command:
        case commands.Flip():
            round.flip(dealer, command.seat, "player")
        case commands.Join():
            lobby.join(dealer, command)
        case commands.Reveal():
            lobby.reveal(dealer, command.seat, command.entropy)
        case commands.Deal():
            lobby.deal(dealer)
        case commands.Resign():
            round.resign(dealer, command.seat, command.secret)
        case commands.Cancel():
            lobby.cancel(dealer)
        case commands.Play():
            state = dealer.state
            if not state.round:
                lobby.deal(dealer)
            return Resume(state.round - 1 + (command.rounds or state.setup.rules.max_rounds))
        case commands.Tick():
            return clock.tick(dealer)
        case Resume():
            return command
        case _:
            assert_never(command)
    return None


def _carry_on(dealer: Dealer, plan: Resume) -> Resume | None:
    """Flips for the bots, who never wait, and for everyone else as far as the plan goes.

    Returns the plan if a batch was full before that was done.
    """
    state = dealer.state
    has_bots = any(seat.is_bot for seat in state.seats)
    while state.to_flip:
        bot = clock.waiting_bot(state) if has_bots else None
        if bot is None and state.round > plan.through_round:
            break
        if len(dealer.events) >= BATCH and not state.cards_laid():
            return plan
        if bot is None:
            round.flip(dealer, state.to_flip[0], plan.by)
        else:
            round.flip(dealer, bot, "bot")
    return None
