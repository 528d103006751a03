"""Proved resignations, tags, reserved seats, seated bots, and formats that are not known."""

from json import dumps

import pytest
from msgspec import json
from msgspec.structs import replace

from events.errors import Refused
from events.games import codec
from events.redis import keys
from events.schema import chain
from service.games.rules.shuffle import player_commitment, resign_commitment
from service.operations import backup_file
from tests.released.test_frozen_formats import FORMAT_1
from tests.service.games.test_clock import wait
from tests.support.api import Game, public, refusal
from tests.support.forging import (
    RESIGN_SECRET,
    eventful_game,
    example_verifier,
    failed_checks,
    signed_anew,
    verify,
)
from tests.support.process import war

INVALID = (422, "invalid_input")
TWO = {"seats": ["Ann", "Bob"]}


def committed_game(app):
    """Seat 0 has committed to a secret, and seat 1 has not."""
    game = app.create(None, None, format=2)
    game.act("join", name="Ann", resign_commitment=resign_commitment(game.id, RESIGN_SECRET))
    game.act("join", name="Bob")
    game.deal()
    return game


def test_a_request_with_nothing_new_gets_format_1_in_its_released_shape(app, seeded):
    record = eventful_game(app).get("/record")
    assert (record["format"], app.services.metadata.format()) == (1, "1")
    for event in record["events"]:
        assert list(event["data"]) == FORMAT_1[event["type"]].split()[1:]


def test_the_commitment_is_the_documented_one():
    assert (
        resign_commitment("0-aaaaaaaaaaaaaaaaaaaa", RESIGN_SECRET)
        == "c0a07a40b353fdabc796149e85009a18bacd5ce6199ce3d097d622a9d99c9fcd"
    )


def test_a_committed_seat_resigns_only_with_its_secret(any_app):
    game = committed_game(any_app)
    for secret in (None, "x" * 16):
        assert refusal(game.send("resign", game.seats[0], secret=secret)) == (422, "wrong_secret")
    resigned = game.act("resign", game.seats[0], secret=RESIGN_SECRET)["events"][0]["data"]
    assert resigned == {"round": 1, "seat": 0, "reason": "resigned", "secret": RESIGN_SECRET}
    report = game.audit()
    assert report["verdict"] == "verified"
    assert [seat["resignation"] for seat in report["protection"]] == ["proved", None]


def test_a_seat_with_no_commitment_resigns_unproved_whatever_it_sends(app):
    game = committed_game(app)
    assert game.act("resign", game.seats[1], secret="x" * 16)["events"][0]["data"]["secret"] is None
    assert [seat["resignation"] for seat in game.audit()["protection"]] == [None, "unproved"]


@pytest.mark.parametrize("secret", [None, "a-guess-at-the-secret"])
def test_a_forged_resignation_fails_though_it_is_hashed_and_signed_anew(app, tmp_path, secret):
    game = committed_game(app)
    game.act("resign", game.seats[0], secret=RESIGN_SECRET)
    record = game.get("/record")
    assert verify(signed_anew(record))["verdict"] == "verified"
    assert example_verifier(record, tmp_path).returncode == 0
    record["events"][-2]["data"]["secret"] = secret
    report = verify(signed_anew(record), game.receipts[:-1])
    assert (failed_checks(report), report["first_bad_version"]) == ({"rules"}, 5)
    assert "the secret that this seat committed to" in report["summary"]
    assert "the resignation is wrong" in example_verifier(signed_anew(record), tmp_path).stderr

    # Dropping the commitment too passes, unless the player has kept a receipt.
    record["events"][1]["data"]["resign_commitment"] = record["events"][-2]["data"]["secret"] = None
    assert failed_checks(verify(signed_anew(record), game.receipts[:2])) == {"receipts"}


