"""The table says what happened, takes each tap once, and fits a phone."""

import random
import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import eventually

BOT = {"bot": True}
RANKS = ["2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A"]
DECK = [rank + suit for suit in "CDHS" for rank in RANKS]
ENDLESS = {"hands": ["AS 2C", "3C KS"], "rules": {"reshuffle": False}}

RECORD_CAPTIONS = """
    window.captions = [];
    new MutationObserver(() => captions.push(document.querySelector(".caption")?.textContent))
        .observe(document, { subtree: true, childList: true });
"""
TELL_EVERY_EVENT = """async (events) => {
    const { Timeline } = await import("/web/game/timeline.js");
    const { tell } = await import("/web/game/telling.js");
    const { h } = await import("/web/lib/dom.js");
    const timeline = new Timeline();
    events.forEach((event) => timeline.add(event));
    return events.map(({ version }) => h("p", tell(timeline, version)).textContent);
}"""
LINES_OF_TEXT = """(element) => {
    const range = document.createRange();
    range.selectNodeContents(element);
    return range.getClientRects().length;
}"""


def dealt(site, *seats, **fields):
    game = site.create(*seats, **fields)
    game.deal()
    return game


def rounds_flipped_in(game):
    return [e["data"]["round"] for e in game.events() if e["data"].get("by") == "player"]


def test_the_table_states_the_goal_and_says_why_a_round_was_won_and_a_war_lost(phone, site):
    game = dealt(site, "Ann", BOT, hands=["JS 8S 2C 3C 4C", "7H 8H 2D"], turn_seconds=600)
    ann = phone().sit(game, 0)
    ann.sees("Win all the cards. The highest flip takes the round's cards, and a tie starts a war.")
    clock = ann.page.get_by_role("timer")
    expect(clock).to_have_text(re.compile(r"The clock flips in 9 min \d+ s"))
    expect(clock).not_to_have_text(clock.inner_text())

    ann.field("Speed").select_option(label="Instant")
    ann.button("Flip").tap()
    expect(ann.page.locator(".caption")).to_have_text("Last round, Ann took 2 cards: jack beats 7")
    ann.button("Flip").tap()
    expect(ann.heading("You win the game")).to_be_in_viewport()
    expect(ann.page.locator(".commentary li > span")).to_contain_text(
        [
            "Ann takes 3 cards: Bot had too few for the war",
            "Bot is out: too few cards for the war (1 of 4)",
            "8s tie: Ann and Bot go to war",
        ]
    )


def test_the_result_says_why_the_game_ended(phone, site):
    timed_out = dealt(site, "Ann", BOT, hands=["2S", "8H"], turn_seconds=1)
    resigned = dealt(site, "Ann", "Sam", "Sam")
    for seat in (1, 2):
        resigned.act("resign", resigned.seats[seat])
    at_the_limit = dealt(site, hands=["AS KS QS", "2H 3H 4H"], rules={"max_rounds": 2})
    at_the_limit.flip(0), at_the_limit.flip(1), at_the_limit.play()
    left = site.create()
    left.act("resign", left.seats[1])
    reasons = {
        resigned: [
            "Right after the deal, Sam (seat 2) resigns.",
            "Right after the deal, Sam (seat 3) resigns.",
        ],
        at_the_limit: [
            "After the limit of 2 rounds, the most cards win.",
            "The host played the game out from round 2.",
        ],
        site.played(hands=["8S", "8H"]): [
            "In round 1, Ann is out: too few cards for the war (0 of 4). "
            "Your last flip was the 8 of spades.",
            "Nobody had enough cards to finish the last war.",
            "The host played the game out from round 1.",
        ],
        left: ["Bob leaves the table."],
        timed_out: [
            "In round 1, Bot takes 2 cards: 8 beats 2. Ann is out, with no cards left. "
            "Your last flip was the 2 of spades.",
            "Time ran out, so the clock made 1 flip for Ann.",
        ],
    }
    ann = phone()
    for game, sentences in reasons.items():
        expect(ann.sit(game, 0).page.locator(".why")).to_have_text(sentences)
    expect(ann.page.locator(".commentary")).to_contain_text(
        "Time is up: the clock flips the 2 of spades for Ann"
    )


def test_each_verdict_agrees_with_the_services_account_under_any_rules(visit, site):
    page = visit().open().page
    deck = random.Random(1).sample(DECK, len(DECK))
    hands = [deck[seat::4] for seat in range(4)]
    ties = 0
    for rules in ({"ace": "low"}, {"war": "any_match", "war_cards": 1}, {"war": "everyone"}):
        game = site.played(
            *"ABCD", hands=hands, rules={**rules, "reshuffle": False, "max_rounds": 20}
        )
        events = game.events()
        for event, told in zip(events, page.evaluate(TELL_EVERY_EVENT, events), strict=True):
            if event["type"] not in ("war_declared", "pile_collected"):
                continue
            account = " ".join(game.get(f"/rounds/{event['data']['round']}")["account"])
            if tie := re.match(r"(\w+) tie: ", told):
                assert f"with {tie[1].lower()}, and suits never count" in account
            elif won := re.search(r": (\w+) beats (\w+)(, as aces are low)?$", told):
                assert re.search(
                    rf"wins: the {won[1]} of [^.]* beats[^.]* the {won[2]} of", account
                )
                assert bool(won[3]) == (won[2] == "ace")
            else:
                assert re.search("had too few for the war$|^Every fighter is out", told)
                assert "cannot finish a war" in account
            ties += bool(tie)
    assert ties >= 5


