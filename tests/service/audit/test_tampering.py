import copy
import json
import random
from hashlib import sha256

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from events.redis import keys
from events.schema.cards import DECK
from projections.game.replay import Snapshot, to_bytes
from service.games.rules.shuffle import player_commitment
from tests.support.api import refusal
from tests.support.forging import eventful_game, failed_checks, places_in, signed_anew, verify
from tests.support.table import any_hands, any_rules

pytestmark = pytest.mark.usefixtures("seeded")

GONE = object()


@pytest.fixture(params=[1, 2], ids=["format 1", "format 2"])
def game(app, seeded, request):
    return eventful_game(app, request.param)


@pytest.fixture
def record(game):
    return game.get("/record")


def first(record, type):
    return next(event for event in record["events"] if event["type"] == type)


def another(value):
    """Values to put in its place: plausible ones first, and then ones of the wrong kind."""
    if isinstance(value, bool):
        near = st.sampled_from([not value, int(value)])
    elif isinstance(value, int):
        near = st.sampled_from([value + 1, value - 1, value + 0.5, True, 10**30])
    elif value in DECK:
        near = st.sampled_from(DECK)
    elif isinstance(value, str):
        near = st.sampled_from(
            [value[:-1] + "0", value[:-2] + "9Z", value.upper(), "host", "clock"]
        )
    else:
        near = st.just([*value[1:], *value[:1]] if isinstance(value, list) else 0)
    return near | st.sampled_from([GONE, None, "", "\ud800", [], {}, [[]], -1])


def change_one_thing(data, events):
    at = data.draw(st.integers(0, len(events) - 1))
    how = data.draw(
        st.sampled_from(["field"] * 8 + ["drop", "double", "swap", "cut", "add", "seed"])
    )
    if how == "field":
        of_type = data.draw(st.sampled_from(sorted({event["type"] for event in events})))
        event = data.draw(st.sampled_from([e for e in events if e["type"] == of_type]))
        container, key = data.draw(st.sampled_from(list(places_in(event))))
        container[key] = data.draw(another(container[key]))
        # A name that is gone whole has been erased, which is allowed.
        if container[key] is GONE:
            container[key] = None
            if key != "personal":
                del container[key]
    elif how == "drop":
        del events[at]
    elif how == "double":
        events.insert(at, copy.deepcopy(events[at]))
    elif how == "swap":
        events[at - 1], events[at] = events[at], events[at - 1]
    elif how == "cut":
        del events[max(at, 1) :]
    elif how == "add":
        events[at][data.draw(st.sampled_from(["note", "hidden", "personal"]))] = {"cards": []}
    else:
        events[0]["hidden"]["seed"] = events[-1]["data"]["seed"] = "0" * 64


def differs(one, other):
    return json.dumps(one["events"], sort_keys=True) != json.dumps(other["events"], sort_keys=True)


@settings(max_examples=500)
@given(data=st.data())
@pytest.mark.slow
def test_any_one_change_fails_or_conflicts_with_an_earlier_receipt(game, record, data):
    changed = copy.deepcopy(record)
    change_one_thing(data, changed["events"])
    assert (verify(changed)["verdict"] == "failed") == differs(changed, record)
    forged = signed_anew(changed)
    assert (verify(forged, game.receipts[-1:])["verdict"] == "failed") == differs(forged, record)


@settings(max_examples=80)
@given(seats=st.integers(2, 8), rules=any_rules, seed=st.integers(), data=st.data())
@pytest.mark.slow
def test_no_honest_game_fails_at_any_point(app, seats, rules, seed, data):
    chance = random.Random(seed)
    order = [chance.choice([{"bot": True}, "Guest", None]) for _ in range(seats)]
    game = app.create(*order, rules=rules, hands=data.draw(any_hands(seats)), turn_seconds=5)
    for _ in range(order.count(None)):
        fairness = chance.choice(
            [{}, {"entropy": "e" * 16}, {"commitment": player_commitment(game.id, "c" * 16)}]
        )
        game.act("join", name="Joiner", **fairness)
    for seat in game.view()["waiting"]:
        game.act("reveal", game.seats[seat], entropy="c" * 16)
    game.deal()
    for _ in range(12):
        app.clock.advance(chance.choice([0, 0, 1, 6]))
        app.jobs.run_clock()
        action = chance.choice(["flip"] * 6 + ["play", "play", "resign"])
        game.send(action, game.host, rounds=3) if action == "play" else game.send(
            action, chance.choice(game.seats)
        )
    running = game.view()["status"] == "playing"
    assert game.audit()["verdict"] == ("consistent" if running else "verified")
    app.clock.advance(8 * 24 * 3600)
    app.jobs.run_clock()
    record = game.get("/record")
    assert verify(record, game.receipts)["verdict"] == "verified"
    for number in {event["data"].get("round", 0) for event in record["events"][-40:]}:
        assert game.get(f"/rounds/{number}")["account"]


@pytest.mark.parametrize(
    ("type", "part", "field", "value", "checks"),
    [
        ("player_joined", "personal", "name", "Mallory", {"names"}),
        ("entropy_revealed", "data", "entropy", "z" * 16, {"entropy"}),
        ("game_created", "hidden", "seed", "0" * 64, {"hidden"}),
        ("cards_dealt", "hidden", "aside", [], {"hidden", "shuffles"}),
        ("pile_reshuffled", "hidden", "cards", [], {"hidden", "shuffles"}),
        ("cards_placed", "hidden", "cards", [], {"hidden"}),
        ("pile_collected", "data", "count", 52, {"rules"}),
        ("card_flipped", "data", "by", "player", {"rules"}),
        ("game_ended", "data", "seed", "0" * 64, {"seed", "rules"}),
    ],
)
def test_a_forgery_that_is_signed_anew_is_named_with_no_receipt(
    record, type, part, field, value, checks
):
    event = first(record, type)
    event[part][field] = value
    report = verify(signed_anew(record))
    assert (failed_checks(report), report["first_bad_version"]) == (checks, event["version"])
    assert "expected" in report["summary"]
    assert msgspec.json.encode(value).decode() in report["summary"]