def test_a_reserved_seat_is_its_players_and_nobody_elses(any_app):
    app = any_app
    ann, bob = app.register("Ann"), app.register("Bob")
    game = app.create({"player": ann["id"]}, None, None, listed=True)
    assert game.act("join", bob["token"])["seat"] == 1
    seated = game.api.post(f"{game.path}/actions", {"type": "join", "bot": True}, game.host)
    assert (seated["seat"], "token" in seated, seated["game"]["seats"][2]["name"]) == (
        2,
        False,
        "Bot 3",
    )
    for fields in ({"name": "Cy"}, {"token": game.host, "bot": True}):
        assert refusal(game.send("join", **fields)) == (409, "seat_reserved")
    app.project()
    for view in (game.view(), app.get("/v1/games")["games"][0]):
        assert (view["format"], [s["reserved"] for s in view["seats"]]) == (
            2,
            [ann["id"], None, None],
        )
    assert game.act("join", ann["token"])["seat"] == 0
    assert refusal(game.send("join", name="Cy")) == (409, "game_full")
    game.play()
    assert game.audit()["verdict"] == "verified"


def test_a_player_takes_their_reserved_seat_before_a_lower_one(app):
    ann = app.register("Ann")
    assert app.create(None, {"player": ann["id"]}).act("join", ann["token"])["seat"] == 1


def test_a_game_in_which_another_took_a_reserved_seat_fails_its_audit(app, tmp_path):
    ann = app.register("Ann")
    game = app.create({"player": ann["id"]}, "Bob")
    game.act("join", ann["token"]), game.play()
    record = game.get("/record")
    record["events"][2]["data"]["player"] = "a" * 20
    assert "seat_reserved" in verify(signed_anew(record))["summary"]
    assert "the seat is wrong" in example_verifier(signed_anew(record), tmp_path).stderr


def test_only_the_host_seats_a_bot(app):
    game = app.create("Ann", None, format=2)
    assert refusal(game.send("join", bot=True)) == (401, "token_required")
    assert refusal(game.send("join", game.seats[0], bot=True)) == (403, "forbidden")
    assert refusal(game.send("join", game.host, bot=True, name="Hal")) == INVALID


def test_a_seat_is_reserved_only_once_and_for_a_registered_player(app):
    ann = {"player": app.register("Ann")["id"]}
    for seats in ([ann, ann], [{"player": "a" * 20}, None], [{**ann, "name": "Ann"}, None]):
        assert refusal(app.call("POST", "/v1/games", {"seats": seats})) == INVALID


def test_tags_are_an_admins_to_set_and_are_kept_as_sent(app):
    tags, admin = (
        {"order": " A-17 e\u0301\u2028", "__proto__": "x", "10": "a", "9": "b"},
        app.token("admin"),
    )
    body = {**TWO, "tags": tags, "listed": True}
    assert refusal(app.call("POST", "/v1/games", body)) == (401, "token_required")
    assert refusal(app.call("POST", "/v1/games", body, app.token("support"))) == (403, "forbidden")
    game = Game(app, app.post("/v1/games", body, admin))
    game.play(), app.project()
    assert game.view()["tags"] == app.get("/v1/games")["games"][0]["tags"] == tags
    assert app.feed(admin)[0][0]["data"]["tags"] == tags
    assert verify(signed_anew(game.get("/record")), game.receipts)["verdict"] == "verified"


@pytest.mark.parametrize(
    "tags",
    [
        [],
        {"Order": "x"},
        {"a\n": "x"},
        {"a" * 33: "x"},
        {"a": ""},
        {"a": 1},
        {"a": None},
        {"a": "x" * 129},
        {"a": "line\nbreak"},
        {"a": "\ud800"},
        {f"k{number}": "x" for number in range(11)},
    ],
)
def test_a_bad_tag_is_refused(app, tags):
    content = dumps({**TWO, "tags": tags})
    headers = {"Authorization": f"Bearer {app.token('admin')}"}
    refused = app.http.post("/v1/games", content=content, headers=headers)
    assert (refusal(refused), refused.json()["errors"][0]["pointer"]) == (INVALID, "/tags")


