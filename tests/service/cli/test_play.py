import json
import shutil
import stat
import subprocess
from pathlib import Path

import httpx
import msgspec
import pytest

from service.audit.receipts import Receipt, Signer
from service.cli.client.http import Unreachable
from service.cli.client.table import seating
from service.cli.client.table.play_loop import PlayLoop
from service.cli.client.table.stream import SignedEvents
from service.cli.terminal import Failure
from tests.support.process import WAR, Service, environment, war
from tests.support.terminal import SHORT, Terminal, crash, invoke, ndjson
from tests.support.waiting import eventually

RULES = ("--rules", json.dumps(SHORT))
NO_WARS = ["2C 3C 4C 5C", "AS KS QS JS"]


@pytest.fixture
def here(live, tmp_path):
    return "--url", live.url, "--folder", tmp_path


def game_of(live, outcome):
    return live.get(f"/v1/games/{outcome['game']}")["game"]


def test_a_game_against_bots_ends_verified_with_receipts_that_war_verify_reads(live, here):
    played = war("play", "--auto", "--json", "--bots", 2, "--name", "Ann", *RULES, *here)
    assert played.returncode == 0, played.stderr
    outcome = json.loads(played.stdout)
    game = game_of(live, outcome)
    assert [seat["kind"] for seat in game["seats"]] == ["guest", "bot", "bot"]
    assert (outcome["result"], outcome["verdict"]) == (game["result"], "verified")

    checked = invoke("verify", outcome["record"], "--receipt", outcome["receipts"], "--json")
    report = json.loads(checked.stdout)
    assert report["protection"][0]["level"] == "full"
    assert {receipt["status"] for receipt in report["receipts"]} == {"matches"}
    assert report["receipts"][-1]["version"] == game["version"]

    secrets = Path(outcome["receipts"]).with_name("seat.json")
    assert stat.S_IMODE(secrets.stat().st_mode) == 0o600
    assert json.loads(secrets.read_text())["token"] not in Path(outcome["receipts"]).read_text()


def test_a_registered_host_and_a_guest_with_the_link_share_a_game(live, here, start, tmp_path):
    player = live.register("[bold]Hosting")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = (WAR, "play", "--auto", "--friends", 1, "--token", player["token"], *RULES, *here)
    host = start(*command, env=environment(), **pipes)
    link = host.stderr.readline().split()[-1]
    guest = war("play", link, "--auto", "--name", "Bob", "--folder", tmp_path)
    told, _ = host.communicate(timeout=60)
    assert (host.returncode, guest.returncode) == (0, 0), guest.stderr
    for output in (told, guest.stdout):
        assert "[bold]Hosting takes seat 1 with a commitment." in output
        assert "VERIFIED" in output
    eventually(lambda: live.get(f"/v1/players/{player['id']}")["games"] == 1)


def test_a_closed_service_says_so_and_seats_its_player_under_a_new_token_too(tmp_path, start):
    with Service(tmp_path, workers=1, closed=True) as service:
        app, here = service.token("app"), ("--url", service.url, "--folder", tmp_path / "games")
        ann = service.post("/v1/players", {"name": "Ann"}, app)
        game = service.create({"player": ann["id"]}, "Bob", token=app)
        for arguments, rule in [
            ([], "starts games"),
            (["--token", ann["token"]], "starts games"),
            ([game.id], "Only registered players join"),
        ]:
            told = invoke("play", "--auto", *arguments, *here).stderr
            assert all(words in told for words in ("is closed", rule, "--token")), told
        assert "is closed" not in invoke("play", "--auto", "--token", "wrong", *here).stderr

        first = start(WAR, "play", game.id, "--auto", "--token", ann["token"], *here)
        eventually(lambda: game.view()["waiting"] == [1], 60)
        first.kill(), first.wait()
        token = service.post(f"/v1/players/{ann['id']}/token", token=ann["token"])["token"]
        resigned = war("play", game.id, "--resign", "--token", token, *here)
        assert "Ann (seat 1) resigned" in " ".join(resigned.stdout.split()), resigned.stderr
        opened = invoke("dispute", "open", game.id, "--claim", "?", "--token", token, *here).stdout
        assert "seat 1 (--seat 0)" in opened
        (dispute,) = game.get("/disputes", token)["disputes"]
        assert service.get(f"/v1/disputes/{dispute['id']}", token)["dispute"]["audit"]["receipts"]


