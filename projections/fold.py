"""The one way an event changes a table. Live play, replay, audit and simulation all use it.

An event records an outcome, and the fold moves the cards. It compares none and shuffles none. The
one thing that it works out is when the next round opens, since no event says so.
"""

from collections.abc import Callable
from typing import Any

from events import facts
from events.cards import Pile
from events.facts import Fact, Hidden
from projections.table import Seat, Table


def begin(game: str, created: facts.GameCreated, hidden: Hidden, time: int) -> Table:
    seats = [Seat() for _ in range(created.seat_count)]
    return Table(game, created, hidden["seed"] if hidden else None, seats, time, time, time)


def apply(table: Table, fact: Fact, hidden: Hidden, time: int) -> None:
    _STEPS[type(fact)](table, fact, hidden, time)


def _joined(table: Table, fact: facts.PlayerJoined, hidden: Hidden, time: int) -> None:
    seat = table.seats[fact.seat]
    seat.joined, seat.entropy = fact, fact.entropy
    table.active_at = table.turn_at = time


def _revealed(table: Table, fact: facts.EntropyRevealed, hidden: Hidden, time: int) -> None:
    table.seats[fact.seat].entropy = fact.entropy
    table.active_at = time


def _dealt(table: Table, fact: facts.CardsDealt, hidden: Hidden, time: int) -> None:
    table.dealt = hidden["hands"] if hidden else table.setup.hands
    table.aside = list(hidden["aside"]) if hidden else _unknown(fact.aside_count)
    for number, seat in enumerate(table.seats):
        seat.hand = list(table.dealt[number]) if table.dealt else _unknown(fact.counts[number])
    table.active_at = time
    _open_next_round(table, time)


def _flipped(table: Table, fact: facts.CardFlipped, hidden: Hidden, time: int) -> None:
    seat = table.seats[fact.seat]
    del seat.hand[0]
    seat.laid.append(fact.card)
    seat.faces.append(fact.card)
    table.to_flip.remove(fact.seat)
    table.rounds_flipped = fact.round
    if fact.by in ("player", "host"):
        table.active_at = time


def _war(table: Table, fact: facts.WarDeclared, hidden: Hidden, time: int) -> None:
    table.war_rounds += fact.depth == 1
    table.war_depth = fact.depth
    table.contenders, table.to_flip = fact.fighters[:], fact.fighters[:]
    table.turn_at = time


def _placed(table: Table, fact: facts.CardsPlaced, hidden: Hidden, time: int) -> None:
    seat = table.seats[fact.seat]
    _lay_face_down(seat, hidden["cards"] if hidden else seat.hand[: fact.count])
    del seat.hand[: fact.count]


def _collected(table: Table, fact: facts.PileCollected, hidden: Hidden, time: int) -> None:
    winner = table.seats[fact.seat]
    for seat in table.seats:
        winner.discard += seat.laid
        seat.laid, seat.faces = [], []
    if table.war_depth:
        winner.wars_won += 1
        table.war_depth = 0
    _open_next_round(table, time)


def _reshuffled(table: Table, fact: facts.PileReshuffled, hidden: Hidden, time: int) -> None:
    seat = table.seats[fact.seat]
    if hidden:
        seat.hand = list(hidden["cards"])
    else:
        seat.hand = _unknown(fact.count) if table.setup.rules.reshuffle else seat.discard
    seat.discard = []
    seat.reshuffles += 1


def _eliminated(table: Table, fact: facts.PlayerEliminated, hidden: Hidden, time: int) -> None:
    seat = table.seats[fact.seat]
    if fact.reason == "short_war":
        _lay_face_down(seat, seat.hand + seat.discard)
    else:
        table.aside += seat.hand + seat.discard
    seat.hand, seat.discard, seat.out_in_round = [], [], fact.round
    table.contenders = [number for number in table.contenders if number != fact.seat]
    table.to_flip = [number for number in table.to_flip if number != fact.seat]
    if fact.reason == "resigned":
        table.active_at = time
    elif fact.reason == "no_cards" and not table.cards_laid():
        _open_next_round(table, time)


def _ended(table: Table, fact: facts.GameEnded, hidden: Hidden, time: int) -> None:
    table.result, table.ended_at = fact, time
    table.war_depth, table.contenders, table.to_flip = 0, [], []


def _open_next_round(table: Table, time: int) -> None:
    """No event marks a round's start. It is when the last round has nothing left to settle."""
    table.contenders, table.to_flip = [], []
    ready = []
    for number, seat in enumerate(table.seats):
        if seat.hand or seat.discard:
            ready.append(number)
        elif seat.out_in_round is None:
            return
    if len(ready) > 1 and table.round < table.setup.rules.max_rounds:
        table.round += 1
        table.contenders, table.to_flip = ready, ready[:]
        table.turn_at = time


def _lay_face_down(seat: Seat, cards: Pile) -> None:
    seat.laid += cards
    seat.faces += _unknown(len(cards))


def _unknown(count: int) -> Pile:
    return [None] * count


_STEPS: dict[type[Fact], Callable[[Table, Any, Hidden, int], None]] = {
    facts.PlayerJoined: _joined,
    facts.EntropyRevealed: _revealed,
    facts.CardsDealt: _dealt,
    facts.CardFlipped: _flipped,
    facts.WarDeclared: _war,
    facts.CardsPlaced: _placed,
    facts.PileCollected: _collected,
    facts.PileReshuffled: _reshuffled,
    facts.PlayerEliminated: _eliminated,
    facts.GameEnded: _ended,
}
