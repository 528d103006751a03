"""One person on several devices, and several people on one."""

from playwright.sync_api import expect

from tests.browser.visitor import DESKTOP, INSECURE_HOST
from tests.support.waiting import eventually


def record_requests(visitor):
    """Everything that the browser sends, as texts."""
    sent = []
    visitor.page.on("request", lambda r: sent.append(f"{r.url} {r.headers} {r.post_data}"))
    return sent


def sign_in(visitor, code):
    visitor.field("Recovery code or sign-in link").fill(code)
    visitor.button("Sign in").click()


def test_a_recovery_code_brings_a_name_and_its_games_to_another_device(visit, phone, site):
    desk, pocket = visit(host=INSECURE_HOST, viewport=DESKTOP), phone()
    game = desk.start("Noor", counted=True)
    desk.open().follow("Save your recovery code")
    desk.unfold("Sign in on another device")
    expect(desk.field("The sign-in link, as a code to scan")).to_be_visible()
    desk.unfold("Show my recovery code")
    code, player = desk.link_in("Recovery code"), desk.call("game/identity.js", "ownPlayer")
    desk.check_screen()
    desk.page.goto("about:blank")

    sent = record_requests(pocket)
    pocket.open().follow("Sign in")
    for typed, answer in (
        (code[:-1], "this has 74"),
        (f"{code[:-1]}x", "digit of this code is wrong"),
    ):
        sign_in(pocket, typed)
        pocket.sees(answer)
    pocket.check_screen()
    sign_in(pocket, code.lower().replace("0", "O").replace("1", "l").replace(" ", " - "))
    expect(pocket.own_game(game)).to_contain_text("Waiting for players")

    # The desk is shut, so the phone reveals for the seat.
    site.post(f"/v1/games/{game}/actions", {"type": "join", "name": "Bob"})
    expect(pocket.own_game(game)).to_contain_text("Your turn")
    pocket.sees("A game is waiting for you.")
    pocket.check_screen()
    pocket.follow("Go to the table")
    pocket.flip()
    pocket.sees("To resign, use the device on which you took this seat.")
    expect(pocket.button("Resign")).to_have_count(0)
    pocket.open()
    expect(pocket.own_game(game)).to_contain_text("Waiting for Bob")
    assert not [request for request in sent if player["secret"] in request]

    desk.open(f"game/{game}").button("Resign").click()
    desk.button("Yes, resign").click()
    expect(pocket.own_game(game)).to_contain_text("You lost")
    expect(pocket.open(f"audit/{game}").heading("Verified")).to_be_visible()


def test_a_replaced_code_signs_out_other_devices_and_survives_a_lost_reply(phone, site):
    ann, other = phone().open("account"), phone()
    ann.field("Your name").fill("Replacer")
    ann.tap("Register")
    ann.unfold("Sign in on another device")
    old_link = ann.link_in("Sign-in link")
    other.page.goto(old_link)
    other.sees("Signed in as Replacer")

    def lose_reply(route):
        route.fetch()
        route.abort()

    with ann.failing_requests(), other.failing_requests():
        ann.page.route("**/token", lose_reply)
        ann.tap("Replace my code", "Replace it")
        ann.sees("The connection is lost")
        ann.page.goto("about:blank")
        ann.page.unroute_all(behavior="ignoreErrors")
        ann.open("account").unfold("Sign in on another device")

        other.sees("The service no longer accepts this browser's sign-in.")
        other.page.goto(old_link)
        expect(other.heading("This sign-in link does not work")).to_be_visible()
        other.check_screen()
    sign_in(other, ann.link_in("Sign-in link"))
    other.sees("Signed in as Replacer")


