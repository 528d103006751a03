import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from events.schema.cards import DECK
from events.schema.event_types import Rules
from projections.game import evolve
from service.games.rules import commands
from service.games.rules.decide import decide
from service.games.rules.simulate import simulate
from tests.support.table import Sitting, any_hands, any_rules


@st.composite
def setups(draw):
    seats = draw(st.integers(2, 8))
    seed = draw(st.binary(min_size=32, max_size=32)).hex()
    return {"seats": seats, "hands": draw(any_hands(seats)), "seed": seed, **draw(any_rules)}


def played_at_random(setup, seed, resigning=0.0):
    game, chance = Sitting(**setup), random.Random(seed)
    game.do(commands.Deal())
    while not game.state.result:
        if chance.random() < resigning:
            game.resign(chance.choice(game.state.seats_in()))
        else:
            game.flip(chance.choice(game.state.to_flip))
    return game


def states(game, with_hidden):
    (created, hidden), *rest = game.events
    state = evolve.initial_state("test", created, hidden if with_hidden else None, 0)
    for event, hidden in rest:
        evolve.evolve(state, event, hidden if with_hidden else None, 0)
        yield state


@settings(max_examples=300)
@given(setups(), st.integers())
def test_every_game_ends_and_no_card_is_ever_lost_or_doubled(setup, seed):
    game = played_at_random(setup, seed, resigning=0.02)
    cards = sorted(card for hand in setup["hands"] or [DECK] for card in hand)
    for state in states(game, with_hidden=True):
        if state.round:
            piles = [pile for s in state.seats for pile in (s.hand, s.discard, s.laid)]
            assert sorted(card for pile in [*piles, state.aside] for card in pile) == cards
    end = game.state.result
    assert end.rounds <= setup["max_rounds"]
    assert [s for s, place in enumerate(end.places) if place == 1] == (end.drawn or [end.winner])


@settings(max_examples=150)
@given(setups(), st.integers())
def test_the_order_of_flips_changes_nothing(setup, seed):
    in_seat_order = Sitting(**setup)
    in_seat_order.play()
    assert played_at_random(setup, seed).state == in_seat_order.state


@given(setups(), st.integers())
def test_the_public_events_give_the_same_counts_and_faces(setup, seed):
    def visible(state):
        return (
            state.round,
            state.to_flip,
            [(len(s.hand), len(s.discard), s.faces) for s in state.seats],
        )

    game = played_at_random(setup, seed, resigning=0.02)
    for public, full in zip(states(game, False), states(game, True), strict=True):
        assert visible(public) == visible(full)


@given(setups())
def test_deciding_leaves_the_state_as_it_was(setup):
    game, twin = Sitting(**setup), Sitting(**setup)
    game.play(rounds=1), twin.play(rounds=1)
    decide(game.state, commands.Resume(60), 0)
    assert game.state == twin.state


@pytest.mark.slow
def test_simulated_games_have_the_published_lengths():
    chance = random.Random(1)
    figures = simulate((chance.randbytes(32).hex() for _ in range(1500)), 2, Rules())
    # Each bound is three standard errors.
    assert abs(figures["mean_rounds"] - 233.8) < 15
    assert abs(figures["mean_war_rounds"] - 13.8) < 0.9
    assert abs(figures["first_flip_war_rate"] - 3 / 51) < 0.018
