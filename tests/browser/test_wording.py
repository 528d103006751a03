"""Text that is true and that fits: links, names, labels, and the smallest screens."""

import re
from itertools import pairwise

from playwright.sync_api import expect

from tests.browser.apps import app_user, seated_game
from tests.support.waiting import eventually

SMALLEST = {"width": 320, "height": 568}


def test_a_broken_link_is_mended_or_said_to_be_broken(visit, site, support):
    game, ann = site.played(rules={"max_rounds": 40, "war_cards": 0}), visit().open()
    link = f"{ann.url}/#/replay/{game.id}"
    for rest, moment, is_broken in [
        ("/round/3\n7", "/round/37", False),
        ("/rou=\r\nnd/3\n> 7>.", "/round/37", False),
        ("/round/3= 7", "/round/37", False),
        ("/round/3%207", "/round/37", False),
        ("/round/3, and see 7", "/round/3", False),
        ("/round/3 7 of us saw it", "/round/3", True),
        ("/round/", "", True),
        ("/ro", "", True),
        ("/ really odd", "", False),
    ]:
        found = ann.call("lib/typed.js", "readGame", link + rest)
        assert found == {"id": game.id, "moment": moment, "isBroken": is_broken}, rest
    for typed, address in {
        "#/statistics/": "#/statistics",
        "#Statistics).": "#/statistics",
        "#/standings/?utm=1": "#/standings",
        "#Standings/St.%20Ives.": "#/standings/St.%20Ives.",
        "#/support/ruled.": "#/support/ruled",
        f"#game/{game.id}/": f"#/game/{game.id}",
    }.items():
        assert ann.call("lib/typed.js", "tidyAddress", typed) == address
    ann.open("statistics/").sees("Statistics")
    expect(ann.heading("Nothing to show")).to_have_count(0)
    ann.open(f"replay/{game.id}/rou").sees("This link is broken after the game's id")

    ann.open(f"replay/{game.id}/round/2")
    ann.button("Copy").first.click()
    ann.sees("Copied.")
    ann.button("Next round").click()
    expect(ann.page.get_by_text("Copied.")).to_have_count(0)

    ann.open("support/games").sign_in(support)
    for typed, answer in ((link[:-3], "has no whole id"), ("...", "Give the start of a word")):
        with ann.failing_requests():
            ann.field("a game's link").fill(typed)
            ann.button("Find").click()
            ann.sees(answer)
        expect(ann.page.get_by_text("search:")).to_have_count(0)
    ann.field("a game's link").fill("ann")
    ann.button("Find").click()
    ann.sees("Ann and Bob")
    expect(ann.page.locator(".warning, #problem p")).to_have_count(0)


def test_players_are_found_and_told_apart_and_the_own_row_fits(phone, site, app_token):
    long = "Maximiliane Wolkenstein-Rodenegg von Tirol"[:40]
    players = [app_user(site, app_token, name) for name in (long, long, "山田太郎", "김민수")]
    game = seated_game(site, app_token, *players, tags={"league": "names"}, rules={"max_rounds": 1})
    game.play()
    eventually(lambda: site.get("/v1/standings", league="names")["standings"])
    tags = [f"#{player['id'][:5]}" for player in players[:2]]

    ann = phone(viewport=SMALLEST).arrive_as(players[0])
    ann.sees("Signed in as")
    ann.arrive_as(players[1]).sees(f"This browser is signed in as {long} {tags[0]}")
    ann.check_screen()
    ann.tap(f"Continue as {long} {tags[1]}")
    ann.sees("Signed in as")
    ann.open("standings/names").sees(tags[0])
    own = ann.page.get_by_role("row", name=f"you · {tags[1]}")
    assert own.bounding_box()["height"] < 60
    ann.check_screen()

    with ann.failing_requests():
        limited = {"status": 429, "code": "rate_limited", "detail": "Too fast."}
        ann.page.route("**/*search=x*", lambda route: route.fulfill(status=429, json=limited))
        ann.field("Find a player").fill("x")
        ann.sees("Too fast.")
    for typed, name in (("太郎", "山田太郎"), ("민수", "김민수")):
        ann.field("Find a player").fill(typed)
        expect(ann.page.get_by_role("rowheader")).to_have_text([re.compile(name)])
    expect(ann.page.get_by_text("Too fast.")).to_have_count(0)


def test_the_table_keeps_bots_wars_cards_and_marks_apart(phone, site):
    ann = phone(viewport=SMALLEST).open()
    ann.field("Your name").fill("Ann")
    ann.field("Bots").select_option("3")
    ann.tap("Play 3 bots")
    seats = site.get(f"/v1/games/{ann.game}")["game"]["seats"]
    assert [seat["kind"] for seat in seats] == ["guest", "bot", "bot", "bot"]

    duel = site.create("Ann", {"bot": True}, hands=["AS 2C 3C 4C KS 5C", "AH 2D 3D 4D 9H 6D"])
    duel.deal()
    ann.sit(duel, 0).flip()
    ann.sees_version(eventually(lambda: duel.view()["war_depth"] and duel.view()["version"]))
    expect(ann.page.locator(".caption")).to_contain_text("Aces tie")

    ranks = ["A", "K", "Q", "J", "10", "9", "8", "7", "6", "5"]
    hands = [" ".join(r + suit for r in ranks[n : n + 5]) for n in (0, 5) for suit in "SHDC"]
    crowd = site.create(None, *"BCDEFGH", hands=hands, rules={"war": "everyone"})
    crowd.act("join", site.register("Gilded")["token"])
    crowd.deal()
    for seat in [*range(8), *range(7)]:
        crowd.flip(seat)
    ann.open(f"game/{crowd.id}").sees("War!")
    edges = """(fans) => fans.map((fan) => [...fan.querySelectorAll(".card")]
        .map((card) => card.getBoundingClientRect()))
        .map((cards) => [cards[0].left, cards.at(-1).right])"""
    fans = sorted(ann.page.locator(".far .laid").evaluate_all(edges))
    assert min(right[0] - left[1] for left, right in pairwise(fans)) >= 8

    for seat in range(1, 8):
        crowd.act("resign", crowd.seats[seat])
    ann.page.reload()
    plate = ann.page.locator(".winning .plate")
    colour = "(element) => getComputedStyle(element).backgroundColor"
    assert plate.locator(".registered").evaluate(colour) != plate.evaluate(colour)