def test_what_is_new_gets_422_in_format_1(app):
    admin, ann, game = app.token("admin"), app.register("Ann"), app.create("Ann", None)
    for fields in ({"tags": {"a": "b"}}, {"seats": [{"player": ann["id"]}, None]}, {"format": 3}):
        assert (
            refusal(app.call("POST", "/v1/games", {**TWO, "format": 1, **fields}, admin)) == INVALID
        )
    assert refusal(game.send("join", name="Bob", resign_commitment="0" * 64)) == INVALID
    assert refusal(game.send("join", game.host, bot=True)) == INVALID
    assert refusal(game.send("resign", game.seats[0], secret=RESIGN_SECRET)) == INVALID
    assert game.view()["version"] == 2


@pytest.mark.parametrize(("format", "turn", "seconds"), [(1, 5, 5), (2, 5, 600), (2, 900, 900)])
def test_the_wait_for_reveals_goes_by_the_format(app, format, turn, seconds):
    game = app.create("Bob", None, format=format, turn_seconds=turn)
    game.act("join", name="Ann", commitment=player_commitment(game.id, "x" * 16))
    wait(app, seconds - 1)
    assert game.view()["status"] == "ready"
    wait(app, 1)
    report = game.audit()
    assert (report["verdict"], report["protection"][1]["resignation"]) == ("verified", "unproved")


def test_a_game_is_the_same_in_the_feed_the_archive_and_a_backup(
    app, seeded, redis_server, tmp_path
):
    game, token = eventful_game(app, 2), app.token("feed")
    record = game.get("/record")
    assert [e for e in app.feed(token)[0] if e["game"] == game.id] == public(record["events"])
    list(app.services.archiver.run(0))
    assert app.services.archive.get_bytes(game.id).startswith(b"WAR2")
    backup = app.save_backup()
    redis_server.client.flushall()
    game.api = restored = app.node(archive_url=str(tmp_path / "other"))
    restored.restore(backup)
    assert (game.get("/record"), record["format"]) == (record, 2)
    assert restored.services.metadata.format() == "2"


def store_as_format_99(app, game, field):
    events, stream = (
        list(app.services.games.read(game.id).events()),
        keys.of_game(game.id).stream,
    )
    data = [replace(events[0].stored, format=99), *(event.stored for event in events[1:])]
    sealed, _ = chain.seal(
        game.id, 0, "", events[0].time, zip(data, (e.hidden for e in events), strict=True)
    )
    app.store.call("DEL", stream)
    for event in sealed:
        app.store.call("XADD", stream, event.version, field, codec.encode(99, event)[1])


@pytest.mark.parametrize("field", ["99", "1"])
def test_a_game_of_an_unknown_format_is_refused_by_its_number(app, field):
    game = app.create()
    store_as_format_99(app, game, field)
    game.api = app.node()
    for refused in (game.api.call("GET", game.path), game.send("play", game.host)):
        assert (refusal(refused), "format 99" in refused.text) == ((409, "unknown_format"), True)


def test_a_game_that_a_newer_release_wrote_gets_no_verdict(app, tmp_path):
    running, archived = app.create(), app.played()
    record = archived.get("/record")
    store_as_format_99(app, running, "99")
    list(app.services.archiver.run(0))
    app.services.archive.update(archived.id, lambda content: content.replace(b"WAR1", b"WAR9", 1))
    for game in (running, archived):
        refused = app.call("POST", f"{game.path}/audit", {"receipts": game.receipts})
        assert refusal(refused) == (409, "unknown_format")
    (tmp_path / "record").write_bytes(json.encode({**record, "format": 3}))
    verified = war("verify", tmp_path / "record")
    assert (verified.returncode, "format is 3" in verified.stderr) == (2, True)
    backup_file.write(tmp_path / "backup", 4, [])
    with pytest.raises(Refused, match="a newer `war` wrote it"):
        list(backup_file.read(tmp_path / "backup"))
