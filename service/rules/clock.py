"""What happens when nobody acts."""

from projections.table import Table
from service.rules import round
from service.rules.actions import Resume
from service.rules.dealer import Dealer

IDLE = 7 * 24 * 3600 * 1000
REVEAL = 10 * 60 * 1000
STRANDED_BOTS = 2000
"""A request flips for bots. The clock steps in only if that request was cut off."""


def deadline(table: Table, last_event_at: int) -> int | None:
    """When the clock must next act. It never does in a game that has ended."""
    if table.result:
        return None
    if waiting_bot(table) is not None:
        return last_event_at + STRANDED_BOTS
    return people_due(table)


def people_due(table: Table) -> int:
    """When those who are waited for run out of time."""
    idle = table.active_at + IDLE
    turn = (table.setup.turn_seconds or 0) * 1000
    if table.round:
        return min(idle, table.turn_at + turn) if turn else idle
    return table.turn_at + (turn or REVEAL) if _awaits_reveals(table) else idle


def expired_wait(table: Table, now: int) -> int | None:
    """The length of the wait for people that has run out by now, if one has."""
    if table.result or now < people_due(table):
        return None
    if now >= table.active_at + IDLE:
        return IDLE
    return (table.setup.turn_seconds or 0) * 1000 or REVEAL


def tick(dealer: Dealer) -> Resume:
    table = dealer.table
    if table.result or dealer.now < people_due(table):
        return Resume()
    if not table.round:
        give_up_on_lobby(dealer)
    elif dealer.now >= table.active_at + IDLE:
        return Resume(table.setup.rules.max_rounds, "clock")
    else:
        for seat in table.to_flip[:]:
            round.flip(dealer, seat, "bot" if is_bot(table, seat) else "clock")
    return Resume()


def give_up_on_lobby(dealer: Dealer) -> None:
    if _awaits_reveals(dealer.table):
        for seat in dealer.table.to_reveal():
            dealer.eliminate(seat, "timed_out")
        dealer.end("abandoned", [])
    else:
        dealer.end("expired", [])


def waiting_bot(table: Table) -> int | None:
    for seat in table.to_flip:
        if is_bot(table, seat):
            return seat
    return None


def is_bot(table: Table, seat: int) -> bool:
    joined = table.seats[seat].joined
    return joined is not None and joined.kind == "bot"


def _awaits_reveals(table: Table) -> bool:
    return bool(table.to_reveal()) and not table.open_seats()
