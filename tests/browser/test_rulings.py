"""A ruling is told rightly, to support and to every seat, and nothing that is typed gets lost."""

import json

from playwright.sync_api import expect

from tests.browser.disputing import open_dispute, rule
from tests.browser.visitor import DESKTOP, MARKUP

STACKED = ["AS KS", "2H 3H"]


def test_two_disputes_of_one_game_are_ruled_together_and_every_seat_gets_the_notice(
    visit, site, support
):
    game = site.played("Ann", "Bob", "Cy", hands=[*STACKED, "4D 5D"])
    anns, bobs = open_dispute(game, 0, "Ann's claim"), open_dispute(game, 1, "Bob's claim")
    agent = visit(viewport=DESKTOP).open(f"support/dispute/{bobs['id']}")
    agent.sign_in(support)
    agent.sees("Ann's claim")
    agent.field("A notice for everyone").fill(f"One person had two seats. {MARKUP}")
    agent.rule("The game is void", "For Bob alone", "Void the game")
    expect(agent.heading("Ruled")).to_be_focused()
    expect(agent.field("A notice for everyone")).to_be_empty()

    agent.follow("Waiting for a ruling: open it")
    agent.sees("The ruling on another dispute keeps this game void")
    agent.sees("For Bob alone")
    agent.check_screen()
    agent.rule("The result stands", "Nothing else is wrong", "Let it stand")
    agent.sees("Another ruling keeps the game void")
    agent.follow("All disputes of this game")
    agent.sees("Another ruling keeps the game void")

    ann, cy = visit().sit(game, 0), visit().sit(game, 2)
    ann.sees("Another ruling keeps the game void.")
    expect(ann.heading("No result")).to_be_visible()
    for wrong in ("You win", "the result stands"):
        expect(ann.page.get_by_text(wrong)).to_have_count(0)
    ann.check_screen()
    for screen in ("game", "replay", "audit", "dispute"):
        cy.open(f"{screen}/{game.id}").sees(f"One person had two seats. {MARKUP}")
        expect(cy.page.get_by_text("For Bob alone")).to_have_count(0)
    expect(cy.open().own_game(game.id)).to_contain_text("Notice from support")

    rule(site, bobs, support, "stands", notice="We were wrong.")
    ann.page.reload()
    expect(ann.heading("You win the game")).to_be_visible()
    expect(ann.page.locator(".notice blockquote")).to_have_text(["We were wrong."])
    assert len(site.get(f"/v1/disputes/{anns['id']}", support)["dispute"]["rulings"]) == 1


def test_a_complaint_has_only_a_round_that_was_meant_and_played(visit, site, support):
    game = site.played(hands=STACKED)
    ann = visit().sit(game, 0).open(f"replay/{game.id}/round/2")
    ann.follow("Something is wrong")
    expect(ann.field("The round")).to_have_value("2")
    ann.page.go_back()
    ann.follow("Table")
    ann.follow("Something is wrong")
    expect(ann.field("The round")).to_have_value("")

    claim = ann.field("What went wrong?")
    claim.fill("A bell \a rang")
    assert "after “A bell ”" in claim.evaluate("(box) => box.validationMessage")
    claim.fill("It was unfair")
    ann.field("The round").fill("9999")
    with ann.failing_requests():
        ann.button("Send to support").click()
        expect(ann.page.get_by_role("alert").locator("p")).to_have_text(
            "There is no round 9,999. This game goes up to round 2."
        )
    assert game.get("/disputes", support)["disputes"] == []


def test_support_uploads_a_kept_reply_and_types_on_while_the_game_ends(visit, site, support):
    game, agent = site.create(hands=STACKED), visit(viewport=DESKTOP)
    lines = "\r\n".join(map(json.dumps, [game.deal(), game.flip(0)]))
    agent.open(f"support/game/{game.id}").sign_in(support)
    agent.field("The player").select_option(label="Bob")
    agent.field("What they say").fill("He wrote to us")
    file = {"name": "kept.txt", "mimeType": "text/plain", "buffer": lines.encode("utf-16")}
    agent.field("file of receipts").set_input_files(file)
    agent.button("Open the dispute").click()
    agent.sees("2 receipts")

    agent.field("The reason").press_sequentially("Before, ")
    game.play()
    expect(agent.field("The game is void")).to_be_enabled()
    agent.page.keyboard.type("and after")
    expect(agent.field("The reason")).to_have_value("Before, and after")
