import json
import termios

import pytest
from rich.cells import cell_len
from rich.console import Console

from service.audit.record import Record
from service.cli.client.table.draw_screen import draw_screen
from service.cli.client.table.playback import Playback
from tests.support.process import environment, war
from tests.support.terminal import SHORT, Terminal, invoke, ndjson

WAR_IN_ROUND_2 = ["9S 8S 2C 3C 4C AS", "5H 8H 2D 3D 4D KH 6D"]


@pytest.fixture(scope="module")
def game(live):
    return live.played(hands=WAR_IN_ROUND_2, rules={"reshuffle": False, "max_rounds": 3})


@pytest.fixture
def replay(live):
    return lambda *arguments: invoke("replay", *arguments, "--url", live.url)


def saved(folder, record, encoding="utf-8"):
    path = folder / "record.json"
    path.write_text(json.dumps(record, indent=1), encoding)
    return path


def test_the_view_at_every_version_is_the_one_that_the_service_gives(live, replay, tmp_path):
    game = live.played("Ann", "Bob", "Cy", rules={"max_rounds": 4, "war": "any_match"})
    path = saved(tmp_path, game.get("/record"), "utf-16")
    for version in range(1, game.view()["version"] + 1):
        shown = replay(path, "--version", version, "--json").stdout
        assert json.loads(shown) == game.view(version=version)


def test_a_moment_is_a_round_a_time_or_the_end(game, replay):
    time = game.events()[0]["time"]
    for flags, query in [
        ([], {}),
        (["--round", 0], {"round": 0}),
        (["--round", 2], {"round": 2}),
        (["--at", time], {"at": time}),
    ]:
        assert json.loads(replay(game.id, "--json", *flags).stdout) == game.view(**query)
    link = f"http://127.0.0.1:1/#/replay/{game.id}"
    for typed, query in [
        ([f"{link}/round/0"], {"round": 0}),
        ([f"<{link}/5?utm=mail>"], {"version": 5}),
        ([f"{link}/5", "--round", 2], {"round": 2}),
    ]:
        assert json.loads(replay(*typed, "--json").stdout) == game.view(**query)


def test_a_rounds_cards_stay_on_the_table_with_its_account_and_both_hands(game, replay):
    table, _, below = replay(game.id, "--round", 2).stdout.rpartition("╯\n")
    assert all(text in table for text in ("8♠", "A♠", "8♥", "K♥", "Ann takes 10 cards", "Ann ★"))
    assert "2♣" not in table
    assert "Bob  6♦" in below
    account = [line for line in game.get("/rounds/2")["account"] if not line.endswith(" UTC.")]
    assert " ".join(account).split() == below.split("\n\n")[1].split()


def test_suits_are_letters_where_the_encoding_has_none(live, game):
    env = environment(url=live.url) | {"PYTHONIOENCODING": "ascii"}
    shown = war("replay", game.id, "--round", 2, env=env).stdout
    assert "|AS   |" in shown
    assert "?" not in shown


def test_only_an_admin_sees_the_hands_of_a_running_game(live, replay):
    game = live.create()
    game.deal()
    assert not set("♣♦♥♠") & set(replay(game.id).stdout)
    assert replay(game.id, "--token", live.token("admin")).stdout.count("♠") == 13


@pytest.mark.parametrize("seats", range(2, 9))
def test_the_table_is_80_columns_wide_for_any_number_of_seats(live, replay, seats):
    names = [f"{seat}{'名' * 20 if seat % 2 else 'W' * 39}" for seat in range(seats)]
    game = live.played(*names, rules={"max_rounds": 8, "war": "any_match", "war_cards": 1})
    lines = replay(game.id, "--step").stdout.splitlines()
    assert max(map(cell_len, lines)) == 80
    assert {cell_len(line) for line in lines if line.startswith(("│", "╭", "╰"))} == {80}


def test_a_full_screen_keeps_what_happened_and_its_words_apart(live):
    hands = ["10S AS 2S", "9S AH 2H", *(f"{rank}C {rank}D {rank}H" for rank in range(3, 9))]
    game = live.played(*"ABCDEFGH", hands=hands, rules={"max_rounds": 2, "reshuffle": False})
    playback = Playback(Record.parse(game.get("/record")), game.id)
    at_war = playback.round_view(playback.wars[0])
    *_, last = lines = draw_screen(Console(width=80), at_war, height=22).plain.splitlines()
    assert last.startswith("War: A and B tie")
    assert "won 10♠" in lines[13]


