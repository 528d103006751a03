"""Ranks, search, the player's own row, and leagues."""

from playwright.sync_api import expect

from tests.browser.apps import seated_game
from tests.support.waiting import eventually

LEAGUE = "Spring 26/27?"
ADDRESS = "standings/Spring%2026%2F27%3F"


def beat(site, app, winner, losers):
    game = seated_game(site, app, winner, *losers, tags={"league": LEAGUE})
    before = wins(site, winner)
    game.deal()
    for seat in game.seats[1:]:
        game.act("resign", seat)
    eventually(lambda: wins(site, winner) > before)
    return game


def wins(site, player):
    return site.get(f"/v1/players/{player['id']}", league=LEAGUE)["wins"]


def test_a_leagues_equals_share_a_rank_and_nobody_is_dropped_when_the_list_moves(
    phone, site, app_token
):
    winners = [site.register(f"Winner {n}") for n in range(7)]
    losers = [site.register(f"Léa Loser{n:02}") for n in range(49)]
    for n, winner in enumerate(winners):
        game = beat(site, app_token, winner, losers[7 * n : 7 * n + 7])
    *_, climber, last = sorted(losers, key=lambda player: player["id"])

    ann = phone().arrive_as(last, game)
    ann.follow(LEAGUE)
    expect(ann.page).to_have_url(f"{ann.url}/#/{ADDRESS}")
    ranks, own = ann.page.locator(".rank"), ann.page.get_by_role("row", name=f"{last['name']} you")
    expect(ranks).to_have_text(["1"] * 7 + ["8"] * 44)
    expect(own).to_be_in_viewport(ratio=0.9)
    expect(ann.page.locator("[data-rank]")).to_have_count(7)
    ann.tap("Check this table")
    ann.sees("These standings are the table that the log gives, from 7 games.")
    ann.check_screen()

    for _ in range(2):
        beat(site, app_token, climber, winners[:1])
    ann.tap("Show more")
    expect(ranks).to_have_text(["1"] + ["2"] * 6 + ["8"] + ["9"] * 48)
    expect(ann.page.get_by_role("row").nth(1)).to_contain_text(climber["name"])
    expect(own).to_have_count(1)

    ann.field("Find a player").fill(f"lea {climber['name'][4:].upper()}")
    expect(ranks).to_have_text(["1"])
    ann.field("Find a player").fill("win")
    ann.sees("7 players found.")
    ann.field("Find a player").fill("?")
    ann.sees("Nobody in this league has that name.")
    ann.open("standings/autumn").sees("No game counts in this league yet.")
