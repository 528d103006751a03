"""The way into the rules: a table and an action give facts, or a refusal."""

from msgspec import Struct

from events.errors import Refused
from events.facts import Fact, Hidden
from projections.table import Table
from service.rules import actions, clock, lobby, round
from service.rules.actions import Action, Resume
from service.rules.dealer import Dealer

BATCH = 1000
"""A long action stops at the first end of a round after this many facts."""

_BOTS_ONLY = Resume()


class Decision(Struct, frozen=True):
    facts: list[tuple[Fact, Hidden]]
    table: Table
    """The table after those facts."""
    rest: Resume | None = None
    """What remains to be done of a long action."""


def create(game: str, action: actions.Create, now: int) -> Decision:
    dealer = lobby.create(game, action, now)
    return Decision(dealer.facts, dealer.table)


def decide(table: Table, action: Action, now: int) -> Decision:
    """The table that is passed in is left as it was."""
    if table.result and not isinstance(action, Resume | actions.Tick):
        raise Refused("game_ended", "This game has ended. Replay it, or create another.")
    dealer = Dealer(table.copy(), now)
    rest = _carry_on(dealer, _act(dealer, action) or _BOTS_ONLY)
    return Decision(dealer.facts, dealer.table, rest)


def _act(dealer: Dealer, action: Action) -> Resume | None:
    match action:
        case actions.Flip():
            round.flip(dealer, action.seat, "player")
        case actions.Join():
            lobby.join(dealer, action)
        case actions.Reveal():
            lobby.reveal(dealer, action.seat, action.entropy)
        case actions.Deal():
            lobby.deal(dealer)
        case actions.Resign():
            round.resign(dealer, action.seat)
        case actions.Cancel():
            lobby.cancel(dealer)
        case actions.Play():
            table = dealer.table
            if not table.round:
                lobby.deal(dealer)
            return Resume(table.round - 1 + (action.rounds or table.setup.rules.max_rounds))
        case actions.Tick():
            return clock.tick(dealer)
        case Resume():
            return action
    return None


def _carry_on(dealer: Dealer, plan: Resume) -> Resume | None:
    """Flip for the bots, who never wait, and for everyone else as far as the plan goes."""
    table = dealer.table
    has_bots = any(clock.is_bot(table, seat) for seat in range(len(table.seats)))
    while table.to_flip:
        bot = clock.waiting_bot(table) if has_bots else None
        if bot is None and table.round > plan.through_round:
            break
        if len(dealer.facts) >= BATCH and not table.cards_laid():
            return plan
        if bot is None:
            round.flip(dealer, table.to_flip[0], plan.by)
        else:
            round.flip(dealer, bot, "bot")
    return None
