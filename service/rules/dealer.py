"""Handling the cards. The dealer knows how they move, and nothing of who wins."""

from typing import cast

from events import facts
from events.cards import DECK, Card
from events.facts import By, Ending, Fact, Hidden
from projections.fold import apply
from projections.places import places
from projections.table import Table
from service.rules.shuffle import shuffle_key, shuffled


class Dealer:
    """Records facts, and applies each to the table at once so that the next step sees it.

    With no seed, as in the audit of a running game, a shuffle's outcome is unknown.
    """

    def __init__(self, table: Table, now: int) -> None:
        self.table = table
        self.now = now
        self.facts: list[tuple[Fact, Hidden]] = []

    def record(self, fact: Fact, hidden: Hidden = None) -> None:
        apply(self.table, fact, hidden, self.now)
        self.facts.append((fact, hidden))

    def deal(self) -> None:
        table, hands = self.table, self.table.setup.hands
        if hands:
            counts = [len(hand) for hand in hands]
            self.record(facts.CardsDealt(counts, 0), {"hands": hands, "aside": []})
            return
        seats = len(table.seats)
        each, left_over = divmod(len(DECK), seats)
        hidden = None
        if deck := self._shuffle("deal", list(DECK)):
            hands = [deck[seat : each * seats : seats] for seat in range(seats)]
            hidden = {"hands": hands, "aside": deck[each * seats :]}
        self.record(facts.CardsDealt([each] * seats, left_over), hidden)

    def flip(self, seat: int, by: By, seen: Card | None = None) -> None:
        """`seen` is what the card turned out to be, for a table that does not know it."""
        table = self.table
        if not table.seats[seat].hand:
            self._take_up_discard(seat)
        card = table.seats[seat].hand[0] or seen or ""
        self.record(facts.CardFlipped(table.round, seat, card, by))

    def lay_face_down(self, seat: int, count: int) -> None:
        while count:
            if not self.table.seats[seat].hand:
                self._take_up_discard(seat)
            cards = self.table.seats[seat].hand[:count]
            self.record(facts.CardsPlaced(self.table.round, seat, len(cards)), {"cards": cards})
            count -= len(cards)

    def eliminate(self, seat: int, reason: facts.Elimination) -> None:
        self.record(facts.PlayerEliminated(self.table.round, seat, reason))

    def end(self, reason: Ending, first: list[int]) -> None:
        """`first` is the winner alone, or those who drew, or nobody."""
        table = self.table
        self.record(
            facts.GameEnded(
                reason=reason,
                winner=first[0] if len(first) == 1 else None,
                drawn=first if len(first) > 1 else [],
                rounds=table.rounds_flipped,
                seed=table.seed or "",
                hands=table.dealt,
                places=places(table, first) if table.round else None,
            )
        )

    def _take_up_discard(self, number: int) -> None:
        seat = self.table.seats[number]
        cards: list[Card] | None = cast("list[Card]", seat.discard[:])
        if cards and self.table.setup.rules.reshuffle:
            cards = self._shuffle(f"reshuffle:{number}:{seat.reshuffles + 1}", cards)
        fact = facts.PileReshuffled(self.table.round, number, len(seat.discard))
        self.record(fact, {"cards": cards} if cards else None)

    def _shuffle(self, label: str, cards: list[Card]) -> list[Card] | None:
        table = self.table
        if table.seed is None:
            return None
        entropies = [seat.entropy or "" for seat in table.seats]
        return shuffled(shuffle_key(table.game, table.seed, *entropies), label, cards)