def test_stepping_with_no_terminal_gives_each_round(game, replay):
    views = ndjson(replay(game.id, "--step", "--json").stdout)
    assert views == [game.view(round=number) for number in range(4)]


def test_keys_step_through_the_game_and_the_terminal_is_given_back(live, game, start):
    terminal = Terminal(start, "replay", game.id, "--step", "--url", live.url)
    terminal.shows("version 4 ")
    for keys, text in [
        ("\x1b[C", "Ann flips the 9 of spades"),
        ("\x1b[B", "Ann takes 2 cards"),
        ("w", "W A R"),
        ("\x1b[F", "wins the game"),
        ("\x1b[A", "Ann takes 10 cards"),
        ("\x1b[H\x1b[D", "version 1 "),
    ]:
        terminal.press(keys)
        assert len(terminal.shows(text, "q quit").splitlines()) <= 24
    terminal.press("q")
    assert terminal.exit_code() == 0
    assert termios.tcgetattr(terminal.theirs)[3] & termios.ECHO


def test_names_in_a_record_stay_text(game, replay, tmp_path):
    record = game.get("/record")
    record["events"][1]["personal"]["name"] = "\x1b[2J\x9b\u202e"
    record["events"][2]["personal"]["name"] = "[red]:smile:[/]"
    record["events"][0]["game"] = "\x1b]0;title\x07"
    shown = replay(saved(tmp_path, record)).stdout
    assert "\\x1b[2J\\x9b\\u202e" in shown
    assert "[red]:smile:[/]" in shown
    assert not set("\x1b\x9b\u202e\x07") & set(shown)


@pytest.mark.parametrize(
    ("version", "part", "field", "value"),
    [
        (5, "data", "card", "\x1b[2J"),
        (5, "data", "seat", 7),
        (4, "data", "counts", [10**12, 1]),
        (4, "hidden", "hands", [["AS"], 3]),
        (4, "hidden", "hands", [[], []]),
    ],
)
def test_a_damaged_record_exits_2(game, replay, tmp_path, version, part, field, value):
    record = game.get("/record")
    record["events"][version - 1][part][field] = value
    result = replay(saved(tmp_path, record))
    assert (result.exit_code, result.stdout) == (2, "")
    assert "cannot be replayed" in result.stderr


@pytest.mark.parametrize(
    ("flags", "code", "message"),
    [
        (["--version", 999], 1, "versions 1 to"),
        (["--round", 99], 1, "round 99"),
        (["--at", "2001-01-01T00:00Z"], 1, "had not been created"),
        (["--at", "2001-01-01T00:00"], 2, "no offset"),
        (["--round", 1, "--version", 1], 2, "only one"),
    ],
)
def test_a_moment_that_is_not_there_is_refused(game, replay, flags, code, message):
    result = replay(game.id, *flags)
    assert result.exit_code == code
    assert message in result.stderr


def test_a_missing_file_is_said_to_be_missing(game, replay):
    assert "neither a file" in replay("record.json").stderr
    assert "no such file here" in replay(f"war-{game.id}.json").stderr


def test_a_link_names_the_service_but_is_sent_no_token_unasked(live):
    game = live.played(rules=SHORT)
    link = f"{live.url}/#/replay/{game.id}"
    assert json.loads(invoke("replay", link, "--json").stdout) == game.view()
    assert "pass it as --url" in invoke("replay", link, "--token", "mine").stderr


def test_bots_are_numbered_among_themselves_and_namesakes_by_their_seats(live, replay):
    long, bot = "Alexandria Montgomery", {"bot": True}
    game = live.played(long, bot, long.upper(), bot, rules={"max_rounds": 1})
    table, _, below = replay(game.id, "--round", 0).stdout.rpartition("╯\n")
    assert all(name in table for name in ("… (seat 1)", "Bot 1", "… (seat 3)", "Bot 2"))
    assert all(name in below for name in ("1. Alexandr", "2. Bot 1", "3. ALEXANDR", "4. Bot 2"))
