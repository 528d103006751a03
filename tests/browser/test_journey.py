"""Two friends, from the invitation to the rematch."""

import json

from playwright.sync_api import expect

from tests.browser.visitor import DESKTOP, INSECURE_HOST
from tests.support.process import war
from tests.support.waiting import eventually


def test_two_friends_play_through_a_reload_and_a_restart_then_replay_and_audit(visit, site):
    ann, bob = visit(host=INSECURE_HOST, viewport=DESKTOP), visit(host=INSECURE_HOST)
    game = invite(ann, bob)
    play_on_after_a_reload(ann, bob)
    play_on_after_a_restart(ann, bob, site)
    finish(ann, bob, site, game)
    replay(bob, site.get(f"/v1/games/{game}/rounds/1"))
    audit(bob)

    events = site.get(f"/v1/games/{game}/record")["events"]
    assert {e["data"]["by"] for e in events if e["type"] == "card_flipped"} == {"player"}
    protection = site.get(f"/v1/games/{game}/audit")["protection"]
    assert [seat["level"] for seat in protection] == ["full", "full"]

    rematch = play_again(ann, bob, game)
    again = site.get(f"/v1/games/{rematch}")["game"]
    assert (again["status"], again["rules"]["max_rounds"]) == ("playing", 12)
    assert [(s["name"], s["kind"]) for s in again["seats"]] == [("Ann", "player"), ("Bob", "guest")]

    bob.open()
    expect(bob.page.get_by_role("link", name="Ann and Bob")).to_have_count(2)
    bob.check_screen()


def invite(ann, bob):
    game = ann.start("Ann", rounds=12, counted=True)
    assert ann.page.evaluate("[isSecureContext, 'subtle' in crypto]") == [False, False]
    ann.button("Copy").click()
    ann.sees("Copied.")
    expect(ann.field("as a code to scan")).to_be_visible()
    ann.check_screen()

    bob.page.goto(ann.link_in("Invite link"))
    bob.sees("Join this game")
    bob.check_screen()
    bob.join("Bob")
    return game


def play_on_after_a_reload(ann, bob):
    for friend in (ann, bob):
        friend.field("Speed").select_option(label="Instant")
    ann.flip()
    ann.sees("Waiting for Bob.")
    bob.page.reload()
    expect(bob.page.get_by_role("group", name="Bob (you)")).to_be_visible()
    expect(bob.page.get_by_role("group", name="Ann").locator(".card.up")).to_have_count(1)
    bob.check_screen()
    bob.flip()


def play_on_after_a_restart(ann, bob, site):
    with ann.failing_requests(), bob.failing_requests():
        bob.sees("Your turn.")
        site.stop()
        try:
            ann.sees("The connection is lost")
            bob.sees("The connection is lost")
            bob.button("Flip").click()
            bob.check_screen()
        finally:
            site.start()
        path = f"/v1/games/{ann.game}"
        eventually(lambda: site.get(path)["game"]["waiting"] == [0])
        for friend in (ann, bob):
            friend.sees_version(site.get(path)["game"]["version"])
            expect(friend.page.get_by_text("The connection is lost")).to_be_hidden()


def finish(ann, bob, site, game):
    for friend in (ann, bob):
        friend.field("Keep flipping").click()
    for friend in (ann, bob):
        expect(friend.button("Rematch")).to_be_visible()
    ended = site.get(f"/v1/games/{game}")["game"]
    for number, friend in enumerate((ann, bob)):
        friend.sees_version(ended["version"])
        won = number == ended["result"]["winner"]
        expect(friend.heading("You win the game")).to_have_count(int(won))
    bob.check_screen()


def replay(visitor, first_round):
    visitor.follow("Replay")
    visitor.page.get_by_role("slider").fill(str(first_round["events"][0]["version"]))
    expect(visitor.page.locator(".account li")).to_have_text(first_round["account"])
    expect(visitor.page.locator(".hands .small-card")).to_have_count(52)
    visitor.check_screen()


def audit(visitor):
    visitor.follow("Audit")
    expect(visitor.heading("Verified")).to_be_visible()
    visitor.sees("kept receipts, up to event")
    visitor.check_screen()
    record = visitor.download("Download the record").path()
    receipts = visitor.download("Download my receipts").path()
    verified = war("verify", record, "--receipt", receipts, "--json")
    assert verified.returncode == 0, verified.stderr
    assert {r["status"] for r in json.loads(verified.stdout)["receipts"]} == {"matches"}


def play_again(ann, bob, game):
    bob.follow("Table")
    ann.button("Rematch").click()
    ann.sees("Waiting for 1 more player.")
    bob.button("Join the rematch").click()
    for friend in (ann, bob):
        friend.sees("Your turn.")
    assert ann.game == bob.game != game
    return ann.game
