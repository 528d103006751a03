"""Tournaments in the page. Where the people do not matter, the API stands in for them."""

import json
import re
from secrets import token_hex

import pytest
from playwright.sync_api import expect

from tests.browser.apps import app_game, app_user
from tests.browser.visitor import INSECURE_HOST, MARKUP
from tests.support.cup import Cup
from tests.support.process import war
from tests.support.waiting import eventually


@pytest.fixture
def cup_of(site, app_token):
    """Makes an app's tournament, and returns it with its players. The real manager runs it."""

    def make(*names, **fields):
        players = [app_user(site, app_token, name) for name in names]
        return Cup(site, app_token, players, lambda: None, **fields), players

    return make


def win(cup, number, seat=0):
    """Both come, and the other resigns after the deal. Returns the match as it was when open."""
    match = eventually(lambda: (each := cup.match(number))["status"] == "open" and each)
    cup.come(match)
    eventually(lambda: cup.game(match)["status"] == "playing")
    cup.in_game(match, 1 - seat, "resign")
    eventually(lambda: cup.match(number)["status"] == "decided")
    return match


def enter(visitor, name):
    visitor.field("Your name").fill(name)
    visitor.tap("Enter")
    visitor.sees("You are in")


def link(visitor, name):
    return visitor.page.get_by_role("link", name=name, exact=True)


def test_five_people_go_from_the_link_to_a_winner(phone, site):
    people = {name: phone(host=INSECURE_HOST) for name in ("Una", "Vic", "Wen", "Xia", "Yul")}
    una = people["Una"].open()
    una.follow("New tournament")
    una.field("Name of the tournament").fill("Friday cup")
    una.field("Your name").fill("Una")
    una.unfold("Choose the rules")
    una.field("Most rounds").fill("1")
    una.tap("Create tournament")
    una.sees("You can start once 2 players have entered.")
    expect(una.page.get_by_role("img", name="The invite link, as a code")).to_be_visible()
    address = una.link_in("Invite link")
    for name, friend in [*people.items()][1:]:
        friend.page.goto(address)
        enter(friend, name)
    expect(people["Vic"].page.get_by_text("You are the organiser")).to_have_count(0)
    una.tap("Start with 5 players", "Yes, start")

    path = f"/v1/tournaments/{address.rpartition('/')[2]}"
    cup = eventually(lambda: (view := site.get(path)["tournament"])["matches"] and view)
    by_id = {player["id"]: people[player["name"]] for player in cup["players"]}
    while (cup := site.get(path)["tournament"])["status"] != "ended":
        if match := next((each for each in cup["matches"] if each["status"] == "open"), None):
            play(match, *(by_id[player] for player in match["players"]))
            eventually(lambda old=match: old not in site.get(path)["tournament"]["matches"])

    winner, second, third = (by_id[place["player"]] for place in cup["places"][:3])
    winner.sees("You win the tournament")
    second.sees("You came 2nd")
    third.sees("You share 3rd place")
    expect(third.page.locator(".rank")).to_have_text(["1", "2", "3", "3", "5"])
    expect(link(third, "Replay")).to_have_count(4)
    third.check_screen()
    third.page.locator('[data-match="7"]').get_by_role("link", name="Audit").click()
    third.sees("Friday cup · Final")
    expect(third.heading("Verified")).to_be_visible()
    levels = site.get(f"/v1/games/{third.game}/audit")["protection"]
    assert [seat["level"] for seat in levels] == ["partial", "full"]

    winner.follow("Was it fair?")
    expect(winner.heading("Verified")).to_be_visible()
    winner.sees("The receipts that this browser kept match")
    events = json.loads(winner.download("Download the record").path().read_text())["events"]
    shares = {each["data"]["entropy"] for each in events if each["type"] == "player_entered"}
    assert len(shares - {None}) == 5
    second.open().sees("Ended · Knockout · 5 players")


def play(match, first, second):
    """The first checks in. In round 1 they leave until the second has come and flipped."""
    table = f'a[href="#/game/{match["game"]}"]:text("Go to your match")'
    first.page.locator(table).tap()
    first.sees("It costs some protection")
    first.tap("Check in and leave")
    first.sees("You can close this page.")
    if match["round"] == 1:
        first.page.goto("about:blank")
    second.page.locator(table).tap()
    second.tap("Play now")
    second.sees("the service plays out what is left")
    second.flip()
    first.open(f"game/{match['game']}").tap("Flip")
    # A tie takes more flips. With no tie, the switch may be gone already.
    for player in (first, second):
        player.page.evaluate("document.querySelector('[role=switch]')?.click()")
    for player in (first, second):
        expect(link(player, "Back to the tournament")).to_be_visible()
        expect(player.button("Rematch")).to_have_count(0)
        player.follow("Back to the tournament")


