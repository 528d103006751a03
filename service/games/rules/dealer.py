"""Moves the cards, by recording events. Who wins is decided in `round.py`."""

from typing import cast

from events.schema import event_types
from events.schema.cards import DECK, Card
from events.schema.event_types import By, Ending, Event, Hidden
from projections.game.evolve import evolve
from projections.game.state import GameState
from service.games.rules.shuffle import shuffle_key, shuffled


class Dealer:
    """Records events, and evolves the state by each at once so that the next step sees it.

    With no seed, as in the audit of a running game, a shuffle's outcome is unknown.
    """

    def __init__(self, state: GameState, now: int) -> None:
        self.state = state
        self.now = now
        self.events: list[tuple[Event, Hidden]] = []

    def record(self, event: Event, hidden: Hidden = None) -> None:
        evolve(self.state, event, hidden, self.now)
        self.events.append((event, hidden))

    def deal(self) -> None:
        state, hands = self.state, self.state.setup.hands
        if hands:
            counts = [len(hand) for hand in hands]
            self.record(event_types.CardsDealt(counts, 0), {"hands": hands, "aside": []})
            return
        seats = len(state.seats)
        each, left_over = divmod(len(DECK), seats)
        hidden = None
        if deck := self._shuffle("deal", list(DECK)):
            hands = [deck[seat : each * seats : seats] for seat in range(seats)]
            hidden = {"hands": hands, "aside": deck[each * seats :]}
        self.record(event_types.CardsDealt([each] * seats, left_over), hidden)

    def flip(self, seat: int, by: By, seen: Card | None = None) -> None:
        """Flips a seat's top card. `seen` is that card, for a state in which it is unknown."""
        state = self.state
        if not state.seats[seat].hand:
            self._take_up_discard(seat)
        card = state.seats[seat].hand[0] or seen or ""
        self.record(event_types.CardFlipped(state.round, seat, card, by))

    def lay_face_down(self, seat: int, count: int) -> None:
        while count:
            if not self.state.seats[seat].hand:
                self._take_up_discard(seat)
            cards = self.state.seats[seat].hand[:count]
            placed = event_types.CardsPlaced(self.state.round, seat, len(cards))
            self.record(placed, {"cards": cards})
            count -= len(cards)

    def eliminate(
        self, seat: int, reason: event_types.Elimination, secret: str | None = None
    ) -> None:
        self.record(event_types.PlayerEliminated(self.state.round, seat, reason, secret))

    def end(self, reason: Ending, first: list[int]) -> None:
        """Ends the game. `first` is the winner alone, or those who drew, or nobody."""
        state = self.state
        self.record(
            event_types.GameEnded(
                reason=reason,
                winner=first[0] if len(first) == 1 else None,
                drawn=first if len(first) > 1 else [],
                rounds=state.rounds_flipped,
                seed=state.seed or "",
                hands=state.dealt,
                places=state.places(first) if state.round else None,
            )
        )

    def _take_up_discard(self, number: int) -> None:
        seat = self.state.seats[number]
        cards: list[Card] | None = cast("list[Card]", seat.discard[:])
        if cards and self.state.setup.rules.reshuffle:
            cards = self._shuffle(f"reshuffle:{number}:{seat.reshuffles + 1}", cards)
        event = event_types.PileReshuffled(self.state.round, number, len(seat.discard))
        self.record(event, {"cards": cards} if cards else None)

    def _shuffle(self, label: str, cards: list[Card]) -> list[Card] | None:
        state = self.state
        if state.seed is None:
            return None
        entropies = [seat.entropy or "" for seat in state.seats]
        return shuffled(shuffle_key(state.game, state.seed, *entropies), label, cards)
