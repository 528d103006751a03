"""Support's screens, away from the straight path."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.browser.disputing import open_dispute, rule
from tests.browser.visitor import DESKTOP
from tests.support.waiting import eventually


def test_only_a_staff_token_signs_in_and_it_is_in_no_address_and_gone_after_signing_out(
    visit, site, support
):
    agent, addresses = visit(), []
    agent.page.on("request", lambda request: addresses.append(request.url))
    agent.open("support")
    with agent.failing_requests():
        agent.sign_in("war_support_0000")
        agent.sees("does not know this token")
    agent.sign_in(site.register("Not Staff")["token"])
    agent.sees("neither a support token nor an admin token")
    agent.check_screen()
    agent.sign_in(f" {support} ")
    agent.follow("Ruled")
    agent.page.reload()
    expect(agent.heading("Ruled disputes")).to_be_visible()
    tab = agent.new_tab().open("support")
    tab.sign_in(support)
    expect(tab.heading("Open disputes")).to_be_visible()

    agent.button("Sign out").click()
    agent.page.go_back()
    for visitor in (agent, tab):
        expect(visitor.button("Sign in")).to_be_visible()
        assert support not in visitor.page.evaluate(
            "JSON.stringify([sessionStorage, localStorage])"
        )
    assert support not in " ".join([*addresses, agent.page.url, site.log.read_text()])


def test_a_token_revoked_while_ruling_rules_nothing_and_loses_no_text(visit, site, support):
    token = site.token("support")
    dispute = open_dispute(site.played(rules={"max_rounds": 2}), 0)
    agent = visit().open(f"support/dispute/{dispute['id']}")
    agent.sign_in(token)
    agent.sees("Your ruling")
    assert site.war("token", "revoke", token).returncode == 0
    with agent.failing_requests():
        agent.rule("The result stands", "A long reason", "Let it stand")
        agent.sees("no longer accepts your token")
    agent.sign_in(support)
    expect(agent.heading("Waiting for a ruling")).to_be_visible()
    expect(agent.field("The reason")).to_have_value("A long reason")


def test_a_dispute_opens_at_its_round_and_is_ruled_by_keyboard_after_a_colleague(
    visit, site, support
):
    game = site.played(rules={"max_rounds": 5})
    dispute = open_dispute(game, 1, round=3)
    flips = [e["version"] for e in game.get("/rounds/3")["events"] if e["type"] == "card_flipped"]
    agent = visit().open(f"support/dispute/{dispute['id']}")
    keyboard = agent.page.keyboard
    agent.sign_in(support)
    agent.sees_version(flips[-1])
    expect(agent.page.locator(".account li")).to_have_text(game.get("/rounds/3")["account"])
    agent.check_screen()

    def give(answer):
        agent.tab_to(agent.button("Give the ruling"))
        keyboard.press("Enter")
        agent.tab_to(agent.button(answer))
        keyboard.press("Enter")

    agent.tab_to(agent.field("The result stands"))
    for key in ("ArrowRight", "Tab", "a", "c", "ArrowLeft", "b"):
        keyboard.press(key)
    agent.sees_version(flips[-1])
    give("Go back")
    rule(site, dispute, support, "stands", "A colleague's view")
    give("Void the game")
    agent.sees("Somebody else has just ruled")
    agent.sees("A colleague's view")
    give("Void the game")
    agent.sees("Replaced")
    expect(agent.heading("Ruled")).to_be_focused()
    rulings = site.get(f"/v1/disputes/{dispute['id']}", support)["dispute"]["rulings"]
    assert [(r["outcome"], r["reason"]) for r in rulings] == [
        ("stands", "A colleague's view"),
        ("void", "abc"),
    ]


def test_a_game_is_found_by_a_name_and_a_local_day_and_disputed_for_a_player(
    visit, site, support, tmp_path
):
    game = site.create("Renée Quillfeather", "Bob")
    game.deal()
    (found,) = eventually(lambda: site.get("/v1/games", support, search="quill")["games"])
    created = datetime.fromisoformat(found["created_at"])
    # A zone in which it is another day than in UTC.
    zone = "Pacific/Kiritimati" if created.hour >= 11 else "Pacific/Pago_Pago"
    day = created.astimezone(ZoneInfo(zone)).date()
    agent = visit(viewport=DESKTOP, timezone_id=zone).open("support/games")
    agent.sign_in(support)

    def find(date):
        agent.field("any word of a name").fill("quill")
        agent.field("The day").fill(str(date))
        agent.button("Find").click()

    for wrong in (day - timedelta(1), day + timedelta(1)):
        with agent.page.expect_response("**/v1/games?search=*"):
            find(wrong)
        agent.sees("No game matches.")
    find(day)
    link = agent.page.get_by_role("link", name="Renée Quillfeather and Bob")
    link.click()
    agent.sees("Nobody has disputed this game.")
    agent.page.go_back()
    expect(agent.field("The day")).to_have_value(str(day))
    agent.check_screen()
    link.click()

    agent.field("The player").select_option(label="Bob")
    agent.field("What they say").fill("He wrote to us")
    agent.check_screen()
    file = tmp_path / "receipts.json"
    for content, outcome in (("{", "it is cut short"), (json.dumps(game.receipts), "2 receipts")):
        file.write_text(content)
        agent.field("file of receipts").set_input_files(file)
        agent.button("Open the dispute").click()
        agent.sees(outcome)
    agent.sees("From Bob")
    expect(agent.field("The game is void")).to_be_disabled()


def test_a_search_reads_on_past_empty_pages(visit, site, support):
    def empty_at_first(route):
        if "cursor=" in route.request.url:
            return route.continue_(url=route.request.url.split("&cursor=")[0])
        return route.fulfill(json={"games": [], "next": "further"})

    site.create("Zebedee", "Bob")
    eventually(lambda: site.get("/v1/games", support, search="zeb")["games"])
    agent = visit()
    agent.page.route("**/v1/games?search=*", empty_at_first)
    agent.open("support/games?name=zeb").sign_in(support)
    agent.sees("Zebedee and Bob")


def test_more_disputes_than_fit_a_page_are_all_reached_oldest_first(visit, site, support):
    games = [site.create(*"ABCDEFG") for _ in range(3)]
    claims = [f"Paged claim {number}" for number in range(21)]
    for number, claim in enumerate(claims):
        rule(site, open_dispute(games[number // 7], number % 7, claim), support, "stands")
    eventually(lambda: claims[-1] in str(site.get("/v1/disputes", support, status="ruled")))
    agent = visit().open("support/ruled")
    agent.sign_in(support)
    agent.button("Show more").click()
    expect(agent.page.get_by_text("Paged claim")).to_have_text(claims)
    expect(agent.page.locator(".games a").nth(20)).to_be_focused()
    expect(agent.button("Show more")).to_be_hidden()
    agent.check_screen()
