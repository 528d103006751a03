"""The account of a round: who laid what, and which rule decided, in plain sentences."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from events.errors import Damaged
from events.schema import event_types
from events.schema.cards import STRENGTH, Card
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game import replay
from projections.game.replay import Snapshot
from projections.game.state import GameState
from service.audit.seat_names import seat_in_words, seat_names
from service.audit.words import cards, counted, duration, listed, moment, name_of, rank_of
from service.games.rules.round import needed_for_war

_NOTABLE_WAIT = 1000
"""In milliseconds, as in the page's verifier. A quicker flip gets no sentence on its time."""
_BY = {
    "host": " The host made the flip.",
    "clock": " Time had run out, so the clock made the flip.",
}


def narrate(
    before: Snapshot | None, events: Iterable[RecordedEvent], people: People, secrets: bool
) -> list[str]:
    """Tells a round, and then its times. `before` is the game just ahead of the events, if any."""
    narrator = Narrator(people, secrets)
    sentences: list[str] = []
    for event in events:
        after = replay.fold([event], before)
        try:
            sentences += narrator.tell(event, (before or after).state)
            narrator.note_time(event, (before or after).state)
        except (LookupError, TypeError, ValueError):
            raise Damaged(event.game, event.version, "the rules do not lead to it") from None
        before = after
    return sentences + narrator.times()


