"""Games under the rules alone, with positions written as text."""

import json
from pathlib import Path

from hypothesis import strategies as st

from events.schema.cards import DECK, parse_cards
from events.schema.event_types import Rules
from projections.game.views import result_view
from service.games.rules import commands
from service.games.rules.decide import create, decide

SEED = "ab" * 32
CASES = Path(__file__).parents[1] / "cases"
DEALS = json.loads((CASES / "deals.json").read_text("utf-8"))
VECTORS = json.loads((CASES / "vectors.json").read_text("utf-8"))

any_rules = st.fixed_dictionaries(
    {
        "war_cards": st.integers(0, 5),
        "war": st.sampled_from(["tied", "everyone", "any_match"]),
        "short_war": st.sampled_from(["lose", "last_card"]),
        "reshuffle": st.booleans(),
        "ace": st.sampled_from(["high", "low"]),
        "max_rounds": st.integers(1, 60),
    }
)


@st.composite
def any_hands(draw, seats):
    """None for a real deal, or small hands from few ranks, which reach every corner of a war."""
    if draw(st.booleans()):
        return None
    cards = draw(st.permutations(DECK[-20:]))[: draw(st.integers(seats, 20))]
    owners = [*range(seats), *(draw(st.integers(0, seats - 1)) for _ in cards[seats:])]
    return [[c for c, owner in zip(cards, owners, strict=True) if owner == s] for s in range(seats)]


class Sitting:
    def __init__(self, seats=2, hands=None, seed=SEED, game="test", **rules):
        joins = [commands.Join("guest", "")] * seats if isinstance(seats, int) else seats
        decision = create(game, commands.Create(seed, joins, Rules(**rules), hands), 0)
        self.state, self.events = decision.state, decision.events

    def do(self, command):
        """Returns the types of the events that the command wrote, as one text."""
        start = len(self.events)
        while command is not None:
            decision = decide(self.state, command, 0)
            self.state, command = decision.state, decision.rest
            self.events += decision.events
        return " ".join(event.type for event, _ in self.events[start:])

    def flip(self, *seats):
        return " ".join(self.do(commands.Flip(seat)) for seat in seats)

    def play(self, rounds=None):
        return self.do(commands.Play(rounds))

    def resign(self, seat):
        return self.do(commands.Resign(seat))

    def held(self):
        return [seat.held for seat in self.state.seats]

    def result(self):
        return result_view(self.state.result)

    def of_type(self, type):
        return [event for event, _ in self.events if event.type == type]


def dealt(*hands, **rules):
    game = Sitting(len(hands), [parse_cards(hand) for hand in hands], **rules)
    game.do(commands.Deal())
    return game
