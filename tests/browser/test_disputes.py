"""A player's side of a dispute, and one that goes all the way to a void."""

import re

from playwright.sync_api import expect

from tests.browser.disputing import open_dispute, rule
from tests.browser.visitor import DESKTOP, INSECURE_HOST, MARKUP
from tests.support.waiting import eventually


def disputes_of(game, support):
    return game.get("/disputes", support)["disputes"]


def complain(visitor, claim):
    visitor.field("What went wrong?").fill(claim)
    visitor.button("Send to support").click()


def sees_standing(visitor, name, wins, losses):
    def shown():
        visitor.open().open("standings").field("Find a player").fill(name)
        with visitor.page.expect_response("**/standings?search=*"):
            visitor.button("Find").click()
        expect(visitor.page.get_by_role("row")).to_have_count(2)
        cells = visitor.page.get_by_role("row", name=name).get_by_role("cell")
        return cells.all_inner_texts()[:2] == [str(wins), str(losses)]

    eventually(shown)


def test_a_lost_game_goes_through_a_complaint_to_a_void_and_the_standings_change(
    visit, site, support
):
    ida, agent = visit(host=INSECURE_HOST), visit(viewport=DESKTOP)
    game = ida.start("Ida Loser", rounds=30, counted=True)
    site.post(f"/v1/games/{game}/actions", {"type": "join"}, site.register("Walt")["token"])
    ida.flip()
    ida.button("Resign").click()
    ida.button("Yes, resign").click()
    expect(ida.heading("Walt wins the game")).to_be_visible()
    sees_standing(agent, "Ida Loser", 0, 1)

    ida.follow("Something is wrong")
    claim = f"I never resigned.\n{MARKUP}"
    ida.field("What went wrong?").fill(claim)
    ida.check_screen()
    ida.tab_to(ida.button("Send to support"))
    ida.page.keyboard.press("Enter")
    expect(ida.heading("Waiting for a ruling")).to_be_focused()
    ida.page.go_back()
    ida.sees("Your dispute is open.")

    agent.follow("Support")
    agent.sign_in(support)
    agent.page.get_by_role("link", name="I never resigned.").click()
    assert agent.page.get_by_role("blockquote").inner_text() == claim
    agent.sees("The player's receipts match the game")
    agent.sees("Ida Loser resigned. That is proved")
    agent.sees("Had nobody resigned, ")
    agent.rule("The game is void", f"Her cat sat on the keys. {MARKUP}", "Void the game")
    expect(agent.heading("Ruled")).to_be_focused()
    expect(agent.page.locator("main img")).to_have_count(0)

    ida.sees("Support ruled on your dispute: the game is void.")
    ida.sees("This game is void.")
    ida.follow("See your dispute")
    ida.sees(f"Her cat sat on the keys. {MARKUP}")
    ida.check_screen()
    ida.follow("Audit")
    expect(ida.page.locator(".verdict .badge")).to_have_text("Void")
    sees_standing(ida, "Ida Loser", 0, 0)
    sees_standing(ida, "Walt", 0, 0)


def test_a_draft_about_a_round_survives_a_reload_and_is_sent_with_the_receipts(
    visit, site, support
):
    game = site.played(rules={"max_rounds": 3})
    third = game.get("/rounds/3")["events"][0]["version"]
    ann = visit().sit(game, 0)
    ann.keep(game.id, receipts=game.receipts)
    ann.open(f"replay/{game.id}/{third}").follow("Something is wrong")
    expect(ann.field("The round")).to_have_value("3")
    complain(ann, " \n ")
    ann.field("What went wrong?").fill("My card changed")
    ann.field("The round").fill("2")
    ann.page.reload()
    expect(ann.field("What went wrong?")).to_have_value("My card changed")
    ann.button("Send to support").click()
    ann.sees("Waiting for a ruling")

    (sent,) = disputes_of(game, support)
    assert (sent["claim"], sent["round"], sent["seat"]) == ("My card changed", 2, 0)
    audit = site.get(f"/v1/disputes/{sent['id']}", support)["dispute"]["audit"]
    assert [receipt["status"] for receipt in audit["receipts"]] == ["matches"] * 2


def test_a_claim_whose_reply_is_lost_makes_one_dispute_even_once_it_is_ruled(visit, site, support):
    def lose_reply(route):
        if route.request.method == "GET":
            return route.continue_()
        route.fetch()
        return route.abort()

    game = site.played(rules={"max_rounds": 2})
    ann = visit().sit(game, 0).open(f"dispute/{game.id}")
    with ann.failing_requests():
        ann.page.route("**/disputes", lose_reply)
        complain(ann, "Too fast")
        ann.sees("The connection is lost")
        ann.page.goto("about:blank")
        ann.page.unroute_all(behavior="ignoreErrors")
    rule(site, disputes_of(game, support)[0], support, "stands")
    ann.open(f"dispute/{game.id}").sees("The result stands")
    expect(ann.field("What went wrong?")).to_be_empty()
    assert len(disputes_of(game, support)) == 1


def test_a_form_that_missed_an_open_dispute_gives_way_to_it_and_keeps_its_text(
    visit, site, support
):
    game = site.played(rules={"max_rounds": 2})
    ann = visit().sit(game, 0).open(f"dispute/{game.id}")
    ann.field("What went wrong?").fill("🂡" * 2000)
    ann.sees("2,000 of 2,000 characters")
    expect(ann.page.locator("textarea:valid")).to_have_value("🂡" * 2000)
    ann.page.keyboard.type("!")
    expect(ann.page.locator("textarea:invalid")).to_be_visible()
    ann.field("What went wrong?").fill("Second thoughts")
    tab = ann.new_tab().open(f"dispute/{game.id}")
    expect(tab.field("What went wrong?")).to_have_value("Second thoughts")
    dispute = open_dispute(game, 0, "First thoughts")
    with ann.failing_requests():
        ann.button("Send to support").click()
        ann.sees("this one was not sent")
    for visitor in (ann, tab):
        visitor.sees("First thoughts")
        expect(visitor.button("Send to support")).to_have_count(0)

    rule(site, dispute, support, "stands", "Nothing was amiss")
    ann.sees("Nothing was amiss")
    expect(ann.field("What went wrong?")).to_have_value("Second thoughts")


def test_a_later_visit_lists_the_ruling_and_the_other_player_learns_only_of_the_void(
    visit, site, support
):
    game = site.played(rules={"max_rounds": 2})
    ann, bob = visit().sit(game, 0), visit().sit(game, 1)
    for player in (ann, bob):
        player.sees("Something is wrong")
        player.open("standings")
    dispute = open_dispute(game, 0, "Between us")
    rule(site, dispute, support, "void")
    ann.open().sees("Ruled: the game is void")
    row = bob.open().page.get_by_role("link", name="Ann and Bob")
    expect(row).to_have_text(re.compile("^Void Ann and BobDoes not count · [^R]"))

    rule(site, dispute, support, "stands")
    ann.open("standings").open().sees("Ruled: the result stands")
    expect(ann.page.locator(".badge")).to_have_count(0)
    ann.open(f"dispute/{game.id}")
    expect(ann.page.locator(".rulings li")).to_contain_text(["The result stands", "Replaced"])


def test_whoever_only_watches_is_offered_no_dispute(visit, site):
    game = site.played(rules={"max_rounds": 2})
    viewer = visit().open(f"game/{game.id}")
    viewer.sees("Was it fair?")
    expect(viewer.page.get_by_text("Something is wrong")).to_have_count(0)
    viewer.open(f"dispute/{game.id}").sees("Only a player can dispute a game")