class Narrator:
    """Tells events in order. Each comes with the table as it was just before."""

    def __init__(self, people: People, secrets: bool) -> None:
        self._people = people
        self._secrets = secrets
        self._seat_names: tuple[str, ...] = ()
        self._fighters: dict[int, int] = {}
        """How many cards each fighter held when the latest war was declared."""
        self._times: dict[tuple[int, str], list[int]] = {}
        """The seats that a sentence names at its {}, keyed by when it happened and the sentence."""

    def note_time(self, event: RecordedEvent, state: GameState) -> None:
        """Notes when someone acted, or how long they were waited for."""
        at, wait = moment(event.time), event.time - state.turn_at
        if isinstance(event.data, event_types.CardFlipped) and not self._times:
            self._times[state.turn_at, f"The round began at {moment(state.turn_at)}."] = []
        match event.data:
            case event_types.CardFlipped(by="clock"):
                sentence = f"The clock waited {duration(wait)} for {{}}, and then flipped."
            case event_types.CardFlipped(by="host") if wait >= _NOTABLE_WAIT:
                sentence = f"The host flipped for {{}} after {duration(wait)}."
            case event_types.CardFlipped(by="player") if wait >= _NOTABLE_WAIT:
                sentence = f"{{}} flipped after {duration(wait)}."
            case event_types.PlayerEliminated(reason="timed_out"):
                sentence = f"The clock waited {duration(wait)} for {{}} to reveal, until {at}."
            case event_types.PlayerEliminated(reason="resigned"):
                sentence = f"{{}} resigned at {at}."
            case event_types.CardsDealt():
                sentence = f"The cards were dealt at {at}."
            case _:
                return
        self._times.setdefault((event.time, sentence), []).append(getattr(event.data, "seat", 0))

    def times(self) -> list[str]:
        """Tells the noted times. Seats for which the host or the clock acted share a sentence."""
        return [text.format(self._names(seats)) for (_, text), seats in self._times.items()]

    def tell(self, event: RecordedEvent, state: GameState) -> Iterator[str]:
        data = event.data
        self._seat_names = seat_names(state, self._people.name)
        who = self._name(getattr(data, "seat", 0))
        match data:
            case event_types.GameCreated():
                yield (
                    f"The game is created for {data.seat_count} players, "
                    "and commits to its secret seed."
                )
            case event_types.PlayerJoined():
                share = "a commitment" if data.commitment else "entropy" if data.entropy else ""
                # Which bot it is, and whether a name is shared, depends on who joins later.
                who = "A bot" if data.kind == "bot" else self._people.name(data.seat) or "A player"
                yield f"{who} takes {seat_in_words(data.seat)}{share and f' with {share}'}."
            case event_types.EntropyRevealed():
                yield f"{who} reveals the entropy they committed to."
            case event_types.CardsDealt():
                yield self._deal(data, state)
            case event_types.CardFlipped():
                yield f"{who} flips {name_of(data.card)}.{_BY.get(data.by, '')}"
            case event_types.PileReshuffled():
                shuffled = state.setup.rules.reshuffle
                how = "is shuffled into" if shuffled else "becomes, in the same order,"
                yield (
                    f"{who} has an empty hand, "
                    f"so their discard pile of {cards(data.count)} {how} a new hand."
                )
            case event_types.WarDeclared():
                yield from self._war(data, state)
            case event_types.CardsPlaced():
                hidden = event.hidden["cards"] if self._secrets and event.hidden else []
                shown = f": {listed([name_of(card) for card in hidden])}" if hidden else ""
                yield f"{who} lays {cards(data.count)} face down{shown}."
            case event_types.PlayerEliminated():
                yield self._elimination(data, state)
            case event_types.PileCollected():
                yield self._why_won(data.seat, state)
                yield (
                    f"{who} collects {cards(data.count)}, "
                    f"and now holds {state.seats[data.seat].held + data.count}."
                )
                self._fighters = {}
            case event_types.GameEnded():
                yield self._ending(data, state)
            case _:
                assert_never(data)

    def _deal(self, data: event_types.CardsDealt, state: GameState) -> str:
        if state.is_preset:
            hands = [
                f"{cards(count)} to {self._name(seat)}" for seat, count in enumerate(data.counts)
            ]
            return f"The preset hands are dealt: {listed(hands)}."
        aside = f", with {cards(data.aside_count)} set aside unseen" if data.aside_count else ""
        return f"The deck is shuffled and dealt, {cards(data.counts[0])} each{aside}."

    def _war(self, data: event_types.WarDeclared, state: GameState) -> Iterator[str]:
        rules, fighters = state.setup.rules, self._names(data.fighters)
        war = "War" if data.depth == 1 else f"War again, number {data.depth} of this round"
        if not state.contenders:
            yield f"{war}: every fighter is out, so {fighters}, who still hold cards, take it over."
        else:
            strength = STRENGTH[rules.ace]
            ranks = {seat: strength[_newest(state, seat)] for seat in state.contenders}
            pair = max(rank for rank in ranks.values() if list(ranks.values()).count(rank) > 1)
            tied = [seat for seat, rank in ranks.items() if rank == pair]
            highest = " for the highest card" if pair == max(ranks.values()) else ""
            rank = rank_of(_newest(state, tied[0]))
            yield f"{war}: {self._names(tied)} tie{highest} with {rank}s, and suits never count."
            if tied != data.fighters:
                rule = (
                    "any two equal ranks start a war for all"
                    if rules.war == "any_match"
                    else "everyone fights a war"
                )
                yield f"In this game {rule}, so {fighters} fight."
            elif len(tied) < len(ranks):
                yield "Only those who tied fight."

        self._fighters = {seat: state.seats[seat].held for seat in data.fighters}
        if rules.short_war == "last_card" and sum(map(bool, self._fighters.values())) > 1:
            for seat, held in self._fighters.items():
                if 0 < held <= rules.war_cards:
                    yield (
                        f"{self._name(seat)} holds only {cards(held)}, "
                        "and in this game keeps the last for the flip."
                    )
        if rules.war_cards == 0:
            yield "In this game no cards are laid face down in a war."

    def _elimination(self, data: event_types.PlayerEliminated, state: GameState) -> str:
        who, held = self._name(data.seat), state.seats[data.seat].held
        if data.reason == "no_cards":
            return f"{who} has no cards left, and is out."
        if data.reason == "timed_out":
            return f"{who} did not reveal in time, which counts as resigning."
        if data.reason == "resigned":
            aside = f" What they hold, {cards(held)}, is set aside." if held else ""
            laid = " What they laid stays on the table." if state.seats[data.seat].laid else ""
            proof = ", and proves it with their secret" if data.secret else ""
            return f"{who} resigns{proof}.{aside}{laid}"
        needed = needed_for_war(state)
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

    def _why_won(self, seat: int, state: GameState) -> str:
        who, prize = self._name(seat), "the war" if state.war_depth else "the round"
        if not state.contenders:
            return (
                f"Every fighter is out, so the table goes to {who}, "
                "the only player who still holds cards."
            )
        if len(state.contenders) > 1:
            card = _newest(state, seat)
            beaten = [_newest(state, other) for other in state.contenders if other != seat]
            low = state.setup.rules.ace == "low" and any(other[0] == "A" for other in beaten)
            return (
                "The highest card wins: "
                f"{name_of(card)} beats {listed([name_of(other) for other in beaten])}"
                f"{', since aces are low in this game' if low else ''}. {who} wins {prize}."
            )
        if self._fighters.get(seat, 52) < needed_for_war(state):
            return f"No fighter can finish the war, so {who}, who holds the most cards, wins it."
        return f"{who} is the only one left in {prize}, and wins it with no more cards laid."

    def _ending(self, data: event_types.GameEnded, state: GameState) -> str:
        winner, drawn = self._name(data.winner or 0), self._names(data.drawn)
        limit = f"The limit of {counted(state.setup.rules.max_rounds, 'round')} is reached"
        return {
            "last_player": (
                f"{winner} is the last player left, "
                f"and wins the game after {counted(data.rounds, 'round')}."
            ),
            "round_limit": f"{limit}. {drawn} hold the most cards, and draw."
            if data.drawn
            else f"{limit}. {winner} holds the most cards, and wins the game.",
            "all_out": (
                f"Nobody has cards left. The game is a draw between {drawn}, "
                "who held the most in the last war."
            ),
            "abandoned": "The cards had not been dealt, so the game ends with no winner.",
            "cancelled": "The host cancels the game while a seat is still open.",
            "expired": "Nobody dealt for 7 days, so the game expires.",
        }[data.reason]

    def _name(self, seat: int) -> str:
        return self._seat_names[seat]

    def _names(self, seats: Iterable[int]) -> str:
        return listed([self._name(seat) for seat in seats])


def _newest(state: GameState, seat: int) -> Card:
    return state.seats[seat].faces[-1] or ""
