"""`evolve`: the one way that an event changes a game's state, in play, replay, audit or simulation.

An event records an outcome, and `evolve` moves the cards. It compares none and shuffles none. The
one thing that it works out is when the next round opens, since no event says so.
"""

from typing import assert_never

from events.schema import event_types
from events.schema.cards import Pile
from events.schema.event_types import Event, Hidden
from projections.game.state import GameState, Seat


def initial_state(
    game: str, created: event_types.GameCreated, hidden: Hidden, time: int
) -> GameState:
    seats = [Seat() for _ in range(created.seat_count)]
    return GameState(game, created, hidden["seed"] if hidden else None, seats, time, time, time)


def evolve(state: GameState, event: Event, hidden: Hidden, time: int) -> None:
    """Changes the state by one event. The commonest types come first, for speed."""
    match event:
        case event_types.CardFlipped():
            seat = state.seats[event.seat]
            del seat.hand[0]
            seat.laid.append(event.card)
            seat.faces.append(event.card)
            state.to_flip.remove(event.seat)
            state.rounds_flipped = event.round
            if event.by in ("player", "host"):
                state.active_at = time

        case event_types.PileCollected():
            winner = state.seats[event.seat]
            for seat in state.seats:
                winner.discard += seat.laid
                seat.laid, seat.faces = [], []
            if state.war_depth:
                winner.wars_won += 1
                state.war_depth = 0
            _open_next_round(state, time)

        case event_types.PileReshuffled():
            seat = state.seats[event.seat]
            if hidden:
                seat.hand = list(hidden["cards"])
            else:
                seat.hand = _unknown(event.count) if state.setup.rules.reshuffle else seat.discard
            seat.discard = []
            seat.reshuffles += 1

        case event_types.CardsPlaced():
            seat = state.seats[event.seat]
            _lay_face_down(seat, hidden["cards"] if hidden else seat.hand[: event.count])
            del seat.hand[: event.count]

        case event_types.WarDeclared():
            state.war_rounds += event.depth == 1
            state.war_depth = event.depth
            state.contenders, state.to_flip = event.fighters[:], event.fighters[:]
            state.turn_at = time

        case event_types.PlayerJoined():
            seat = state.seats[event.seat]
            seat.joined, seat.entropy = event, event.entropy
            state.active_at = state.turn_at = time

        case event_types.EntropyRevealed():
            state.seats[event.seat].entropy = event.entropy
            state.active_at = time

        case event_types.CardsDealt():
            state.dealt = dealt = hidden["hands"] if hidden else state.setup.hands
            state.aside = list(hidden["aside"]) if hidden else _unknown(event.aside_count)
            for number, seat in enumerate(state.seats):
                seat.hand = list(dealt[number]) if dealt else _unknown(event.counts[number])
            state.active_at = time
            _open_next_round(state, time)

        case event_types.PlayerEliminated():
            seat = state.seats[event.seat]
            if event.reason == "short_war":
                _lay_face_down(seat, seat.hand + seat.discard)
            else:
                state.aside += seat.hand + seat.discard
            seat.hand, seat.discard, seat.out_in_round = [], [], event.round
            state.contenders = [number for number in state.contenders if number != event.seat]
            state.to_flip = [number for number in state.to_flip if number != event.seat]
            if event.reason == "resigned":
                state.active_at = time
            elif event.reason == "no_cards" and not state.cards_laid():
                _open_next_round(state, time)

        case event_types.GameEnded():
            state.result, state.ended_at = event, time
            state.war_depth, state.contenders, state.to_flip = 0, [], []

        case event_types.GameCreated():
            raise ValueError("a game is created only once")

        case _:
            assert_never(event)


def _open_next_round(state: GameState, time: int) -> None:
    """Starts the next round if the last has nothing left to settle. No event marks that."""
    state.contenders, state.to_flip = [], []
    ready = []
    for number, seat in enumerate(state.seats):
        if seat.hand or seat.discard:
            ready.append(number)
        elif seat.out_in_round is None:
            return
    if len(ready) > 1 and state.round < state.setup.rules.max_rounds:
        state.round += 1
        state.contenders, state.to_flip = ready, ready[:]
        state.turn_at = time


def _lay_face_down(seat: Seat, cards: Pile) -> None:
    seat.laid += cards
    seat.faces += _unknown(len(cards))


def _unknown(count: int) -> Pile:
    return [None] * count
