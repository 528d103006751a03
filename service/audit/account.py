"""The account of a round: who laid what, and which rule decided, in plain sentences."""

from collections.abc import Iterable, Iterator

from events import facts
from events.cards import STRENGTH, Card
from events.errors import Damaged
from events.facts import Event
from events.people import People
from projections import replay
from projections.replay import Game
from projections.table import Table
from service.audit.words import cards, counted, listed, name_of, rank_of
from service.rules.round import needed_for_war

_BY = {
    "host": " The host made the flip.",
    "clock": " Time had run out, so the clock made the flip.",
}


def account(
    before: Game | None, events: Iterable[Event], people: People, secrets: bool
) -> list[str]:
    """`before` is the game just ahead of the events, or None if they start it."""
    narrator = Narrator(people, secrets)
    sentences: list[str] = []
    for event in events:
        after = replay.fold([event], before)
        try:
            sentences += narrator.tell(event, (before or after).table)
        except (LookupError, TypeError, ValueError):
            raise Damaged(event.game, event.version, "the rules do not lead to it") from None
        before = after
    return sentences


class Narrator:
    """Tells events in order. Each comes with the table as it was just before."""

    def __init__(self, people: People, secrets: bool) -> None:
        self._people = people
        self._secrets = secrets
        self._fighters: dict[int, int] = {}
        """How many cards each fighter held when the latest war was declared."""

    def tell(self, event: Event, table: Table) -> Iterator[str]:
        fact = event.data
        who = self._name(getattr(fact, "seat", 0))
        match fact:
            case facts.GameCreated():
                yield (
                    f"The game is created for {fact.seat_count} players, "
                    "and commits to its secret seed."
                )
            case facts.PlayerJoined():
                how = (
                    " with a commitment"
                    if fact.commitment
                    else " with entropy"
                    if fact.entropy
                    else ""
                )
                yield f"{who} takes seat {fact.seat}{how}."
            case facts.EntropyRevealed():
                yield f"{who} reveals the entropy they committed to."
            case facts.CardsDealt():
                yield self._deal(fact, table)
            case facts.CardFlipped():
                yield f"{who} flips {name_of(fact.card)}.{_BY.get(fact.by, '')}"
            case facts.PileReshuffled():
                how = (
                    "is shuffled into"
                    if table.setup.rules.reshuffle
                    else "becomes, in the same order,"
                )
                yield (
                    f"{who} has an empty hand, "
                    f"so their discard pile of {cards(fact.count)} {how} a new hand."
                )
            case facts.WarDeclared():
                yield from self._war(fact, table)
            case facts.CardsPlaced():
                shown = (
                    f": {listed([name_of(c) for c in event.hidden['cards']])}"
                    if self._secrets and event.hidden
                    else ""
                )
                yield f"{who} lays {cards(fact.count)} face down{shown}."
            case facts.PlayerEliminated():
                yield self._elimination(fact, table)
            case facts.PileCollected():
                yield self._why_won(fact.seat, table)
                yield (
                    f"{who} collects {cards(fact.count)}, "
                    f"and now holds {table.seats[fact.seat].held + fact.count}."
                )
                self._fighters = {}
            case facts.GameEnded():
                yield self._ending(fact, table)

    def _deal(self, fact: facts.CardsDealt, table: Table) -> str:
        if table.setup.hands:
            hands = [
                f"{cards(count)} to {self._name(seat)}" for seat, count in enumerate(fact.counts)
            ]
            return f"The preset hands are dealt: {listed(hands)}."
        aside = f", with {cards(fact.aside_count)} set aside unseen" if fact.aside_count else ""
        return f"The deck is shuffled and dealt, {cards(fact.counts[0])} each{aside}."

    def _war(self, fact: facts.WarDeclared, table: Table) -> Iterator[str]:
        rules, fighters = table.setup.rules, self._names(fact.fighters)
        war = "War" if fact.depth == 1 else f"War again, number {fact.depth} of this round"
        if not table.contenders:
            yield f"{war}: every fighter is out, so {fighters}, who still hold cards, take it over."
        else:
            strength = STRENGTH[rules.ace]
            ranks = {seat: strength[_newest(table, seat)] for seat in table.contenders}
            pair = max(rank for rank in ranks.values() if list(ranks.values()).count(rank) > 1)
            tied = [seat for seat, rank in ranks.items() if rank == pair]
            highest = " for the highest card" if pair == max(ranks.values()) else ""
            rank = rank_of(_newest(table, tied[0]))
            yield f"{war}: {self._names(tied)} tie{highest} with {rank}s, and suits never count."
            if tied != fact.fighters:
                rule = (
                    "any two equal ranks start a war for all"
                    if rules.war == "any_match"
                    else "everyone fights a war"
                )
                yield f"In this game {rule}, so {fighters} fight."
            elif len(tied) < len(ranks):
                yield "Only those who tied fight."

        self._fighters = {seat: table.seats[seat].held for seat in fact.fighters}
        if rules.short_war == "last_card" and sum(map(bool, self._fighters.values())) > 1:
            for seat, held in self._fighters.items():
                if 0 < held <= rules.war_cards:
                    yield (
                        f"{self._name(seat)} holds only {cards(held)}, "
                        "and in this game keeps the last for the flip."
                    )
        if rules.war_cards == 0:
            yield "In this game no cards are laid face down in a war."

    def _elimination(self, fact: facts.PlayerEliminated, table: Table) -> str:
        who, held = self._name(fact.seat), table.seats[fact.seat].held
        if fact.reason == "no_cards":
            return f"{who} has no cards left, and is out."
        if fact.reason == "timed_out":
            return f"{who} did not reveal in time, which counts as resigning."
        if fact.reason == "resigned":
            aside = f" What they hold, {cards(held)}, is set aside." if held else ""
            laid = " What they laid stays on the table." if table.seats[fact.seat].laid else ""
            return f"{who} resigns.{aside}{laid}"
        needed = needed_for_war(table)
        need = (
            f"{cards(needed)} ({needed - 1} face down and 1 to flip)"
            if needed > 1
            else "a card to flip"
        )
        rest = " What they hold goes face down on the table." if held else ""
        return (
            f"A war takes {need}, and {who} holds {cards(held)}, {cards(needed - held)} short. "
            f"A player who cannot finish a war loses, so {who} is out.{rest}"
        )

    def _why_won(self, seat: int, table: Table) -> str:
        who, prize = self._name(seat), "the war" if table.war_depth else "the round"
        if not table.contenders:
            return (
                f"Every fighter is out, so the table goes to {who}, "
                "the only player who still holds cards."
            )
        if len(table.contenders) > 1:
            card = _newest(table, seat)
            beaten = [_newest(table, other) for other in table.contenders if other != seat]
            low = table.setup.rules.ace == "low" and any(other[0] == "A" for other in beaten)
            return (
                "The highest card wins: "
                f"{name_of(card)} beats {listed([name_of(other) for other in beaten])}"
                f"{', since aces are low in this game' if low else ''}. {who} wins {prize}."
            )
        if self._fighters.get(seat, 52) < needed_for_war(table):
            return f"No fighter can finish the war, so {who}, who holds the most cards, wins it."
        return f"{who} is the only one left in {prize}, and wins it with no more cards laid."

    def _ending(self, fact: facts.GameEnded, table: Table) -> str:
        winner, drawn = self._name(fact.winner or 0), self._names(fact.drawn)
        limit = f"The limit of {counted(table.setup.rules.max_rounds, 'round')} is reached"
        return {
            "last_player": (
                f"{winner} is the last player left, "
                f"and wins the game after {counted(fact.rounds, 'round')}."
            ),
            "round_limit": f"{limit}. {drawn} hold the most cards, and draw."
            if fact.drawn
            else f"{limit}. {winner} holds the most cards, and wins the game.",
            "all_out": (
                f"Nobody has cards left. The game is a draw between {drawn}, "
                "who held the most in the last war."
            ),
            "abandoned": "The cards had not been dealt, so the game ends with no winner.",
            "cancelled": "The host cancels the game while a seat is still open.",
            "expired": "Nobody dealt for 7 days, so the game expires.",
        }[fact.reason]

    def _name(self, seat: int) -> str:
        name = self._people.name(seat)
        if name is None:
            return f"Seat {seat}"
        shared = [personal.name for personal in self._people.names.values()].count(name) > 1
        return f"{name} (seat {seat})" if shared else name

    def _names(self, seats: Iterable[int]) -> str:
        return listed([self._name(seat) for seat in seats])


def _newest(table: Table, seat: int) -> Card:
    return table.seats[seat].faces[-1] or ""
