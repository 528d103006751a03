"""`war play` in a tournament, against a real service."""

import json
import secrets
import subprocess

import pytest

from tests.support.api import Game
from tests.support.cup import Cup
from tests.support.process import WAR, environment
from tests.support.terminal import Terminal, invoke
from tests.support.waiting import eventually

PRICE = "plain entropy in place"
NEVER_DRAWN = {"max_rounds": 1, "war_cards": 0}


@pytest.fixture(scope="module")
def admin(service):
    return service.token("admin")


@pytest.fixture
def real_cup(service, admin):
    def real_cup(count):
        players = [{"name": f"[b]{n}", "external_id": secrets.token_hex()} for n in range(count)]
        players = [service.post("/v1/players", player, admin) for player in players]
        return Cup(service, admin, players, lambda: None, rules=NEVER_DRAWN)

    return real_cup


@pytest.fixture
def here(service, tmp_path, monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    return "--url", service.url, "--folder", tmp_path


def joins(service, game):
    events = service.get(f"/v1/games/{game}/events")["events"]
    return [event["data"] for event in events if event["type"] == "player_joined"]


def test_one_checks_in_and_leaves_and_the_other_is_led_to_the_match(service, real_cup, here, start):
    cup = real_cup(2)
    first, second = (("--token", token, *here) for token in cup.tokens.values())
    link = f"{service.url}/#/tournament/{cup.id}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    early = start(WAR, "play", link, "--check-in", "--json", *first, env=environment(), **pipes)
    assert "Waiting for the start" in early.stderr.readline()
    match = cup.act("start")["tournament"]["matches"][0]
    told, noted = early.communicate(timeout=60)
    (joined,) = joins(service, match["game"])
    assert (joined["commitment"], len(joined["entropy"]), PRICE in noted) == (None, 32, True)
    facts = {"game": match["game"], "seat": joined["seat"], "tournament": cup.id, "match": 1}
    assert json.loads(told) == facts | {"deadline": match["deadline"]}

    staying = start(WAR, "play", cup.id, "--auto", *second, env=environment(), **pipes)
    eventually(lambda: cup.game(match)["status"] == "playing", 60)
    back = invoke("play", cup.id, "--auto", "--json", *first)
    outcome = json.loads(back.stdout)
    assert outcome | facts | {"verdict": "verified"} == outcome
    told, noted = staying.communicate(timeout=60)
    assert (staying.returncode, "operator" in noted) == (0, False)
    assert f"war play {cup.id} --url" in told
    assert f"at {match['deadline']} this match is played out" in back.stderr
    report = json.loads(invoke("verify", outcome["record"], "--json").stdout)
    levels = [seat["level"] for seat in report["protection"]]
    assert (levels[outcome["seat"]], levels[1 - outcome["seat"]]) == ("partial", "full")
    eventually(lambda: cup.view()["status"] == "ended")
    assert "is over" in invoke("play", cup.id, "--auto", *first).stderr


def test_a_terminal_asks_whoever_comes_first(service, real_cup, here, start):
    cup = real_cup(4)
    left, stayed, _ = cup.act("start")["tournament"]["matches"]
    terminals = [
        Terminal(start, "play", match["game"], "--token", cup.tokens[match["players"][0]], *here)
        for match in (left, stayed)
    ]
    for terminal, answer in zip(terminals, "yn", strict=True):
        terminal.shows("Match ", "[b]", "operator", "Check in and leave? [y/N]")
        terminal.press(f"{answer}\n")
    assert terminals[0].exit_code() == 0
    screen = terminals[1].shows("Match 2 of Cup", "Stay to reveal", "leave for now")
    assert "Friends" not in screen
    terminals[1].press("q")
    assert terminals[1].exit_code() == 0
    assert [joins(service, m["game"])[0]["commitment"] is None for m in (left, stayed)] == [1, 0]

    for match, words in ((left, "You are checked in"), (stayed, "has a commitment")):
        token = cup.tokens[match["players"][0]]
        assert words in invoke("play", cup.id, "--check-in", "--token", token, *here).output


def test_nobody_waits_for_a_reveal_once_the_match_is_decided(real_cup, here, start):
    cup = real_cup(2)
    match = cup.act("start")["tournament"]["matches"][0]
    staying, leaving = map(cup.tokens.get, match["players"])
    cup.come(match, seats=[1], commitment="0" * 64)
    terminal = Terminal(start, "play", cup.id, "--token", staying, *here)
    eventually(lambda: cup.game(match)["waiting"] == [1], 60)
    cup.act("withdraw", leaving)
    terminal.shows("do not decide it", f"war play {cup.id}")
    assert terminal.exit_code() == 1


def test_tags_alone_make_no_match(service, admin, real_cup, here):
    cup = real_cup(2)
    cup.act("start")
    for id in (cup.id, "a" * 20, "spring"):
        order = {"seats": [None, {"bot": True}], "tags": {"tournament": id, "match": "1"}}
        game = Game(service, service.post("/v1/games", {**order, "rules": NEVER_DRAWN}, admin))
        refused = invoke("play", game.id, "--check-in", *here)
        assert (refused.exit_code, joins(service, game.id)[0]["kind"]) == (2, "bot")
    played = invoke("play", game.id, "--auto", *here)
    assert (played.exit_code, "tournament" in played.output) == (0, False)


def test_whoever_has_no_match_is_told_why(app, war, cup_of):
    def told(token, *flags, code=1):
        return war("play", cup.id, "--token", token, "--folder", ".", *flags, code=code).stderr

    cup, stranger = cup_of(4, start=False), app.register("Stranger")["token"]
    assert "war tournament enter" in told(stranger, "--auto")
    assert "player's --token" in told(cup.staff, "--auto", code=2)
    cup.act("start"), cup.win(match := cup.match(1))
    winner, loser = map(cup.tokens.get, match["players"])
    assert "no match left" in told(loser, "--auto")
    assert "war tournament withdraw" in told(winner, "--resign")


def test_after_a_void_the_match_that_could_be_forfeited_comes_first(app, war, cup_of):
    cup = cup_of(4, kind="round_robin")
    cup.win(first := cup.match(1)), cup.win(cup.match(2))
    check_in = ("play", cup.id, "--check-in", "--json", "--folder", ".")
    check_in += ("--token", cup.tokens[first["players"][0]])
    assert json.loads(war(*check_in).stdout)["match"] in (3, 4)
    app.clock.advance(1), cup.void(first)
    assert json.loads(war(*check_in).stdout)["game"] == cup.match(1)["game"] != first["game"]
