"""Ids, times and settings, as people type them and as mail programs and editors leave them."""

import json
from pathlib import Path
from urllib.parse import quote

import platformdirs
import pytest

from events.schema import timestamps
from events.schema.ids import exact_id, typed_game_id
from tests.support.app import SECRET, App
from tests.support.process import Service
from tests.support.terminal import invoke

CASES = json.loads((Path(__file__).parents[2] / "cases" / "typed.json").read_text("utf-8"))
GAME, OTHER = "0-abcdefghijklmnopqrst", "12-22222222223333333333"
LINK = f"https://games.example/#/game/{GAME}"


@pytest.mark.parametrize(
    "text",
    [
        *CASES["game_ids"]["typed"],
        f"<{LINK}>,",
        f"Look at game_{GAME} (round 3), I mean {GAME}!",
        f"war-{GAME} (1).json",
        f"C:\\Users\\ann\\{GAME}.2\\record.json",
        f"https://check.example/?url={quote(quote(LINK, safe=''), safe='')}&data=05%7C02",
        f"https://games.example/?utm_campaign={OTHER}#/game/{GAME}",
        "https://games.example/#/game/0-abcdefg=\r\nhijklmnopqrst",
        "> https://games.example/#/game/0-\n> abcdefghijklmnopqrst",
        "0\N{EN DASH}abcde\N{SOFT HYPHEN}fghij\N{ZERO WIDTH SPACE}klmno\N{NO-BREAK SPACE}pqrst",
        "0-ABCDEFGHİJKLMNOPQRST",
        "０－ａbcdefghijklmnopqrst",
        "0-abcde%20fghij%20klmno%20pqrst",
    ],
)
def test_a_game_is_found_in_what_was_typed(text):
    assert typed_game_id(text) == GAME


@pytest.mark.parametrize(
    "text", ["", GAME[:-1], f"{GAME}u", f"0{GAME}", f"x{GAME}", GAME[2:], f"{GAME} or {OTHER}"]
)
def test_no_game_is_guessed(text):
    assert typed_game_id(text) is None


def test_an_exact_id_may_differ_only_in_case_and_in_the_blanks_around_it():
    typed = CASES["game_ids"]["typed"]
    assert [exact_id(text) for text in typed] == [GAME] * 3 + typed[3:]
    assert exact_id("\tABCDEFGHIJKLMNOPQRST\r\n") == GAME[2:]
    assert exact_id(kelvin := GAME.replace("k", "\N{KELVIN SIGN}")) == kelvin


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *CASES["times"]["pairs"],
        ("2026-12-25 5:49 gmt\r\n", "2026-12-25T05:49:00Z"),
        ("2026-12-25,\N{NO-BREAK SPACE}05:49:14.5 (UTC)", "2026-12-25T05:49:14.500Z"),
        ("2026-12-25 05:49:14 UTC+1", "2026-12-25T04:49:14Z"),
        ("2026-12-25 05:49:14 UTC 1", "2026-12-25T04:49:14Z"),
        ("2026-12-25 05:49:14 \N{MINUS SIGN}0330", "2026-12-25T09:19:14Z"),
        ("2026-12-25T05:49:14 01:00", "2026-12-25T04:49:14Z"),
        ("20261225T054914Z", "2026-12-25T05:49:14Z"),
        ("2026-12-25-05:00", "2026-12-25T05:00:00Z"),
        ("2026-12-25Z", "2026-12-25T00:00:00Z"),
        ("2026-12-25 UTC", "2026-12-25T00:00:00Z"),
    ],
)
def test_a_time_is_read_as_people_write_it(typed, meant):
    assert timestamps.to_text(timestamps.from_text(typed)).replace(".000", "") == meant


def test_only_a_whole_day_has_an_end():
    def end(text):
        return timestamps.to_text(timestamps.from_text(text, end_of_day=True))

    assert end("2026-12-25+01:00") == "2026-12-25T22:59:59.999Z"
    assert end("2026-12-25 00:00 UTC") == "2026-12-25T00:00:00.000Z"


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("2026-12-25", "no offset"),
        ("2026-12-25 01:00", "no offset"),
        ("2026-12-25 05:49 CST", "not a time"),
        ("2026-02-30 UTC", "not a time"),
        ("2026-12-25+24:00", "not a time"),
    ],
)
def test_no_time_is_guessed(typed, cause):
    with pytest.raises(ValueError, match=cause):
        timestamps.from_text(typed)


def test_commands_take_a_game_in_every_form(service, tmp_path):
    game = service.played(rules={"max_rounds": 2})
    there = ("--url", f"{service.url}\r", "--json")
    number, rest = game.id.split("-")
    for form in (
        game.id.upper(),
        f"war-{game.id}.json",
        f"{number}-{rest[:10]} {rest[10:]}.",
        quote(f"https://games.example/#/replay/{game.id}?utm={'x' * 300}", safe=""),
    ):
        assert json.loads(invoke("replay", form, *there).stdout)["id"] == game.id
        assert f"war audit {game.id}" in invoke("verify", form).stderr
        left = invoke("play", form, "--resign", "--folder", tmp_path, *there)
        assert "No seat of yours in this game" in left.stderr


