"""One person on two devices: the page asks the service, and offers only what can be done."""

from playwright.sync_api import expect

from tests.browser.apps import app_game, app_user
from tests.browser.disputing import open_dispute, rule


def hand_over(source, target):
    source.unfold("Continue on another device")
    target.page.goto(source.link_in("Link to your seat"))


def test_a_guest_has_one_seat_in_a_rematch_on_all_devices(phone, site):
    desk, pocket = phone(), phone()
    first = desk.start("Ann")
    hand_over(desk, pocket)
    bob = site.post(f"/v1/games/{first}/actions", {"type": "join", "name": "Bob"})["token"]
    desk.tap("Resign", "Yes, resign", "Rematch")
    desk.sees("Invite your friends")
    second = desk.game
    desk.page.goto("about:blank")

    expect(pocket.button("Go to the rematch")).to_be_visible()
    expect(pocket.page.get_by_text("is waiting for you")).to_have_count(0)
    pocket.tap("Go to the rematch")
    assert site.get(f"/v1/games/{first}/rematch", bob)["game"] == second
    site.post(f"/v1/games/{second}/actions", {"type": "join", "name": "Bob"})
    pocket.tap("Resign", "Yes, resign")
    pocket.sees("Bob wins the game")
    mine = site.get(f"/v1/games/{second}/audit")["protection"][0]
    assert (mine["level"], mine["resignation"]) == ("full", "proved")
    # The first game's record gave away its entropy and its secret for resigning.
    public = str(site.get(f"/v1/games/{first}/record"))
    assert pocket.kept(first)["resignSecret"] in public
    assert pocket.kept(first)["secret"] not in public

    # A seat from an earlier release has no secret to pass on, and is still not taken twice.
    old = site.played(rules={"max_rounds": 1})
    desk.sit(old, 0).tap("Rematch")
    desk.sees("Invite your friends")
    with pocket.failing_requests():
        pocket.sit(old, 0).tap("Join the rematch")
        pocket.sees("You have taken your seat at that table on another device.")
    assert site.get(f"/v1/games/{desk.game}")["game"]["status"] == "open"


def test_an_apps_user_goes_on_in_any_browser_until_the_token_is_replaced(phone, site, app_token):
    ada, max = (app_user(site, app_token, name) for name in ("Ada", "Max"))
    played, left, later = (app_game(site, app_token, ada, max) for _ in range(3))
    first, second = phone(), phone()
    for game in (played, left):
        first.arrive_as(ada, game).sees("That costs some protection")
        first.tap("Take your seat")
        first.sees("Waiting for 1 more player.")
    first.page.goto("about:blank")

    second.arrive_as(ada, left).tap("Leave the table", "Yes, leave")
    expect(second.own_game(left.id)).to_contain_text("Abandoned")
    second.arrive_as(ada, played).sees("Waiting for 1 more player.")
    played.act("join", max["token"])
    second.flip()
    assert played.get("/audit")["protection"][0]["level"] == "partial"
    first.open(f"audit/{played.id}").sees("You came by a link, so it was given openly.")

    site.post(f"/v1/players/{ada['id']}/token", token=app_token)
    with first.failing_requests(), second.failing_requests():
        first.arrive_as(ada, later).sees("This sign-in link does not work")
        expect(first.page.get_by_text("still signed in")).to_have_count(0)
        first.follow("Watch the game")
        first.sees("no longer accepts this browser's sign-in")
        expect(first.button("Take your seat")).to_have_count(0)
        # The seat's own token goes on, and the player's does not.
        first.open(f"game/{played.id}").sees("Waiting for Max.")
        second.page.reload()
        second.sees("no longer accepts this browser's sign-in")
        expect(second.button("Resign")).to_be_hidden()


def test_a_second_device_has_the_disputes_and_offers_only_what_it_can_do(phone, site, support):
    desk, pocket, borrowed = phone(), phone(), phone()
    game = desk.start("Two Devices", counted=True)
    hand_over(desk, borrowed)
    desk.open("account").unfold("Sign in on another device")
    pocket.page.goto(desk.link_in("Sign-in link"))
    expect(pocket.own_game(game)).to_contain_text("Waiting for players")
    expect(pocket.button("Forget")).to_have_count(0)
    pocket.open(f"game/{game}").sees("To leave, use the device on which you took this seat.")
    expect(pocket.button("Leave the table")).to_have_count(0)

    borrowed.tap("Add a bot", "Resign", "Yes, resign")
    borrowed.sees("is not signed in as Two Devices")
    expect(borrowed.button("Rematch")).to_be_hidden()
    borrowed.follow("Sign in for a rematch")
    borrowed.field("Recovery code or sign-in link").fill(desk.link_in("Sign-in link"))
    borrowed.tap("Sign in", "Rematch")
    borrowed.sees("Your turn.")

    # This device has never seen the game.
    player = desk.call("game/identity.js", "ownPlayer")
    unseen = site.match(player, site.register("Rival"), rules={"max_rounds": 1})
    dispute = open_dispute(unseen, 0)
    expect(pocket.open().own_game(unseen.id)).to_contain_text("Dispute open")
    rule(site, dispute, support, "stands")
    expect(pocket.own_game(unseen.id)).to_contain_text("Ruled: the result stands")


def test_a_code_that_one_tab_replaces_is_gone_from_the_other(phone):
    ann = phone().open("account")
    ann.field("Your name").fill("Two Tabs")
    ann.tap("Register")
    ann.unfold("Show my recovery code")
    dead, other = ann.link_in("Recovery code"), ann.new_tab().open("account")
    other.tap("Replace my code", "Replace it")
    expect(ann.button("I have saved it")).to_be_hidden()
    ann.unfold("Show my recovery code")
    assert ann.link_in("Recovery code") != dead
    ann.sees("Save your recovery code.")

    saved = ann.download("Download it").path().read_text()
    for typed in (saved, *saved.splitlines()[2:], f"\ufeff{saved}".replace("\n", "\r\n")):
        assert ann.call("game/signing-in.js", "identify", typed)["name"] == "Two Tabs"
