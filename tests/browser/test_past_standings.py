"""Moving the standings in time, and the chart of a rank."""

from datetime import datetime, timedelta, timezone

from playwright.sync_api import expect

from tests.browser.visitor import MARKUP
from tests.projections.test_leagues import beats
from tests.support.waiting import eventually

LEAGUE, ADDRESS = "then & now?", "standings/then%20%26%20now%3F"
KOLKATA = timezone(timedelta(hours=5, minutes=30))


def test_the_table_moves_in_time_and_the_address_keeps_it(phone, site, app_token):
    ann, bob = site.register("Past Ann"), site.register(f"P{MARKUP}")
    pairs = [(ann, bob), (bob, ann), (bob, ann)]
    first, *_ = (beats(site, app_token, *pair, league=LEAGUE) for pair in pairs)
    path, ended = f"/v1/players/{bob['id']}", first.view()["ended_at"]
    for at in ("", "2999-01-01Z"):
        query = {"league": LEAGUE, "at": at}
        eventually(lambda q=query: site.call("GET", path, params=q).json().get("wins") == 2)

    cy = phone(timezone_id="Asia/Kolkata").open(ADDRESS)
    page, names = cy.page, cy.page.locator(".called")
    now, then = [bob["name"], "Past Ann"], ["Past Ann", bob["name"]]
    expect(names).to_have_text(now)
    cy.follow("Past Ann")
    slider = page.get_by_role("slider")
    cy.sees("rank 2 of 2 players")
    slider.press("Home")
    expect(names).to_have_text(then)
    expect(page).to_have_url(f"{cy.url}/#/{ADDRESS}?at={ended}&player={ann['id']}")
    expect(slider).to_be_focused()
    cy.check_screen()

    page.reload()
    expect(names).to_have_text(then)
    cy.sees("rank 1 of 2 players")
    cy.tap("A day earlier")
    cy.sees("No game counted here at that time.")
    page.go_back()
    expect(names).to_have_text(then)
    cy.follow("Hide the chart")
    expect(page).to_have_url(f"{cy.url}/#/{ADDRESS}?at={ended}")
    expect(slider).to_have_count(0)

    before = (datetime.fromisoformat(ended) - timedelta(minutes=1)).replace(second=1)
    cy.field("Go back to").fill(f"{before.astimezone(KOLKATA):%Y-%m-%dT%H:%M:%S}")
    cy.tap("Show")
    expect(page).to_have_url(f"{cy.url}/#/{ADDRESS}?at={before:%Y-%m-%dT%H:%M:%S}.000Z")
    cy.tap("A day later")
    expect(names).to_have_text(now)
    expect(page).to_have_url(f"{cy.url}/#/{ADDRESS}")

    cy.open(f"{ADDRESS}?utm_source=mail&at={ended}).")
    expect(names).to_have_text(then)
    cy.open("standings?at=2026-13").sees("The time in this link cannot be read.")


def test_todays_rows_never_stand_under_a_time_that_cannot_be_shown(phone, site, app_token):
    beats(site, app_token, *map(site.register, ["Stale Ann", "Stale Bob"]), league="stale")
    eventually(lambda: site.get("/v1/standings", league="stale")["standings"])
    cy = phone().open("standings/stale")
    names, problem = cy.page.locator(".called"), {"status": 503, "code": "projection_building"}
    expect(names).to_have_count(2)
    cy.page.route("**/v1/standings?*at=*", lambda route: route.fulfill(status=503, json=problem))
    cy.unfold("See it at an earlier time")
    with cy.failing_requests():
        cy.tap("A day earlier")
        cy.sees("still working out past standings")
    expect(names).to_have_count(0)
    cy.tap("Now")
    expect(names).to_have_count(2)