def test_settings_with_windows_line_ends_or_quotes_are_the_same_settings(tmp_path):
    with Service(tmp_path, workers=1, secret=SECRET) as service:
        game, keys = service.create(), service.get("/v1/keys")
    unset = {"redis_url": "", "archive_url": "", "partitions": "", "closed": ""}
    settings = {**service.settings, **unset, "host": "127.0.0.1", "log_level": "error"}
    service.settings = {name: f" {value}\r" for name, value in settings.items()} | {
        "data_dir": f'"{tmp_path / "data"}"\r',
        "workers": "\N{ZERO WIDTH SPACE}1",
        "cors_origins": "'HTTPS://Shop.Example:443/play?a=1, b.example localhost:3000'",
    }
    with service:
        for origin in ("https://shop.example", "https://b.example", "http://localhost:3000"):
            reply = service.call("GET", "/v1/keys", headers={"Origin": origin})
            assert reply.headers["Access-Control-Allow-Origin"] == origin
        assert (game.view()["id"], service.get("/v1/keys")) == (game.id, keys)
        listed = invoke("token", "list", f"--data-dir={tmp_path / 'data'}\r", "--json\r")
        assert json.loads(listed.stdout)["tokens"] == []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "serve.log", "serve.out"]


@pytest.mark.parametrize("untrimmed", [f"{SECRET}\n", f'"{SECRET}"\r'])
def test_a_store_whose_key_was_made_from_an_untrimmed_secret_keeps_it(
    real_store, redis_server, tmp_path, untrimmed
):
    key = App(real_store, tmp_path, secret=untrimmed).get("/v1/keys")
    with Service(tmp_path, redis_url=redis_server.url, workers=1, secret=untrimmed) as service:
        assert service.get("/v1/keys") == key
        assert "[secret]" not in service.war("doctor", "--skip", "games").stdout
    there = ("--redis-url", redis_server.url, "--skip", "AppendFsync, games")
    assert invoke("doctor", *there, "--secret", f"{SECRET}x").stdout.count("[secret]") == 1


def test_other_ids_and_names_are_read_as_they_are_pasted(app, redis_server):
    there = ("--redis-url", redis_server.url)
    player, token = app.post("/v1/players", {"name": "Ann"})["id"], app.token("feed")
    link = f"<https://games.example/v1/players/{player.upper()}?from={GAME}>."
    assert player in invoke("erase", "--player", link, *there).stdout
    assert invoke("token", "revoke", f"Bearer {token.upper()}", *there).exit_code == 0
    assert invoke("projections", "Game-Index", *there).exit_code == 0
    assert "There is no check gmaes. There" in invoke("doctor", "--skip", "gmaes", *there).stderr


@pytest.mark.parametrize(
    ("flag", "value"),
    [
        ("--webhook-hosts", "*.shop.example"),
        ("--webhook-hosts", "a.example;b.example"),
        ("--webhook-hosts", "shop.example:http"),
        ("--cors-origins", "https://shop.example:https"),
        ("--host", "127.0.0.1:8000"),
        ("--host", "http://127.0.0.1"),
    ],
)
def test_a_setting_that_cannot_be_read_is_named(flag, value):
    # With no secret it could not start, even if the value were let through.
    refused = invoke("serve", flag, value, "--redis-url", "redis://127.0.0.1:1")
    assert (refused.exit_code, f"{flag} or WAR_" in refused.stderr) == (2, True)


def test_a_data_folder_whose_name_does_end_in_a_line_end_stays_in_use(tmp_path):
    made = invoke("token", "create", "--role", "feed", "--data-dir", tmp_path / "data", "--json")
    folder = (tmp_path / "data").rename(tmp_path / "data\r")
    (tmp_path / "data").mkdir()
    listed = invoke("token", "list", "--data-dir", folder, "--json")
    assert json.loads(listed.stdout)["tokens"][0]["id"] == json.loads(made.stdout)["id"]
    assert "data\\r', which exists with that blank, line end or quote" in listed.stderr


def test_a_path_may_start_with_a_tilde_that_the_shell_left(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))
    monkeypatch.setenv("HOME", str(tmp_path)), monkeypatch.chdir(tmp_path)
    assert invoke("token", "create", "--role", "feed", "--data-dir=~/data").exit_code == 0
    assert invoke("backup", "~/kept.backup", "--data-dir=~/data").exit_code == 0
    assert sorted(path.name for path in tmp_path.iterdir()) == ["data", "kept.backup"]
