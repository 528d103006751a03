import re

from playwright.sync_api import expect

from tests.support.waiting import eventually


def types(site, game):
    return [event["type"] for event in site.get(f"/v1/games/{game}/events")["events"]]


def ending(site, game):
    result = site.get(f"/v1/games/{game}")["game"]["result"]
    return result and result["reason"]


def test_a_listed_game_is_joined_from_the_home_screen(visit, site):
    host, guest = visit(), visit().open()
    game = host.start("Hosts", bots=1, listed=True)
    host.sees("This link works only on this machine")
    assert "entropy_revealed" not in types(site, game)

    guest.page.get_by_role("link", name="Hosts and Bot").click()
    guest.sees("Join this game")
    guest.join("Guest")
    host.sees("Your turn.")
    assert types(site, game).count("entropy_revealed") == 2


def test_the_chosen_rules_are_the_games(visit, site):
    ann = visit().open()
    ann.field("Your name").fill("Ann")
    ann.field("Bots").select_option("7")
    ann.unfold("Choose the rules")
    ann.field("Who goes to war").select_option("any_match")
    ann.field("With too few cards").select_option("last_card")
    ann.field("Cards face down").select_option("1")
    ann.field("Aces").select_option("low")
    ann.field("Most rounds").fill("77")
    ann.field("Turn clock").select_option(label="5 minutes")
    ann.field("Shuffle won cards").uncheck()
    ann.check_screen()
    ann.button("Start game").click()

    game = site.get(f"/v1/games/{ann.game}")["game"]
    assert [seat["kind"] for seat in game["seats"]] == ["guest", *["bot"] * 7]
    assert game["turn_seconds"] == 300
    assert game["rules"] == {
        "war": "any_match",
        "short_war": "last_card",
        "war_cards": 1,
        "ace": "low",
        "max_rounds": 77,
        "reshuffle": False,
    }


def test_cancel_asks_first_and_forget_leaves_no_table_behind(phone, site):
    ann = phone()
    game = ann.start("Ann")
    ann.tap("Cancel game", "Go back")
    assert ending(site, game) is None
    ann.tap("Cancel game", "Yes, cancel it")
    ann.sees("The games that you play in this browser are kept here.")
    assert ending(site, game) == "cancelled"

    hosted, joined, running = ann.start("Ann", listed=True), site.create(None, None), site.create()
    ann.open(f"game/{joined.id}").join("Ann")
    ann.sees("Invite your friends")
    running.deal()
    ann.sit(running, 0).sees("Your turn.")
    ann.open()
    for game, reason in (
        (hosted, "cancelled"),
        (joined.id, "abandoned"),
        (running.id, "last_player"),
    ):
        ann.own_game(game).get_by_role("button", name="Forget").tap()
        ann.tap("Forget it")
        expect(ann.own_game(game)).to_have_count(0)
        assert ending(site, game) == reason


def test_a_host_on_another_screen_reveals_and_one_in_another_app_is_waited_for(phone, site):
    ann, bob = phone(), phone()
    game = ann.start("Ann")
    ann.page.goto("about:blank")
    bob.open(f"game/{game}").join("Bob")
    bob.sees("Waiting for Ann to come back")
    expect(bob.page.get_by_role("timer")).to_have_text(re.compile("The table closes in 9 min"))
    bob.check_screen()

    ann.open("statistics").sees("Your game has begun.")
    bob.sees("Your turn.")
    ann.check_screen()
    ann.follow("Go to the table")
    ann.sees("Your turn.")
    expect(ann.page.get_by_text("Your game has begun.")).to_have_count(0)


def test_one_leaves_and_the_others_get_a_new_table_whose_open_seats_go_to_bots(phone, site):
    ann, sam, cy = phone(), phone(), phone()
    game = ann.start("Sam", friends=4)
    for guest, name in ((sam, "Sam"), (cy, "Cy")):
        guest.open(f"game/{game}").join(name)
        guest.sees("Invite your friends")
    expect(sam.button("Add a bot")).to_have_count(0)
    cy.tap("Leave the table", "Yes, leave")

    ann.tap("New table")
    sam.tap("Join the new table")
    ann.sees("Waiting for 2 more players.")
    ann.check_screen()
    ann.tap("Add 2 bots")
    sam.sees("Your turn.")
    sam.flip()
    sam.sees("Waiting for Sam (seat 1).")
    seats = site.get(f"/v1/games/{sam.game}")["game"]["seats"]
    assert [seat["name"] for seat in seats] == ["Sam", "Sam", "Bot 3", "Bot 4"]


