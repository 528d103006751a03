"""What the page says of a game: in plain words, a chosen deal first, and also once it is lost."""

import json
import re

import pytest
import redis
from playwright.sync_api import expect

from events.redis import keys
from service.runtime import embedded
from tests.browser.test_evidence import change_a_card, rewrite

PRESET = re.compile("^The creator chose the cards")
STACKED = ["AS AH AD AC", "2S 2H 2D 2C"]


def test_a_stacked_deck_is_said_first_in_the_list_the_form_the_result_and_the_verdict(visit, site):
    game, ann = site.create("Shark", None, listed=True, hands=STACKED), visit().open()
    offer = ann.page.get_by_role("link", name="Shark")
    expect(offer).to_have_text(PRESET)
    offer.click()
    expect(ann.page.locator(".panel", has_text="Join this game")).to_have_text(PRESET)
    ann.check_screen()
    ann.join("Ann")
    ann.sees("Your turn.")
    game.play()
    expect(ann.page.locator(".result")).to_have_text(PRESET)
    ann.follow("Was it fair?")
    expect(ann.page.locator(".verdict")).to_have_text(PRESET)
    expect(ann.page.locator(".checks .open", has_text="the deal was no shuffle")).to_be_visible()
    ann.check_screen()

    rewrite(ann, "**/record", change_a_card)
    ann.page.reload()
    expect(ann.heading("The creator chose the cards, and the audit failed")).to_be_visible()


def test_a_rematch_with_a_stacked_deck_is_not_joined_before_that_is_said(visit, site):
    game, trap = site.played(rules={"max_rounds": 2}), site.create("Bob", None, hands=STACKED)
    site.call("PUT", f"{game.path}/rematch", {"game": trap.id}, game.seats[1])
    ann = visit().sit(game, 0)
    ann.button("Join the rematch").click()
    expect(ann.page.locator(".panel", has_text="Join this game")).to_have_text(PRESET)
    assert trap.view()["status"] == "open"


def test_the_audit_needs_no_technical_word_and_ticks_only_what_was_checked(visit, site):
    game = site.played(rules={"max_rounds": 2})
    viewer = visit().open(f"audit/{game.id}")
    expect(viewer.page.locator(".verdict p")).to_have_text(game.get("/audit")["headline"])
    assert not re.search("entropy|digest", viewer.page.locator("main").inner_text(), re.I)
    expect(
        viewer.page.locator(".checks .open", has_text="whole game was rewritten")
    ).to_be_visible()
    expect(viewer.page.locator(".checks .passed", has_text="receipt")).to_have_count(0)
    viewer.sees("Download the verifier")

    viewer.call("game/kept.js", "keep", game.id, {"receipts": game.receipts})
    rewrite(viewer, "**/record", change_a_card)
    viewer.page.reload()
    expect(viewer.heading("Failed")).to_be_visible()
    expect(viewer.page.get_by_text("✓")).to_have_count(0)


@pytest.mark.parametrize("keys_known", [True, False])
def test_a_game_that_the_service_lost_still_has_a_verdict_and_its_receipts(
    visit, site, tmp_path, keys_known
):
    game = site.played(rules={"max_rounds": 2})
    receipts = [r if keys_known else {**r, "key": "0" * 64} for r in game.receipts]
    ann = visit().open()
    ann.call("game/kept.js", "keep", game.id, {"token": game.seats[0], "receipts": receipts})
    with embedded.borrowed(site.settings["data_dir"]) as url, redis.Redis.from_url(url) as store:
        store.delete(keys.of_game(game.id).stream)
    with ann.failing_requests():
        ann.open(f"dispute/{game.id}").sees("can no longer show this game")
        expect(ann.button("Send to support")).to_have_count(0)
        ann.follow("Table")
        expect(ann.heading("This game is lost")).to_be_visible()
        ann.check_screen()
        ann.follow("See the verdict and my receipts")
        expect(ann.heading("Failed")).to_be_visible()
    ann.sees("this browser holds 2 receipts")
    ann.check_screen()
    with ann.page.expect_download() as download:
        ann.follow("Download my receipts")
    download.value.save_as(tmp_path / "receipts.json")
    assert json.loads((tmp_path / "receipts.json").read_text()) == receipts