def test_keys_flip_leave_come_back_and_resign(live, here, start):
    game = live.create(None, {"bot": True}, hands=NO_WARS)
    terminal = Terminal(start, "play", game.id, *here)
    assert "A♠" not in terminal.shows("Your flip", "Guest (you)")
    terminal.press(" ")
    assert "K♠" not in terminal.shows("2♣", "A♠", "Bot takes 2 cards", "Your flip")
    assert "another terminal" in war("play", game.id, "--auto", *here).stderr
    terminal.press("q")
    assert terminal.exit_code() == 0
    terminal.shows(f"war play {game.id}")

    terminal = Terminal(start, "play", game.id, *here)
    terminal.shows("Bot takes 2 cards", "Your flip")
    terminal.press("rn ")
    terminal.shows("3♣", "K♠", "Your flip")
    terminal.press("r")
    terminal.shows("Resign this game?")
    terminal.press("y")
    assert terminal.exit_code() == 0
    terminal.shows("Guest resigns", "VERIFIED")
    assert game.view()["result"]["winner"] == 1


def test_a_key_keeps_flipping_to_the_end(live, here, start):
    terminal = Terminal(start, "play", "--pause", 0, *RULES, *here)
    terminal.shows("Your flip")
    terminal.press("a")
    assert terminal.exit_code() == 0
    assert "limit of 6 rounds" in terminal.shows("VERIFIED")


def test_a_killed_player_can_resign_and_a_conflicting_receipt_fails(live, here, start, tmp_path):
    game = live.create(None, "Bob")
    player = start(WAR, "play", game.id, "--auto", *here, stdout=subprocess.DEVNULL)
    eventually(lambda: game.view()["waiting"] == [1])
    player.kill()
    player.wait()
    receipts = tmp_path / game.id / "receipts.ndjson"
    other = Signer.from_secret("another").sign(game.id, 2, "0" * 64)
    with receipts.open("ab") as file:
        file.write(msgspec.json.encode(other) + b'\n{"game":"cut sho')

    resigned = war("play", game.id, "--resign", *here)
    assert game.view()["result"]["winner"] == 1
    assert resigned.returncode == 1
    assert resigned.stdout.startswith("FAILED")


def test_a_game_goes_on_after_the_service_is_restarted(tmp_path, start):
    with Service(tmp_path, workers=1) as service:
        game = service.create(None, "Bob", hands=NO_WARS)
        terminal = Terminal(start, "play", game.id, "--url", service.url, "--folder", tmp_path)
        terminal.shows("Your flip")
        crash(service)
        terminal.press(" ")
        terminal.shows("is lost")
        service.start()
        assert "is lost" not in terminal.shows("2♣", "Waiting for Bob")
        game.play()
        assert terminal.exit_code() == 0
        terminal.shows("VERIFIED")
        assert [event["data"].get("by") for event in game.events()].count("player") == 1


def test_entropy_is_sent_only_once_a_receipt_for_the_full_table_is_on_disk(live, client, tmp_path):
    game = live.create(None, None, hands=["2C", "AS"])
    player = seating.join(client, tmp_path, "Ann", game.id)
    saved_by_then = []

    def watch(request):
        if player.kept.secrets.entropy.encode() in request.content:
            saved_by_then.append(ndjson(player.kept.receipts.read_text())[-1]["version"])

    def be_the_other_player(sentences):
        if player.game.state.status == "open" and game.seats[1] is None:
            game.act("join", name="Bob")
        elif player.game.state.to_flip == [1]:
            game.flip(1)

    client.http.event_hooks["request"] = [watch]
    PlayLoop(player, auto=True, pause=0).run(be_the_other_player)
    assert saved_by_then == [3]