def test_a_player_is_called_and_is_not_led_into_a_forfeit(phone, site, app_token, cup_of, tmp_path):
    cup, _ = cup_of()
    ann = phone().open(f"tournament/{cup.id.upper()}?utm_source=mail")
    enter(ann, f"Ann {token_hex(2)}")
    rival = site.register(f"Rival {token_hex(2)}")
    cup.act("enter", rival["token"])
    ann.follow("Standings")
    cup.act("start")
    ann.sees(f"Cup: your match against {rival['name']} is open.")
    expect(ann.page).to_have_title(re.compile("^Your match is open"))
    ann.follow("Go to your match")
    ann.sees("Check in and leave")
    ann.check_screen()
    ann.tap("Wait here, fully protected")
    ann.sees("you forfeit. A phone stops a page")
    ann.tap("I will stay")
    expect(ann.heading("Stay on this site")).to_be_visible()
    game = ann.game
    is_asked = "!dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert ann.page.evaluate(is_asked)

    ann.follow("Back to the tournament")
    ann.sees("Keep this site open until the deal")
    expect(ann.open().own_game(game)).to_be_visible()
    expect(ann.button("Forget")).to_have_count(0)
    ann.open(f"game/{game}").tap("Forfeit this match", "Yes, forfeit")
    ann.sees(f"forfeited, so {rival['name']} wins without a game.")
    expect(ann.button("New table")).to_have_count(0)
    assert not ann.page.evaluate(is_asked)
    ann.open(f"tournament/{cup.id}/audit").sees("Final, match 1: Ann")

    # The command that the audit shows works on the files that it offers.
    for label in ("Download the record", "Download my receipts"):
        file = ann.download(label)
        file.save_as(tmp_path / file.suggested_filename)
    verified = war(*ann.page.locator(".command").inner_text().split()[1:], cwd=tmp_path)
    assert verified.returncode == 0, verified

    # Tags alone make no match.
    tags = {"tournament": cup.id, "match": "1"}
    pretender = app_game(site, app_token, rival, app_user(site, app_token, "Max"), tags=tags)
    ann.open(f"game/{pretender.id}").sees("Every open seat is reserved")
    expect(link(ann, "Cup")).to_have_count(0)


def test_voids_show_in_the_bracket_in_their_games_and_in_the_audit(phone, support, cup_of):
    cup, players = cup_of("Ada", "Bo", "Cy", MARKUP, name=MARKUP, dispute_seconds=3600)
    cup.staff = support
    viewer = phone().arrive_as(players[0], cup)
    viewer.tap("Add my share to the draw")
    expect(viewer.button("Add my share to the draw")).to_have_count(0)
    cup.act("start")
    first, _, final = (win(cup, number) for number in (1, 2, 3))
    viewer.sees("Every match is decided")
    cup.void(first)
    expect(link(viewer, "Annulled game")).to_be_visible()
    expect(viewer.page.locator('[data-match="3"]')).to_contain_text("Winner of #1")
    win(cup, 1, seat=1)
    eventually(lambda: cup.match(3)["status"] == "open")
    folded = "async (id) => (await import('/web/tournament/tournament.js')).opened.get(id).view"
    eventually(lambda: viewer.page.evaluate(folded, cup.id) == cup.view())
    expect(viewer.page.locator("main img")).to_have_count(0)

    viewer.follow("Annulled game")
    viewer.sees("This game was annulled, since an earlier match was ruled void.")
    assert viewer.game == final["game"]
    viewer.open(f"game/{first['game']}").sees("was ruled void, so the match was reopened")
    viewer.open(f"game/{cup.match(3)['game']}").sees("Whoever has not come by")
    cup.act("cancel")
    viewer.sees("The tournament was cancelled, so this game decides no match.")
    expect(viewer.heading("The game was called off")).to_be_visible()
    viewer.open(f"tournament/{cup.id}/audit")
    expect(viewer.page.locator(".interventions li")).to_have_count(2)

    # A receipt for another history outweighs the service's verdict.
    [receipt, *_] = viewer.call("tournament/kept.js", "keptReceipts", cup.id)
    viewer.call("tournament/kept.js", "keep", cup.id, {"receipts": [receipt | {"hash": "0" * 64}]})
    viewer.follow("Tournament")
    viewer.follow("See the audit")
    expect(viewer.heading("Failed")).to_be_visible()


