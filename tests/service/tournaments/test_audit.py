"""An operator who leans on a tournament, and hashes its history anew, is caught."""

import copy

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from events.redis import keys
from events.schema.chain import link
from events.schema.digests import canonical
from projections.game import replay
from service.audit.findings import Findings
from service.tournaments.audit import Outside, audit
from service.tournaments.commands import Finish, Settle, Void
from service.tournaments.sighting import sighting
from tests.support.api import refusal
from tests.support.forging import failed_checks, places_in

OFFLINE = Outside(lambda game, version: None)


def hashed_anew(events):
    previous = ""
    for version, event in enumerate(events, 1):
        event["version"] = version
        body = {key: event[key] for key in ("tournament", "version", "type", "time", "data")}
        event["hash"] = previous = link(previous, canonical(body))
    return events


def verdict_on(cup, events):
    return audit(cup.id, events, OFFLINE, Findings())


@pytest.fixture
def ended(app, cup_of):
    cup = cup_of(5, start=False)
    cup.act("enter", next(iter(cup.tokens.values())), entropy="e" * 16), cup.act("start")
    cup.win(first := cup.open_matches()[0]), cup.void(first)
    app.clock.advance(900), cup.tick()
    cup.play_out()
    return cup


def test_offline_the_verdict_says_that_the_games_were_not_checked(ended):
    report = verdict_on(ended, ended.events())
    (games,) = [check for check in report["checks"] if check["name"] == "games"]
    assert (report["verdict"], games["complete"]) == ("verified", False)
    assert games["detail"] in report["summary"]
    assert to_builtins(report["places"]) == ended.view()["places"]


@pytest.mark.parametrize(
    ("type", "change", "check"),
    [
        ("tournament_started", lambda data: data["draw"].reverse(), "draw"),
        ("tournament_started", lambda data: data.update(seed="0" * 64), "draw"),
        ("player_entered", lambda data: data.update(entropy="f" * 16), "draw"),
        ("match_opened", lambda data: data["players"].reverse(), "rules"),
        ("match_opened", lambda data: data.update(deadline="2001-01-01T00:00:00.000Z"), "rules"),
        ("match_opened", lambda data: data.update(game="0-" + "a" * 20), "rules"),
        ("match_decided", lambda data: data.update(winner=None), "rules"),
        ("tournament_ended", lambda data: data["places"][-1].update(place=1), "rules"),
    ],
)
def test_a_changed_event_is_caught(seeded, ended, type, change, check):
    events = ended.events()
    change(next(event for event in events if event["type"] == type)["data"])
    assert failed_checks(verdict_on(ended, hashed_anew(events))) == {check}


def test_no_event_can_be_left_out_and_no_value_breaks_the_audit(ended):
    events = ended.events()
    for number in range(len(events) - 1):
        fewer = hashed_anew(copy.deepcopy(events[:number] + events[number + 1 :]))
        assert verdict_on(ended, fewer)["verdict"] == "failed", events[number]
    for container, key in list(places_in([event["data"] for event in events[:9]])):
        honest = container[key]
        for value in (None, -1, 10**30, "x", [], {}):
            container[key] = value
            is_same = value == honest or (isinstance(container, list) and isinstance(honest, dict))
            assert is_same or verdict_on(ended, events[:9])["verdict"] == "failed"
        container[key] = honest


@pytest.mark.parametrize("lie", ["winner", "old version"])
def test_a_result_that_its_game_does_not_give_is_caught(app, cup_of, lie):
    cup = cup_of(2)
    match = cup.match(1)
    for seat in (0, 1):
        cup.in_game(match, seat, "join")
    cup.in_game(match, 0, "deal"), cup.in_game(match, 0, "resign")
    app.clock.advance(900)
    history = app.services.games.read(match["game"])
    seen = sighting(replay.at_version(history, 2 if lie == "old version" else history.version))
    if lie == "winner":
        seen = replace(seen, winner=0)
    app.services.watcher.manager.repository(cup.id).send(Settle(1, match["game"], seen, True))
    assert failed_checks(cup.audit()) == {"games"}


def test_a_void_with_no_ruling_and_a_ruling_that_was_passed_over_are_caught(app, cup_of):
    repository = app.services.watcher.manager.repository
    invented, ignored = cup_of(2, dispute_seconds=9), cup_of(2, dispute_seconds=9)
    for cup in (invented, ignored):
        cup.win(cup.match(1))
    repository(invented.id).send(Void(invented.match(1)["game"]))
    ignored.rule(ignored.dispute(ignored.match(1)), "void"), app.clock.advance(9)
    repository(ignored.id).send(Finish(ignored.view()["version"]))
    assert [failed_checks(cup.audit()) for cup in (invented, ignored)] == [{"games"}] * 2
    assert "taken on trust" in verdict_on(invented, invented.events())["summary"]


def test_the_verdict_names_whom_the_organiser_withdrew(cup_of):
    cup = cup_of(3, start=False)
    before, after, _ = cup.tokens
    cup.act("withdraw", player=before), cup.act("start"), cup.act("withdraw", player=after)
    assert f"Its organiser withdrew {before}, {after}." in cup.audit()["summary"]


def test_a_kept_receipt_shows_a_rewritten_end_and_damage_is_named(app, ended):
    kept, key = app.get(ended.path), keys.TOURNAMENT(ended.id)
    assert app.post(f"{ended.path}/audit", kept["receipt"])["receipts"][0]["status"] == "matches"
    app.store.call("XDEL", key, kept["receipt"]["version"])
    assert failed_checks(app.post(f"{ended.path}/audit", kept)) == {"versions", "receipts"}
    app.store.call("XDEL", key, 3)
    assert "chain" in failed_checks(ended.audit())
    assert refusal(app.node().call("GET", ended.path)) == (409, "tournament_damaged")
    (finding,) = [each for each in app.services.doctor.examine() if each.check == "tournaments"]
    assert ended.id in finding.text