def test_a_guests_seat_goes_to_another_device_with_its_secrets(visit, phone, site):
    desk, pocket = visit(host=INSECURE_HOST), phone(host=INSECURE_HOST)
    game = desk.start("Ann")
    desk.unfold("Continue on another device")
    link, own = desk.link_in("Link to your seat"), desk.kept(game)
    expect(desk.field("The link to your seat, as a code to scan")).to_be_visible()
    desk.check_screen()
    desk.page.goto("about:blank")

    sent = record_requests(pocket)
    pocket.page.goto(link[:-20])
    pocket.sees("This link to a seat is not whole.")
    pocket.page.goto(f"{link}.")
    pocket.sees("Invite your friends")
    assert pocket.page.url == f"{pocket.url}/#/game/{game}"
    assert not [r for r in sent if own["entropy"] in r or own["resignSecret"] in r]

    pocket.tap("Add a bot", "Resign", "Yes, resign")
    pocket.sees("Bot wins the game")
    mine = site.get(f"/v1/games/{game}/audit")["protection"][0]
    assert (mine["level"], mine["resignation"]) == ("full", "proved")


def test_two_players_share_a_browser_and_a_table_and_signing_out_hides_the_games(phone, site):
    ida, joe = site.register("Ida"), site.register("Joe")
    game, tablet = site.create({"player": ida["id"]}, {"player": joe["id"]}), phone()
    tablet.arrive_as(ida, game).tap("Take your seat")
    tablet.sees("A seat is reserved for Joe.")

    tablet.arrive_as(joe, game).sees("This browser is signed in as Ida.")
    assert joe["token"] not in tablet.page.url
    tablet.check_screen()
    tablet.tap("Stay as I am")
    expect(tablet.page.get_by_role("group", name="Ida (you)")).to_be_visible()
    tablet.arrive_as(joe, game).tap("Continue as Joe", "Take your seat")
    expect(tablet.page.get_by_role("group", name="Joe (you)")).to_be_visible()

    second = tablet.new_tab().open("account")
    second.tap("Switch to Ida")
    expect(tablet.page.get_by_role("group", name="Ida (you)")).to_be_visible()
    tablet.sees("Your turn.")
    second.tap("Sign out", "Yes, sign out")
    tablet.sees("You are watching.")
    tablet.open().sees("The games that you play in this browser are kept here.")

    tablet.arrive_as(ida, game).tap("Resign", "Yes, resign")
    tablet.sees("Joe wins the game")


def test_the_mark_of_a_registered_player_is_not_a_guests_and_you_is_not_the_last_name(phone, site):
    real = site.register("Marked")
    ann = phone().arrive_as(real)
    ann.field("Your name").fill("Markde")
    ann.tap("Play a bot", "Go back")
    assert site.get("/v1/standings", name="Markde")["standings"] == []

    guests = ann.start("Marked", friends=0, bots=1)
    # With a Cyrillic letter, which the service takes for the same name.
    counted = ann.start("M\u0430rked", friends=0, bots=1, counted=True)
    ann.start("Somebody else", friends=0, bots=1)
    ann.open()
    for game, marks in ((guests, 0), (counted, 1)):
        expect(ann.own_game(game)).to_contain_text("Marked and Bot")
        expect(ann.own_game(game).get_by_role("img", name="registered")).to_have_count(marks)
    ann.follow("Standings")
    expect(ann.page.get_by_role("row", name="Marked you")).to_be_visible()


def test_an_accounts_list_has_every_game_and_an_old_one_that_waits_comes_first(phone, site):
    player = site.register("Busy")
    waiting = site.create(None, "Bob")
    waiting.act("join", player["token"])
    waiting.deal()
    ended = [site.create({"player": player["id"]}, None) for _ in range(11)]
    for game in ended:
        game.act("cancel", game.host)
    query = {"player": player["id"], "status": "ended"}
    eventually(lambda: len(site.get("/v1/games", player["token"], **query)["games"]) == 11)

    ann = phone().arrive_as(player)
    expect(ann.page.locator(".games li").first).to_contain_text("Busy and BobYour turn")
    expect(ann.own_game(ended[0].id)).to_have_count(0)
    ann.tap("Show more games")
    expect(ann.own_game(ended[0].id)).to_contain_text("Cancelled")
    expect(ann.button("Show more games")).to_be_hidden()