def test_the_organiser_goes_on_with_another_device(phone, site):
    desk, pocket = phone().open("tournament/new"), phone()
    desk.field("Name of the tournament").fill("Listed league")
    desk.field("Your name").fill(f"Org {token_hex(2)}")
    desk.field("Kind").select_option("round_robin")
    desk.field("Time for disputes").select_option("3600")
    desk.field("List it").check()
    desk.field("I play too").uncheck()
    with desk.failing_requests():
        problem = {"status": 409, "code": "upgrade_unfinished", "detail": "For operators."}
        desk.page.route("**/v1/tournaments", lambda r: r.fulfill(status=409, json=problem), times=1)
        desk.tap("Create tournament")
        desk.sees("This service is being upgraded")
        # A reload after a lost reply makes no second tournament, and still gets the token.
        desk.page.route("**/v1/tournaments", lambda route: (route.fetch(), route.abort()))
        desk.tap("Create tournament")
        desk.sees("The connection is lost")
        desk.page.unroute_all(behavior="ignoreErrors")
        desk.page.reload()
    desk.unfold("Organise on another device")
    handed = desk.link_in("Organiser's link")
    organiser = desk.call("game/identity.js", "ownPlayer")
    [own] = site.get("/v1/tournaments", organiser["token"], player=organiser["id"])["tournaments"]
    players = [site.register(f"{name} {token_hex(2)}") for name in ("Kim", "Lee", "Mo")]
    for player in players:
        site.post(f"/v1/tournaments/{own['id']}/actions", {"type": "enter"}, player["token"])

    pocket.open().sees("Listed league")
    pocket.arrive_as(organiser).sees("Yours")
    pocket.page.get_by_role("link", name="Listed league").click()
    pocket.sees("The controls are in the browser in which you created")
    expect(pocket.button("Cancel tournament")).to_have_count(0)
    with pocket.failing_requests():
        pocket.page.goto(handed[:-40] + "0" * 40)
        pocket.sees("This is not the organiser's link.")
    pocket.page.goto(handed)
    pocket.tap("Start with 3 players", "Yes, start")
    assert handed[-40:] not in pocket.page.url
    pocket.unfold("Withdraw a player")
    pocket.check_screen()
    for player in players[:2]:
        pocket.page.locator("details select").select_option(player["id"])
        pocket.tap("Withdraw", "Yes, withdraw")
        expect(pocket.page.locator(f'details [value="{player["id"]}"]')).to_have_count(0)
    desk.tap("End it now", "Yes, end it")
    expect(pocket.heading(f"{players[2]['name']} wins")).to_be_visible()
    expect(pocket.page.locator(".cross tr:first-child .total")).to_have_text(["2", "0", "0"])
    pocket.field("Show those of").select_option(players[2]["id"])
    expect(pocket.page.locator('.match [data-result="won"]')).to_have_count(2)
    expect(pocket.button("Cancel tournament")).to_be_hidden()


@pytest.mark.parametrize("kind", ["knockout", "round_robin"])
def test_32_players_fit_a_phone(phone, cup_of, kind):
    cup, players = cup_of("W" * 40, *(f"Player {n}" for n in range(31)), kind=kind)
    cup.act("start")
    win(cup, 1)
    viewer = phone().arrive_as(players[0], cup)
    viewer.sees("32 players")
    entries = {"knockout": (".match", 31), "round_robin": (".cross td:not(.total)", 32 * 32)}
    expect(viewer.page.locator(entries[kind][0])).to_have_count(entries[kind][1])
    widths = viewer.page.evaluate("[document.documentElement.scrollWidth, innerWidth]")
    assert widths == [360, 360]
    scroller = viewer.page.locator(".scroller")
    scrolled = scroller.evaluate("(box) => { box.scrollLeft = 300; return box.scrollLeft; }")
    assert scrolled == (0 if kind == "knockout" else 300)
    win(cup, 2)
    expect(scroller.locator('[data-result="won"]')).to_have_count(2)
    assert scroller.evaluate("(box) => box.scrollLeft") == scrolled
    cup.act("cancel")