@pytest.mark.parametrize("fault", ["event", "signature", "older receipt"])
def test_a_table_with_no_sound_receipt_is_not_revealed_to(live, client, tmp_path, fault):
    game = live.create(None, "Bob")
    player = seating.join(client, tmp_path, "Ann", game.id)
    page = game.get("/events")
    if fault == "event":
        page["events"][1]["data"]["entropy"] = "chosen-afterwards"
    elif fault == "signature":
        page["receipt"]["signature"] = game.receipts[0]["signature"]
    else:
        page["receipt"] = game.receipts[0]
    with pytest.raises(Failure, match=r"does not follow|no valid receipt"):
        player.witness(SignedEvents(page["events"], Receipt(**page["receipt"])))
    player.get_ready()
    assert game.view()["waiting"] == [0]


def test_a_join_whose_reply_was_lost_gets_the_same_seat(live, client, tmp_path):
    game = live.create(None, None)

    def lose(response):
        if response.request.method == "POST":
            raise httpx.ReadError("lost")

    client.http.event_hooks["response"] = [lose]
    with pytest.raises(Unreachable):
        seating.join(client, tmp_path / "first", "Ann", game.id)
    # A copy, since this process still holds the lock on the seat.
    shutil.copytree(tmp_path / "first", tmp_path / "again")
    client.http.event_hooks["response"] = []
    assert seating.join(client, tmp_path / "again", "Ann", game.id).seat == 0
    assert game.view()["status"] == "open"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Pass --auto"),
        (["--auto", "--bots", 5, "--friends", 3], "2 to 8 players"),
        (["--auto", "--rules", '{"war_cards": 9}'], "war_cards"),
        (["--auto", "--name", "\x1b[2J"], "control characters"),
        (["--auto", "nonsense"], "neither a game's id"),
        (["--auto", "0-" + "a" * 20, "--bots", 1], "only for a new game"),
        (["--resign", "0-" + "a" * 20], "No seat of yours"),
    ],
)
def test_bad_usage_exits_2_and_keeps_nothing(here, tmp_path, arguments, message):
    result = invoke("play", *arguments, *here)
    assert result.exit_code == 2
    assert message in result.stderr
    assert not list(tmp_path.iterdir())


def test_a_full_game_is_refused_and_leaves_no_seat_behind(live, here, tmp_path):
    result = invoke("play", live.create().id, "--auto", *here)
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert "Every seat is taken" in result.stderr


def test_a_hosted_game_is_of_format_2_and_its_resignation_is_proved(live, client, tmp_path):
    player = seating.host(client, tmp_path, "Ann", {"seats": [None, {"bot": True}]})
    player.resign()
    report = player.verify()
    assert (report["verdict"], report["protection"][0]["resignation"]) == ("verified", "proved")


@pytest.mark.parametrize("swap", ["resign_commitment", "format"])
def test_a_seat_whose_commitment_was_dropped_reveals_nothing_and_fails_the_game(
    live, client, tmp_path, monkeypatch, swap
):
    post = client.post

    def as_a_dishonest_operator(path, body, *arguments, **options):
        dropped = {"resign_commitment", swap}
        return post(
            path, {k: v for k, v in body.items() if k not in dropped}, *arguments, **options
        )

    monkeypatch.setattr(client, "post", as_a_dishonest_operator)
    player = seating.host(client, tmp_path, "Ann", {"seats": [None, {"bot": True}]})
    page = live.get(f"/v1/games/{player.kept.game}/events")
    player.witness(SignedEvents(page["events"], Receipt(**page["receipt"])))
    with pytest.raises(Failure, match="does not hold your commitment"):
        player.get_ready()
    player.act("resign")
    report = player.verify()
    assert (report["verdict"], "resigned for you" in report["summary"]) == ("failed", True)
