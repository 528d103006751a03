"""The replay goes to a round, keeps its place, and follows a running game."""

import pytest
from playwright.sync_api import expect

from tests.support.waiting import eventually

WAR = ["8S 2C 3C 4C AS 5C", "8H 2D 3D 4D KH 6D"]


@pytest.fixture(scope="module")
def long_game(site):
    """1,100 rounds. In the odd ones an ace beats a 3, and in the even ones a king beats a 2."""
    return site.played(hands=["AS 2C", "3C KS"], rules={"reshuffle": False, "max_rounds": 1100})


def go_to(viewer, typed):
    viewer.field("Go to round").fill(typed)
    viewer.button("Go").tap()


def sees_round(viewer, game, number):
    told = game.get(f"/rounds/{number}")
    expect(viewer.heading(f"Round {number:,}")).to_be_visible()
    expect(viewer.page.locator(".account li")).to_have_text(told["account"])
    collected = next(event for event in told["events"] if event["type"] == "pile_collected")
    viewer.sees_version(collected["version"] - 1)


def test_a_round_is_typed_stepped_to_and_linked_to_and_the_place_is_kept(phone, long_game):
    viewer = phone().open(f"replay/{long_game.id}")
    for typed, number in ((" Round 1,037 ", 1037), ("5000", 1100)):
        go_to(viewer, typed)
        sees_round(viewer, long_game, number)
    viewer.sees("This game has only 1,100 rounds.")
    go_to(viewer, "-3")
    viewer.sees("Type the number of a round, up to 1100.")
    go_to(viewer, "３７")
    for button, number in (("Next round", 38), ("Next round", 39), ("Previous round", 38)):
        viewer.button(button).tap()
        sees_round(viewer, long_game, number)
    link = f"{viewer.url}/#/replay/{long_game.id}/round/38"
    expect(viewer.field("Link to this round")).to_have_value(link)
    expect(viewer.page).to_have_url(link)

    viewer.follow("Table")
    viewer.sees("Watch it again")
    viewer.follow("Replay")
    sees_round(viewer, long_game, 38)

    friend = phone().open()
    friend.field("Its id or link").fill(f"See <{link}>.")
    friend.button("Replay").tap()
    sees_round(friend, long_game, 38)
    friend.page.goto(link.replace("round/38", "9"))
    friend.sees_version(9)


def test_a_finger_on_the_chart_scrolls_and_only_a_tap_or_a_sideways_drag_picks(phone, site):
    game = site.played(hands=["AS 2C", "3C KS"], rules={"reshuffle": False, "max_rounds": 20})
    viewer = phone().open(f"replay/{game.id}/9")
    browser, plot = viewer.page.context.new_cdp_session(viewer.page), viewer.page.locator(".plot")

    def drag(across, down):
        plot.evaluate("(plot) => plot.scrollIntoView({ block: 'center' })")
        box, before = plot.bounding_box(), viewer.page.evaluate("scrollY")
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step in range(6):
            point = {"x": x + across * step / 5, "y": y + down * step / 5}
            kind = "touchMove" if step else "touchStart"
            browser.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
        browser.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        return before

    last = game.view()["version"]
    drag(0, 0)
    viewer.sees_version((last + 1) // 2)
    drag(170, 4)
    viewer.sees_version(last)
    before = drag(8, 150)
    eventually(lambda: viewer.page.evaluate("scrollY") < before)
    viewer.sees_version(last)


def test_no_other_rounds_account_stands_while_one_loads_or_after_an_error(phone, long_game):
    viewer, held = phone().open(f"replay/{long_game.id}/round/1"), []
    sees_round(viewer, long_game, 1)
    account = viewer.page.locator(".account")
    viewer.page.route("**/rounds/2", lambda route: held.append(route), times=1)
    with viewer.page.expect_request("**/rounds/2"):
        viewer.button("Next round").tap()
    expect(viewer.heading("Round 2")).to_be_visible()
    expect(account).to_have_text("Loading the account…")

    with viewer.failing_requests():
        problem = {"status": 429, "code": "rate_limited", "detail": "Wait 6 seconds."}
        held[0].fulfill(status=429, json=problem)
        viewer.sees("This round's account did not load. Wait 6 seconds.")
    expect(account.locator("li")).to_have_count(0)
    viewer.button("Try again").tap()
    sees_round(viewer, long_game, 2)


def test_a_running_game_is_followed_and_its_end_turns_the_face_down_cards_over(phone, site):
    game = site.create(hands=WAR)
    game.deal(), game.flip(0)
    viewer = phone().open(f"replay/{game.id}")
    following = viewer.page.get_by_role("button", name="Follow live", pressed=True)
    expect(following).to_be_visible()
    viewer.sees_version(game.flip(1)["game"]["version"])
    expect(viewer.page.locator(".account")).to_contain_text("Bob lays 3 cards face down.")
    expect(viewer.page.locator(".laid .card:not(.up)")).to_have_count(6)

    viewer.follow("Table")
    viewer.sees("You are watching.")
    newest = game.flip(0)["game"]["version"]
    viewer.follow("Replay")
    expect(following).to_be_visible()
    viewer.sees_version(newest)

    viewer.button("Previous event").tap()
    game.flip(1)
    game.act("resign", game.seats[1])
    viewer.sees("Hand, top card first")
    viewer.sees_version(newest - 1)
    expect(viewer.page.locator(".laid .card:not(.up)")).to_have_count(0)
    expect(viewer.page.get_by_role("img", name="laid face down")).to_have_count(6)
    expect(viewer.page.get_by_role("img", name="3 of diamonds, laid face down")).to_be_visible()
    expect(viewer.page.locator(".account")).to_contain_text("face down: the 2 of diamonds")
    expect(viewer.button("Follow live")).to_be_hidden()
    viewer.check_screen()
