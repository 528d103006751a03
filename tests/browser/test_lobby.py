from playwright.sync_api import expect

from tests.support.waiting import eventually


def types(site, game):
    return [event["type"] for event in site.get(f"/v1/games/{game}/events")["events"]]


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
    ann.page.get_by_text("Choose the rules").click()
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


def test_the_host_cancels_a_game(visit, site):
    ann = visit()
    game = ann.start("Ann")
    ann.button("Cancel game").click()
    ann.sees("The games that you play in this browser are kept here.")
    assert site.get(f"/v1/games/{game}")["game"]["result"]["reason"] == "cancelled"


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
