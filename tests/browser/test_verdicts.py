"""What the page says of a game: in plain words, a chosen deal first, and also once it is lost."""

import re
from contextlib import contextmanager

import redis
from playwright.sync_api import expect

from events.redis import keys
from service.runtime.embedded_redis.process import borrowed
from tests.browser.dishonest import change_a_card, rewrite

PRESET = re.compile("^The creator chose the cards")
STACKED = ["AS", "2S"]


def test_a_stacked_deck_is_said_first_in_the_list_the_form_the_result_and_the_verdict(visit, site):
    game, ann = site.create("Shark", None, listed=True, hands=STACKED), visit().open()
    offer = ann.page.get_by_role("link", name="Shark")
    expect(offer).to_have_text(PRESET)
    offer.click()
    expect(ann.page.locator(".panel", has_text="Join this game")).to_have_text(PRESET)
    ann.join("Ann")
    ann.sees("Your turn.")
    game.play()
    ann.page.reload()
    expect(ann.page.locator(".result")).to_have_text(PRESET)
    ann.follow("Was it fair?")
    expect(ann.page.locator(".verdict")).to_have_text(PRESET)
    expect(ann.page.locator(".checks .open", has_text="the deal was no shuffle")).to_be_visible()
    expect(ann.page.get_by_text("✓")).to_have_count(0)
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
    text = viewer.page.locator("main").inner_text()
    assert not re.search("entropy|digest|[0-9a-f]{64}", text, re.I)
    expect(viewer.page.locator(".checks")).to_have_count(1)
    expect(viewer.page.locator(".checks li", has_text="missing")).to_have_count(1)
    expect(viewer.page.locator(".checks .open", has_text="rewritten whole")).to_be_visible()
    expect(viewer.page.locator(".checks .passed", has_text="receipt")).to_have_count(0)
    verifier = viewer.download("Download the verifier").path()
    assert verifier.read_bytes() == site.call("GET", "/verifier.html").content

    viewer.keep(game.id, receipts=game.receipts)
    rewrite(viewer, "**/record", change_a_card)
    viewer.page.reload()
    viewer.sees("Event 5 does not match its hash.")
    expect(viewer.heading("Failed")).to_be_visible()
    expect(viewer.page.get_by_text("✓")).to_have_count(0)


@contextmanager
def redis_of(site):
    with borrowed(site.settings["data_dir"]) as url, redis.Redis.from_url(url) as store:
        yield store


def test_a_game_that_the_service_lost_has_a_verdict_and_receipts_that_support_can_take(
    visit, site, support
):
    game, ann = site.played(rules={"max_rounds": 2}), visit().open()
    ann.keep(game.id, token=game.seats[0], receipts=game.receipts)
    with redis_of(site) as store:
        store.delete(keys.of_game(game.id).stream)
    with ann.failing_requests():
        ann.open(f"dispute/{game.id}").sees("can no longer show this game")
        expect(ann.button("Send to support")).to_have_count(0)
        ann.follow("Table")
        expect(ann.heading("The service has lost this game")).to_be_visible()
        ann.follow("See the verdict and my receipts")
        ann.sees(game.audit()["headline"])
        ann.check_screen()
        file = ann.download("Download my receipts").path()

        ann.open("support/games").sign_in(support)
        ann.field("a game's link").fill(f"{ann.url}/#/game/{game.id}")
        ann.button("Find").click()
        ann.field("The player").select_option(label="Seat 1")
        ann.field("What they say").fill("It vanished")
        ann.field("file of receipts").set_input_files(file)
        ann.button("Open the dispute").click()
        ann.sees("There is no replay.")
        ann.sees("2 receipts")

        # As after the loss of the whole store, keys and all.
        strange = [{**receipt, "key": "0" * 64} for receipt in game.receipts]
        ann.keep(game.id, receipts=strange)
        ann.open(f"audit/{game.id}").sees("knows neither this game nor the receipts")
        ann.sees("Download my receipts")


def test_a_damaged_game_can_still_be_disputed(visit, site):
    game, ann = site.played(rules={"max_rounds": 2}), visit()
    with redis_of(site) as store:
        stream = keys.of_game(game.id).stream
        store.xdel(stream, store.xrange(stream)[4][0])
        store.delete(keys.of_game(game.id).snapshot)
    with ann.failing_requests():
        ann.sit(game, 0).follow("Something is wrong")
        ann.field("What went wrong?").fill("It will not open")
        ann.button("Send to support").click()
        ann.sees("Waiting for a ruling")
        ann.page.goto("about:blank")