def test_a_deal_while_leaving_is_being_confirmed_is_no_loss(phone, site):
    game, ann = site.create(None, None), phone()
    ann.open(f"game/{game.id}").join("Ann")
    ann.tap("Leave the table")
    game.act("join", name="Bob")
    ann.sees("Your turn.")
    ann.tap("Yes, leave")
    ann.sees("The cards have just been dealt.")
    assert game.view()["status"] == "playing"


def test_a_rematch_that_was_cancelled_can_be_offered_again(phone, site):
    game, ann, bob = site.played(rules={"max_rounds": 1}), phone(), phone()
    ann.sit(game, 0).tap("Rematch")
    bob.sit(game, 1).sees("A rematch is waiting")
    ann.tap("Cancel game", "Yes, cancel it")
    expect(bob.page.get_by_text("A rematch is waiting")).to_have_count(0)
    bob.tap("Rematch")
    ann.open(f"game/{game.id}").tap("Join the rematch")
    bob.sees("Your turn.")


def test_open_tables_go_on_past_ten_and_say_their_clock_and_house_rules(phone, site):
    rules = {"ace": "low", "war_cards": 1, "max_rounds": 50}
    games = [site.create("Oldest", None, listed=True, turn_seconds=300, rules=rules)]
    games += [site.create(f"Host {n}", None, listed=True) for n in range(10)]
    viewer = phone().open()
    newest, oldest = (viewer.page.get_by_role("link", name=name) for name in ("Host 9", "Oldest"))
    expect(newest).to_have_text("Host 91 seat free · No clock")
    expect(oldest).to_have_count(0)
    viewer.tap("Show more tables")
    expect(oldest).to_contain_text(
        "Clock: 5 min a turn · 1 card face down · Aces low · At most 50 rounds"
    )
    expect(oldest).to_be_focused()
    for game in games:
        game.act("cancel", game.host)


def test_a_taken_name_and_a_wrong_link_are_explained(visit, site):
    site.register("Taken")
    ann = visit().open()
    with ann.failing_requests():
        ann.field("Your name").fill("taken")
        ann.field("Count my games").check()
        ann.button("Play a bot").click()
        refusal = site.call("POST", "/v1/players", {"name": "taken"}).json()["detail"]
        expect(ann.page.get_by_role("alert")).to_contain_text(refusal)
        ann.check_screen()

        ann.open("game/0-aaaaaaaaaaaaaaaaaaaa")
        expect(ann.heading("Nothing to show")).to_be_visible()
    assert ann.call("game/kept.js", "keptGames") == []


def test_two_offers_of_a_rematch_meet_at_one_table(visit, site):
    game = site.played(rules={"max_rounds": 1})
    bob, theirs = visit(), site.create("Ann", None)

    def offer_just_before(route):
        if route.request.method == "PUT":
            site.call("PUT", f"{game.path}/rematch", {"game": theirs.id}, game.seats[0])
            offered.append(route.request.post_data_json["game"])
        route.continue_()

    offered = []
    bob.page.route("**/rematch", offer_just_before)
    bob.sit(game, 1).button("Rematch").click()
    bob.sees("Your turn.")
    assert bob.game == theirs.id
    assert site.get(f"/v1/games/{offered[0]}")["game"]["result"]["reason"] == "cancelled"


def test_a_page_deals_when_the_last_to_reveal_does_not(visit, site):
    game, ann, entropy = site.create(None, None), visit(), "a" * 32
    ann.open(f"game/{game.id}").join("Ann")
    ann.sees("Invite your friends")
    commitment = ann.call("game/chain.js", "commitmentTo", game.id, entropy)
    game.act("join", name="Bob", commitment=commitment)
    eventually(lambda: game.view()["waiting"] == [1])
    game.act("reveal", game.seats[1], entropy=entropy)
    ann.sees("Your turn.")
    assert game.view()["status"] == "playing"
