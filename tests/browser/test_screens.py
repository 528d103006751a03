import pytest
from playwright.sync_api import expect

from tests.browser.visitor import DESKTOP, MARKUP
from tests.support.waiting import eventually

RECORD_MOTION = """
    window.moved = [];
    const animate = Element.prototype.animate;
    Element.prototype.animate = function (...values) {
        moved.push(this.className);
        return animate.apply(this, values);
    };
"""


def at_war(site, **fields):
    game = site.create(hands=["8S 2C 3C 4C AS 5C", "8H 2D 3D 4D KH 6D"], **fields)
    game.deal()
    game.flip(0)
    game.flip(1)
    return game


def test_a_name_full_of_html_stays_text_and_a_right_to_left_name_is_isolated(visit, site):
    players = [site.register(name) for name in (MARKUP, "مريم (1)")]
    game = site.match(*players, rules={"max_rounds": 2})
    site.create(MARKUP, None, listed=True)
    eventually(lambda: site.get(f"/v1/players/{players[0]['id']}")["games"])
    viewer = visit()
    screens = {
        "": "Open tables",
        f"game/{game.id}": "So far",
        f"audit/{game.id}": "Verified",
        "standings": "Wars won",
        f"replay/{game.id}/5": f"{MARKUP} flips the",
    }
    for route, landmark in screens.items():
        viewer.open(route).sees(landmark)
        viewer.sees(MARKUP)
        expect(viewer.page.locator("main img")).to_have_count(0)
    expect(viewer.page.locator(".account")).to_contain_text(MARKUP)
    expect(viewer.page.locator(".account bdi").first).to_have_text("مريم (1)")
    expect(viewer.page.locator("main img")).to_have_count(0)


def test_a_game_is_started_played_and_resigned_by_keyboard(visit, site):
    ann = visit(viewport=DESKTOP).open()
    keyboard, tab_to = ann.page.keyboard, ann.tab_to

    tab_to(ann.field("Your name"))
    keyboard.type("Ann")
    tab_to(ann.button("Play a bot"))
    keyboard.press("Enter")
    for key in ("Space", "Enter"):
        expect(ann.button("Flip")).to_be_enabled()
        tab_to(ann.button("Flip"))
        with ann.page.expect_response("**/actions"):
            keyboard.press(key)
        expect(ann.button("Flip")).to_be_focused()
    expect(ann.page.get_by_role("log")).to_contain_text("Ann flips the")

    tab_to(ann.button("Resign"))
    keyboard.press("Enter")
    tab_to(ann.button("Yes, resign"))
    ann.check_screen()
    keyboard.press("Enter")
    expect(ann.heading("Bot wins the game")).to_be_focused()
    events = site.get(f"/v1/games/{ann.game}/events")["events"]
    assert [event["data"].get("by") for event in events].count("player") == 2


@pytest.mark.parametrize(("motion", "moves"), [("no-preference", True), ("reduce", False)])
def test_a_war_stacks_up_and_cards_move_unless_motion_is_reduced(visit, site, motion, moves):
    game, ann = at_war(site), visit(reduced_motion=motion)
    game.flip(1)
    ann.page.add_init_script(RECORD_MOTION)
    ann.sit(game, 0).sees("War!")
    expect(ann.page.locator(".laid .card")).to_have_count(9)
    expect(ann.page.get_by_role("img", name="king of hearts")).to_be_visible()
    ann.flip()
    expect(ann.page.get_by_role("img", name="10 in the discard pile")).to_be_visible()
    expect(ann.page.locator(".laid .card")).to_have_count(0)
    # One card is flipped, and then ten go to the winner.
    assert len(ann.page.evaluate("moved")) == (11 if moves else 0)


def test_the_replay_moves_by_keys_and_has_a_link_to_each_moment(visit, site):
    game, viewer = at_war(site, rules={"max_rounds": 1}), visit(viewport=DESKTOP).open()
    game.play()
    viewer.field("Its id or link").fill(f" {viewer.url}/#/game/{game.id} ")
    viewer.button("Replay").click()
    viewer.sees_version(4)
    for key, version in (("ArrowRight", 5), ("ArrowRight", 6), ("ArrowLeft", 5)):
        viewer.page.keyboard.press(key)
        viewer.sees_version(version)
    viewer.button("Next war").click()
    viewer.sees_version(7)
    expect(viewer.page.get_by_role("img", name="with 1 war marked")).to_be_visible()

    link = f"{viewer.url}/#/replay/{game.id}/7"
    expect(viewer.field("Link to this moment")).to_have_value(link)
    expect(viewer.page).to_have_url(link)
    viewer.page.reload()
    viewer.sees_version(7)
    viewer.page.get_by_role("slider").press("ArrowRight")
    viewer.sees_version(8)
    viewer.button("Play").click()
    viewer.sees_version(game.view()["version"])


def test_a_game_played_out_reaches_the_standings_and_the_statistics(visit, site):
    zoe = visit()
    zoe.start("Zoë", friends=0, bots=1, counted=True)
    zoe.button("Play to the end").click()
    zoe.button("Play it out").click()
    expect(zoe.button("Rematch")).to_be_visible()
    player = eventually(
        lambda: [p for p in site.get("/v1/standings", name="Zoë")["standings"] if p["games"]]
    )[0]

    zoe.follow("Standings")
    cells = zoe.page.get_by_role("row", name="Zoë").get_by_role("cell")
    expect(cells).to_have_text([str(player[n]) for n in ("wins", "losses", "draws", "wars_won")])
    zoe.check_screen()
    zoe.field("Find a player").fill("Nobody at all")
    zoe.button("Find").click()
    zoe.sees("No registered player has that name.")

    zoe.follow("Statistics")
    games = site.get("/v1/stats")["games_ended"]
    expect(zoe.page.get_by_role("definition").first).to_have_text(str(games))
    lengths = zoe.page.locator(".bars").first.locator(".figure")
    assert sum(map(int, lengths.all_inner_texts())) == games
    zoe.check_screen()
