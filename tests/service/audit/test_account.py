import pytest

from tests.support.table import DEALS


def account(app, *hands, number=1, **rules):
    names = ["Ann", "Bob", "Cy", "Di"][: len(hands)]
    game = app.played(*names, hands=hands, rules=rules)
    return " ".join(game.get(f"/rounds/{number}")["account"])


def test_a_whole_round(app):
    game = app.create(hands=["5C 2C AC 9C", "5D 3C 4C 9D"], rules={"war_cards": 1})
    game.deal()
    for seat in (0, 1, 1, 0):
        game.flip(seat)
    assert game.get("/rounds/1")["account"][:-1] == [
        "Ann flips the 5 of clubs (5C).",
        "Bob flips the 5 of diamonds (5D).",
        "War: Ann and Bob tie for the highest card with 5s, and suits never count.",
        "Ann lays 1 card face down.",
        "Bob lays 1 card face down.",
        "Bob flips the 4 of clubs (4C).",
        "Ann flips the ace of clubs (AC).",
        "The highest card wins: the ace of clubs (AC) beats the 4 of clubs (4C). Ann wins the war.",
        "Ann collects 6 cards, and now holds 7.",
    ]


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("one card too few", "(3 face down and 1 to flip), and Ann holds 3 cards, 1 card short."),
        ("a low ace", "since aces are low in this game"),
        ("equal ranks with no cards", "a draw between Ann and Bob"),
        ("a tie on a last card", "Ann is the only one left in the war"),
        ("a short player keeps", "Ann holds only 1 card, and in this game keeps the last"),
        ("when both are short", "No fighter can finish the war, so Ann, who holds the most"),
        ("a war on a war", "War again, number 2 of this round"),
        ("when all fighters run out", "the table goes to Cy"),
        ("under any_match", "any two equal ranks start a war for all"),
        ("under everyone", "everyone fights a war"),
        ("a suit never beats", "Ann has no cards left, and is out. Bob is the last player left"),
        ("a suit never breaks", "face down: the 2 of clubs (2C), the 3 of clubs (3C) and"),
    ],
)  # fmt: skip
def test_the_rule_that_decided_is_told(app, name, told):
    case = next(case for case in DEALS if case["name"].startswith(name))
    assert told in account(app, *case["hands"], **case["rules"])


def test_a_take_over_a_reshuffle_and_the_limit_are_told(app):
    assert "Cy and Di, who still hold cards, take it over" in account(
        app, "KC", "KD", "2C 9C", "3C 8C", war_cards=0
    )
    told = account(app, "KC", "2D 3D 4D 5D 6D 7D", number=2, max_rounds=2)
    assert "discard pile of 2 cards is shuffled into a new hand" in told
    assert "The limit of 2 rounds is reached. Bob holds the most cards" in told


def test_the_last_round_includes_the_end_and_namesakes_are_told_apart(app):
    game = app.create("Ann", "Ann")
    game.deal(), game.flip(0), game.act("resign", game.seats[0])
    told = game.get("/rounds/1")
    assert told["events"][-1]["type"] == "game_ended"
    assert told["account"][1].startswith("Ann (seat 1) resigns.")


def test_seats_count_from_1_and_no_two_read_the_same(app):
    def told(*seats):
        game = app.played(*seats, rules={"max_rounds": 1})
        flips = [line for line in game.get("/rounds/1")["account"] if " flips " in line]
        return {line.partition(" flips ")[0] for line in flips}, game.get("/rounds/0")["account"]

    bot = {"bot": True}
    names, lobby = told("Ann", bot)
    assert names == {"Ann", "Bot"}
    assert lobby[1:3] == ["Ann takes seat 1.", "A bot takes seat 2."]
    assert told(bot, "Ann", bot)[0] == {"Bot 1", "Ann", "Bot 2"}
    assert told("BOT", bot)[0] == {"BOT (seat 1)", "Bot (seat 2)"}
    assert len(told("Sam", "Sam", "Sam (seat 1)")[0]) == 3


def test_the_last_round_played_includes_an_end_by_resigning_before_the_next(app):
    game = app.create()
    game.play(rounds=2), game.act("resign", game.seats[0])
    assert game.view()["result"]["rounds"] == 2
    assert [game.get(f"/rounds/{n}")["events"][-1]["type"] for n in (1, 2, 3)] == [
        "pile_collected",
        "game_ended",
        "game_ended",
    ]
