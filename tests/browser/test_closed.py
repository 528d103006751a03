"""The page of a service that a product's own backend runs."""

import pytest
from playwright.sync_api import expect

from tests.support.api import Game
from tests.support.process import Service


@pytest.fixture(scope="module")
def site(chromium, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("closed"), workers=1, closed=1) as running:
        yield running


def test_a_backends_user_plays_by_a_link_and_a_stranger_is_told_why_not(phone, site):
    app = site.token("app")
    ann, bob = (site.post("/v1/players", {"name": "Sam", "external_id": n}, app) for n in "12")
    game = Game(site, site.post("/v1/games", {"seats": [{"player": ann["id"]}, None]}, app))
    first, second = phone(), phone()

    expect(second.open().heading("This service is closed")).to_be_visible()
    expect(second.button("Start game")).to_have_count(0)
    expect(second.page.get_by_role("link", name="New tournament")).to_have_count(0)
    second.check_screen()
    second.follow("Account")
    second.sees("Recovery code or sign-in link")
    expect(second.button("Register")).to_have_count(0)
    second.open(f"game/{game.id}").sees("Only its registered players can take a seat.")
    cup = site.post("/v1/tournaments", {"name": "Cup", "kind": "knockout"}, app)["tournament"]
    second.open("tournament/new").sees("Tournaments are set up by the site that runs it.")
    second.open(f"tournament/{cup['id']}").sees("only its registered players can.")
    second.open(f"signin/{app}").sees("This token is not a player's.")

    second.arrive_as(bob, game).tap("Take a seat")
    second.sees("A seat is reserved for Sam.")
    third = phone().arrive_as(bob, game)
    expect(third.page.get_by_role("group", name="Sam (you)")).to_be_visible()
    first.open(f"game/{game.id}").sees("Every open seat is reserved")

    fresh = {"token": site.post(f"/v1/players/{ann['id']}/token", token=app)["token"]}
    with first.failing_requests():
        first.arrive_as(ann, game).sees("A newer one may have replaced it.")
    first.arrive_as(fresh)
    expect(first.own_game(game.id)).to_contain_text("A seat is reserved for you")
    first.page.goto(f"{first.url}/#/signin/{fresh['token']}/{game.id.upper()}?utm_source=mail")
    first.sees("Take your seat")
    first.check_screen()
    first.tap("Take your seat")
    first.flip()
    first.sees("Waiting for Sam (seat 2).")

    third.flip()
    first.tap("Resign", "Yes, resign")
    third.sees("You win the game")
    expect(third.button("Rematch")).to_be_hidden()
    expect(third.open(f"audit/{game.id}").heading("Verified")).to_be_visible()

    history = first.page.context.new_cdp_session(first.page).send("Page.getNavigationHistory")
    assert len(history["entries"]) > 3
    assert not [entry for entry in history["entries"] if "war_" in entry["url"]]
    assert "war_player_" not in site.log.read_text()