def test_the_last_flip_is_shown_before_the_bots_play_on_to_the_end(phone, site):
    hands = [["2C"], DECK[:26:-1], DECK[1:27]]
    game = dealt(site, "Ann", BOT, BOT, hands=hands, rules={"reshuffle": False, "max_rounds": 60})
    ann = phone()
    ann.page.add_init_script(RECORD_CAPTIONS)
    ann.sit(game, 0).button("Flip").tap()
    ann.sees("The bots played the last")
    assert game.view()["version"] > 100
    assert list(dict.fromkeys(ann.page.evaluate("captions")))[-4:-1] == [
        "Ann flips the 2 of clubs (ace beats 3)",
        "Bot 1 takes 3 cards: ace beats 3",
        "Ann is out, with no cards left",
    ]


def test_every_tap_counts_while_cards_move_or_a_flip_is_under_way(phone, site):
    game = dealt(site, "Ann", BOT, **ENDLESS)
    ann = phone(reduced_motion="no-preference").sit(game, 0)
    ann.sees("Your turn.")
    box = ann.button("Flip").bounding_box()
    # With the page's timers stopped, the first flip's cards never come to rest.
    ann.page.clock.install(time=0)
    ann.page.clock.pause_at(60)
    for _ in range(10):
        ann.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    eventually(lambda: len(rounds_flipped_in(game)) == 10)
    expect(ann.page.locator(".headline")).to_have_text("Round 1")
    ann.field("Speed").select_option(label="Instant")
    ann.page.clock.resume()
    ann.sees_version(game.view()["version"])
    assert rounds_flipped_in(game) == list(range(1, 11))


@pytest.mark.parametrize(("round_is_played_meanwhile", "flipped"), [(False, [1]), (True, [])])
def test_taps_in_an_outage_count_only_for_their_own_round(
    phone, site, round_is_played_meanwhile, flipped
):
    game = dealt(site, "Ann", BOT, **ENDLESS)
    ann = phone().sit(game, 0)
    ann.field("Speed").select_option(label="Instant")
    ann.sees("Your turn.")
    with ann.failing_requests():
        ann.page.context.set_offline(True)
        ann.button("Flip").tap()
        ann.sees("The connection is lost")
        for _ in range(2):
            ann.button("Flip").tap(force=True)
        if round_is_played_meanwhile:
            game.play(rounds=1)
        ann.page.context.set_offline(False)
        ann.sees("Round 2")
        ann.sees("Your turn.")
        expect(ann.page.get_by_text("The connection is lost")).to_be_hidden()
    assert rounds_flipped_in(game) == flipped


def long_names_at_war(site, seats):
    tops = [rank + suit for rank in "98" for suit in "CDHS"][:seats]
    rest = [card for card in DECK if card[0] not in "89"]
    hands = [[top, *rest[seat::seats]] for seat, top in enumerate(tops)]
    game = dealt(
        site, *["W" * 39 + letter for letter in "ABCDEFGH"[:seats]], hands=hands, turn_seconds=600
    )
    for seat in (*range(seats), 1):
        game.flip(seat)
    return game


def check_fit(visitor, *parts):
    for part in (visitor.button("Flip"), visitor.page.locator(".table"), *parts):
        expect(part).to_be_in_viewport(ratio=0.99)
    caption = visitor.page.locator(".caption")
    expect(caption).to_contain_text(" flips the ")
    assert caption.evaluate(
        "(e) => e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight + 2"
    )


def test_the_cards_flip_and_the_clock_fit_a_small_phone_either_way_up(phone, site):
    ann = phone()
    for seats in (2, 3, 8):
        ann.sit(long_names_at_war(site, seats), 0).sees("War!")
        for width, height in ((740, 360), (320, 568)):
            ann.page.set_viewport_size({"width": width, "height": height})
            check_fit(ann, ann.page.get_by_role("timer"))
    ann.check_screen()

    ann.follow("Replay")
    ann.sees("Nobody may look at a hand")
    ann.check_screen()


def test_text_of_twice_the_size_breaks_no_tab_and_leaves_flip_beside_the_cards(phone, site):
    ann = phone()
    browser = ann.page.context.new_cdp_session(ann.page)
    browser.send("Page.setFontSizes", {"fontSizes": {"standard": 32}})
    ann.sit(long_names_at_war(site, 2), 0).sees("War!")
    expect(ann.page.locator("html")).to_have_css("font-size", "32px")
    check_fit(ann)
    tabs = ann.page.get_by_role("navigation", name="This game").get_by_role("link")
    assert [tab.evaluate(LINES_OF_TEXT) for tab in tabs.all()] == [1, 1, 1]
    ann.follow("Replay")
    ann.sees("Nobody may look at a hand")
    ann.check_screen()


def test_seven_tabs_with_running_games_all_play_and_follow(phone, site):
    first = phone()
    tabs = [first, *(first.new_tab() for _ in range(6))]
    games = [dealt(site, **ENDLESS) for _ in tabs]
    for tab, game in zip(tabs, games, strict=True):
        tab.sit(game, 0).sees("Your turn.")
    for game in games:
        game.flip(1)
    for tab in tabs:
        tab.sees("Bob flips the 3 of clubs")
    for tab in (tabs[0], tabs[-1]):
        tab.button("Flip").tap()
        tab.sees("ace beats 3")
