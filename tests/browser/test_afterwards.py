"""What follows a game: its league, its rematch, and the new table after a closed one."""

from playwright.sync_api import expect

from tests.browser.apps import app_user, seated_game

OUTSIDE = "does not count in the league Winter"


def test_a_league_is_named_wherever_its_games_are_and_a_rematch_is_outside_it(
    phone, site, app_token
):
    users = [app_user(site, app_token, name) for name in ("Ada", "Max")]
    game = seated_game(site, app_token, *users, tags={"league": "Winter"}, rules={"max_rounds": 2})
    game.play()
    ada, max = phone().arrive_as(users[0], game), phone().arrive_as(users[1])
    league = max.page.get_by_role("link", name="Winter", exact=True)
    expect(max.own_game(game.id)).to_contain_text("League: Winter")
    expect(league).to_have_attribute("href", "#/standings/Winter")
    expect(ada.page.get_by_role("link", name="Winter")).to_be_in_viewport()

    ada.sees(OUTSIDE)
    ada.tap("Rematch")
    ada.sees("Invite your friends")
    ada.sees(OUTSIDE)
    max.sees("A rematch is waiting for you: Ada and Max.")
    max.check_screen()
    max.follow("See the rematch")
    max.sees(OUTSIDE)
    max.tap("Join the rematch")
    max.sees("Your turn.")
    max.sees(OUTSIDE)
    max.follow("Standings")
    max.sees("Your league: Winter")


def test_a_cancelled_table_is_followed_by_one_for_the_friends_and_not_for_its_host(phone, site):
    host, seated, late = phone(), phone(), phone()
    game = host.start("Ann", friends=2)
    seated.open(f"game/{game}").join("Bob")
    seated.sees("Invite your friends")
    host.tap("Cancel game", "Yes, cancel it")

    late.open(f"game/{game}").sees("If a player opens a new table, it shows here.")
    expect(late.page.get_by_text("Watch it again")).to_have_count(0)
    late.check_screen()
    late.follow("Replay")
    late.sees("Up to the deal")
    expect(late.page.get_by_text("of 0")).to_be_hidden()
    late.follow("Table")
    seated.tap("New table")
    late.tap("Join the new table")
    late.join("Cy")
    seated.sees("Your turn.")
    seats = site.get(f"/v1/games/{seated.game}")["game"]["seats"]
    assert [seat["name"] for seat in seats] == ["Bob", "Cy"]


def test_a_host_who_resigned_cannot_play_it_out_and_the_rounds_add_up(phone, site):
    ann, game = phone(), site.create("Ann", "Bob", "Cy")
    game.play(rounds=2)
    ann.sit(game, 0).keep(game.id, host=game.host)
    ann.page.reload()
    expect(ann.button("Play to the end")).to_be_visible()
    ann.tap("Resign", "Yes, resign")
    ann.sees("You are out, and watching.")
    expect(ann.button("Play to the end")).to_be_hidden()

    game.act("resign", game.seats[1])
    ann.sees("After 2 rounds, Bob resigns.")
    ann.sees("2 rounds and")
    expect(ann.page.get_by_text("round 3")).to_have_count(0)