def test_the_clock_may_not_flip_before_the_time_has_run_out(app):
    record = app.played(turn_seconds=30, rules={"max_rounds": 1}).get("/record")
    first(record, "card_flipped")["data"]["by"] = "clock"
    assert "until the time had run out" in verify(signed_anew(record))["summary"]


def test_a_running_game_may_not_flip_a_card_that_lies_on_the_table(app):
    game = app.create("A", "B", "C")
    game.deal(), game.flip(0), game.flip(1)
    record = game.get("/record")
    record["events"][-1]["data"]["card"] = record["events"][-2]["data"]["card"]
    assert verify(signed_anew(record))["first_bad_version"] == len(record["events"])


@pytest.mark.parametrize("edit", ["time", "hash", "data", "hidden", "rubbish", "deleted"])
def test_an_edit_in_redis_fails_the_audit_at_its_version(app, redis_server, game, record, edit):
    version = first(record, "cards_placed")["version"]
    client, key = redis_server.client, keys.of_game(game.id).stream
    entries = client.xrange(key)
    field = b"%d" % record["format"]
    time, hash, data, hidden, _ = msgspec.msgpack.decode(entries[version - 1][1][field])
    edited = {
        "time": [time + 1, hash, data, hidden],
        "hash": [time, bytes(32), data, hidden],
        "data": [time, hash, [*data[:-1], 5], hidden],
        "hidden": [time, hash, data, {"cards": ["AS"] * 3}],
    }.get(edit, ["rubbish"])
    entries[version - 1][1][field] = msgspec.msgpack.encode([*edited, None])
    client.delete(key)
    for id, fields in entries:
        client.xadd(key, fields, id)
    if edit == "deleted":
        client.xdel(key, f"{version}-0")
    report = game.get("/audit")
    assert (report["verdict"], report["first_bad_version"]) == ("failed", version)


def test_a_whole_action_deleted_from_the_end_in_redis_fails_the_audit(app):
    game = app.create()
    game.deal(), game.flip(0)
    app.store.call("XDEL", keys.of_game(game.id).stream, "5-0")
    assert game.get("/audit")["first_bad_version"] == 5


@pytest.mark.parametrize("field", ["name_digest", "player"])
def test_an_event_cannot_escape_the_hash_by_being_unencodable(app, field):
    record = app.match(app.register("Ann"), app.register("Bob")).get("/record")
    first(record, "player_joined")["data"][field] = "\ud800"
    del first(record, "player_joined")["personal"]
    report = verify(signed_anew(record))
    assert ("chain" in failed_checks(report), report["first_bad_version"]) == (True, 2)


def test_two_faults_in_one_action_are_a_verdict_and_no_crash(record):
    record["events"][-2]["time"] = "2999-01-01T00:00:00.000Z"
    del record["events"][-1]["time"]
    assert "times" in failed_checks(verify(record))


def test_an_edited_snapshot_changes_no_result(app):
    game = app.create()
    result = game.play()["game"]["result"]
    key = keys.of_game(game.id).snapshot
    snapshot = msgspec.msgpack.decode(app.store.call("GET", key), type=Snapshot)
    snapshot.state.result = replace(snapshot.state.result, winner=1 - result["winner"])
    app.store.call("SET", key, to_bytes(snapshot))
    app.project()
    assert game.view()["result"] == game.audit()["result"] == result
    assert f"(seat {result['winner'] + 1}) won" in game.audit()["summary"]
    assert app.get("/v1/stats")["wins_by_seat"][result["winner"]]["wins"] == 1


def test_the_account_of_a_round_that_was_edited_is_refused_and_no_fault(app):
    game = app.played(hands=["8S 2C", "8H 3C"], rules={"war_cards": 0})
    key = keys.of_game(game.id).stream
    entries = app.store.call("XRANGE", key, "-", "+")
    app.store.call("DEL", key)
    for id, (field, value) in entries:
        app.store.call("XADD", key, id, field, value.replace(b"\xa28S\xa4host", b"\xa29S\xa4host"))
    assert refusal(app.call("GET", f"{game.path}/rounds/1")) == (409, "game_damaged")


def test_a_receipt_exposes_a_game_that_was_deleted_whole(app):
    game = app.played()
    app.store.call("DEL", keys.of_game(game.id).stream)
    assert refusal(app.call("GET", f"{game.path}/audit")) == (404, "game_not_found")
    assert (game.audit()["verdict"], game.audit()["first_bad_version"]) == ("failed", 1)


def test_an_empty_seed_does_not_pass_for_a_game_that_needs_no_shuffle_checked(app):
    record = app.played(rules={"max_rounds": 1, "war_cards": 0}).get("/record")
    for event in record["events"]:
        event.pop("hidden", None)
    record["events"][0]["data"]["commitment"] = sha256(b"").hexdigest()
    record["events"][-1]["data"] |= {"seed": "", "hands": None}
    assert "seed" in failed_checks(verify(signed_anew(record)))
