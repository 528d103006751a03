import pytest

from events.errors import Refused
from service.games.rules import commands
from service.games.rules.decide import BATCH, decide
from tests.support.table import DEALS, Sitting, dealt


@pytest.mark.parametrize("case", DEALS, ids=lambda case: case["name"])
def test_a_small_deal_ends_as_it_should(case):
    game = dealt(*case["hands"], **case["rules"])
    assert game.play(rounds=1) == case["first_round"]
    if not game.state.result:
        game.play()
    assert game.result() == case["result"]
    assert game.held() == case["held"]
    assert game.state.result.places == case["places"]


def test_the_table_is_collected_in_seat_order_whoever_flipped_first():
    game = dealt("2C 5C", "KD 5D")
    game.flip(1, 0)
    assert game.state.seats[1].discard == ["2C", "KD"]


def test_the_discard_pile_is_taken_up_only_when_a_card_must_be_laid():
    game = dealt("KC", "2D 3D")
    assert game.flip(0, 1) == "card_flipped card_flipped pile_collected"
    assert game.flip(0) == "pile_reshuffled card_flipped"


def test_a_hand_that_empties_in_a_war_is_laid_in_two_parts():
    game = dealt("KC QC 5C 4H", "2D 3D 5D 6D 7D 8D 9D", reshuffle=False)
    game.play(rounds=2)
    assert game.flip(0, 1).endswith(
        "war_declared cards_placed pile_reshuffled cards_placed cards_placed"
    )
    assert [placed.count for placed in game.of_type("cards_placed")] == [1, 2, 3]


def test_onlookers_fight_one_deeper_when_every_fighter_is_out():
    game = dealt("KC", "KD", "2C 9C", "3C 8C", war_cards=0)
    game.play(rounds=1)
    assert [(war.depth, war.fighters) for war in game.of_type("war_declared")] == [
        (1, [0, 1]),
        (2, [2, 3]),
    ]
    assert game.held() == [0, 0, 6, 0]


def test_a_draw_is_only_among_the_fighters_who_held_the_most():
    game = dealt("KC 2C", "KD 2D", "KH", "3C")
    game.play()
    assert game.result() == {"reason": "all_out", "winner": None, "drawn": [0, 1], "rounds": 1}
    assert game.state.result.places == [1, 1, 3, 3]
    assert game.of_type("player_eliminated")[-1].reason == "no_cards"


def test_at_the_round_limit_the_seat_with_most_cards_wins():
    game = dealt("KC 2C", "3D 4D", max_rounds=1)
    game.play()
    assert game.result() == {"reason": "round_limit", "winner": 0, "drawn": [], "rounds": 1}


@pytest.mark.parametrize(
    ("seats", "each", "aside"), [(2, 26, 0), (3, 17, 1), (5, 10, 2), (8, 6, 4)]
)
def test_the_deal_is_even_and_the_rest_is_set_aside(seats, each, aside):
    game = Sitting(seats)
    game.do(commands.Deal())
    assert (game.held(), len(game.state.aside)) == ([each] * seats, aside)


def test_resigning_between_rounds_ends_a_game_of_two_with_nothing_collected():
    game = dealt("KC 2C", "3D 4D")
    game.play(rounds=1)
    assert game.resign(0) == "player_eliminated game_ended"
    assert game.of_type("player_eliminated")[0].round == 2
    assert game.result() == {"reason": "last_player", "winner": 1, "drawn": [], "rounds": 1}
    assert len(game.state.aside) == 3


def test_a_resigned_seats_card_stays_on_the_table_and_wins_nothing():
    game = dealt("AC 2C", "3D 4D", "5H 6H")
    game.flip(0, 1)
    game.resign(0)
    game.flip(2)
    assert game.held() == [0, 1, 4]


def test_a_round_goes_on_when_the_only_seat_waited_for_resigns():
    game = dealt("AC 2C", "3D 4D", "5H 6H")
    game.flip(0, 1)
    assert game.resign(2) == "player_eliminated pile_collected"


def test_resigning_from_a_war_gives_the_table_to_the_other_fighter():
    game = dealt("KC 2C", "KD 3D", "4H 5H", war_cards=0)
    game.flip(0, 1, 2)
    assert game.resign(0) == "player_eliminated pile_collected"
    assert (game.held(), game.state.to_flip) == ([0, 4, 1], [1, 2])


def test_resigning_before_the_deal_abandons_the_game():
    game = Sitting(3)
    game.resign(1)
    assert game.result() == {"reason": "abandoned", "winner": None, "drawn": [], "rounds": 0}
    assert (game.state.result.hands, game.state.result.places) == (None, None)


@pytest.mark.parametrize(
    ("flips", "seat", "code"),
    [([0], 0, "already_flipped"), ([0, 1, 2], 2, "not_in_war"), ([0, 1, 2, 0, 1], 0, "seat_out")],
)
def test_a_flip_out_of_turn_is_refused(flips, seat, code):
    game = dealt("KC 2C", "KD 3D", "4H 5H", war_cards=0)
    game.flip(*flips)
    with pytest.raises(Refused) as refused:
        game.flip(seat)
    assert refused.value.code == code


def test_a_long_action_stops_between_two_rounds():
    game = dealt("2C 4C", "5D 3D", reshuffle=False)
    decision = decide(game.state, commands.Play(), 0)
    assert BATCH <= len(decision.events) < BATCH + 5
    assert (decision.state.cards_laid(), decision.state.to_flip) == (0, [0, 1])
    assert decision.rest == commands.Resume(10_000, "host")
