"""`war verify` on a tournament's record."""

import json
import shutil
from pathlib import Path

import pytest
from msgspec import to_builtins

from events.redis import keys
from events.schema.ids import partition_of
from projections.game import replay
from service.audit.receipts import Signer
from service.tournaments.commands import Settle
from service.tournaments.sighting import sighting
from tests.support.forging import failed_checks

URL = ("--url", "http://127.0.0.1:1")


def save(name, value):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(json.dumps(value))


def signed_by(signer, record):
    id, version, hash = (record["receipt"][field] for field in ("game", "version", "hash"))
    return {**record, "receipt": to_builtins(signer.sign(id, version, hash))}


@pytest.fixture
def verify(war):
    def verify(*arguments, code=0):
        return json.loads(war("verify", "cup.json", "--json", *arguments, code=code).stdout)

    return verify


@pytest.fixture
def cup(app, cup_of, war):
    """Match 1 is void once, and match 2 forfeited. The records are in cup.json and games/."""
    cup = cup_of(4)
    cup.win(first := cup.match(1)), cup.void(first), cup.win(cup.match(1))
    cup.come(cup.match(2), seats=[0])
    app.clock.advance(900), cup.tick()
    cup.games = [game for match in cup.play_out()["matches"] for game in match["games"]]
    save("cup.json", app.get(f"{cup.path}/record"))
    for game in cup.games:
        save(f"games/{game}/record.json", app.get(f"/v1/games/{game}/record"))
    return cup


def games_check(report):
    return next(check for check in report["checks"] if check["name"] == "games")


def test_each_result_is_checked_against_a_game_from_wherever_it_is_given(app, cup, war, verify):
    alone = verify()
    assert (alone["verdict"], alone["unchecked_games"]) == ("verified", cup.games)
    assert (games_check(alone)["complete"], alone["voided_later"]) == (False, None)
    assert alone["places"] == cup.view()["places"]
    files = [f"games/{game}/record.json" for game in cup.games]
    assert verify(*files[1:])["unchecked_games"] == cup.games[:1]
    save("games/seat.json", {"owner": "Ann"})
    for sources in (files, ["games"], ["."], URL, [files[0], *URL]):
        check = games_check(verify(*sources))
        assert (check["complete"], check["detail"][-3:]) == (True, " 4.")
    assert "Passed over 1 file. The first: games/seat.json" in war("verify", "cup.json", ".").stderr


def test_the_verdict_names_each_forfeit_and_void_and_one_after_the_end(cup, war, verify):
    cup.void(cup.match(3))
    absent = cup.match(2)["players"][1]
    (name,) = [player["name"] for player in cup.view()["players"] if player["id"] == absent]
    offline, online = (war("verify", "cup.json", *flags).stdout for flags in (["games"], URL))
    for told in (offline, online):
        assert f"Match 1 was reopened, since its game {cup.games[0]} was ruled void." in told
    assert f"Match 2 was forfeited by {absent}." in offline
    assert "may have voided a game" in offline
    assert f'Match 2 was forfeited by {absent} ("{name}").' in online
    assert f"    3    0     1      0  {name}\n" in online
    assert f"Game {cup.games[3]} of match 3 was ruled void after the end" in online
    assert verify(*URL)["voided_later"] == [{"match": 3, "game": cup.games[3]}]


def test_every_game_that_is_forged_foreign_or_gone_is_named(app, cup, verify):
    forged, foreign, gone = cup.games[:3]
    record = app.get(f"/v1/games/{forged}/record")
    record["events"][-1]["data"]["winner"] = 1
    save(f"games/{forged}/record.json", record)
    stranger = Signer.from_secret("another service's")
    save(
        f"games/{foreign}/record.json", signed_by(stranger, app.get(f"/v1/games/{foreign}/record"))
    )
    shutil.rmtree(f"games/{gone}")
    app.store.call("DEL", keys.GAME(partition_of(gone), gone))
    report = verify("games", *URL, code=1)
    assert failed_checks(report) == {"games"}
    why = {each["game"]: each["detail"] for each in report["failed_games"]}
    assert list(why) == [forged, foreign, gone]
    assert ("signed by" in why[foreign], "no longer has" in why[gone]) == (True, True)
    assert all(f"Game {game} fails." in report["summary"] for game in why)


def test_a_tournament_record_that_was_changed_fails(cup, verify):
    record = json.loads(Path("cup.json").read_text())
    record["events"][-1]["data"]["places"].reverse()
    save("cup.json", record)
    report = verify("games", *URL, code=1)
    assert (failed_checks(report), report["places"]) == ({"chain", "rules"}, [])


def test_a_players_receipt_for_a_game_counts_as_evidence(app, cup, verify):
    save("kept", to_builtins(app.services.signer.sign(cup.games[2], 3, "0" * 64)))
    report = verify("games", "--receipt", "kept", code=1)
    assert [each["game"] for each in report["failed_games"]] == [cup.games[2]]


def test_a_record_that_was_saved_early_cannot_hide_that_a_player_came(app, cup_of, war, verify):
    cup = cup_of(2)
    cup.come(match := cup.match(1), seats=[0])
    game = match["game"]
    save("early.json", app.get(f"/v1/games/{game}/record"))
    seen = sighting(replay.current(app.services.games.read(game)))
    cup.in_game(match, 1, "join")
    app.clock.advance(900)
    app.services.watcher.manager.repository(cup.id).send(Settle(1, game, seen, True))
    save("cup.json", app.get(f"{cup.path}/record"))
    save("late.json", app.get(f"/v1/games/{game}/record"))
    assert verify("early.json")["unchecked_games"] == [game]
    for sources in (["early.json", "late.json"], ["early.json", *URL]):
        assert "went on in time" in verify(*sources, code=1)["summary"]


def test_the_key_and_the_proof_are_checked_as_for_a_game(app, cup, cup_of, verify):
    (other := cup_of(2)).play_out(), app.log_results()
    for name, each in (("own", cup), ("other", other)):
        Path(name).write_text(app.call("GET", f"{each.path}/proof").text)
    log_key = ("--log-key", app.get("/v1/log")["key"])
    report = verify("--proof", "own", *log_key, "--key", app.services.signer.public_key, "games")
    assert "This very record is in the results log." in report["summary"]
    assert failed_checks(verify("--proof", "other", *log_key, code=1)) == {"log"}
    assert failed_checks(verify("--key", "0" * 64, code=1)) == {"signature"}
    save("cup.json", app.get(f"{cup_of(2).path}/record"))
    assert verify()["verdict"] == "consistent"
    assert failed_checks(verify("--proof", "own", *log_key, code=1)) == {"log"}


def test_what_cannot_be_checked_exits_2(app, cup, war):
    game = f"games/{cup.games[0]}/record.json"
    record = app.get(f"{cup.path}/record")
    save("elsewhere.json", record | {"receipt": record["receipt"] | {"game": "a" * 20}})
    for arguments, message in [
        (["verify", game, "cup.json"], "Only a tournament's is followed"),
        (["verify", "cup.json", "cup.json"], "a game's is needed here"),
        (["verify", "cup.json", "missing"], "No such file"),
        (["verify", "cup.json", "--round", 1], "--round is for a game"),
        (["verify", "elsewhere.json", *URL], "There is no tournament"),
        (["verify", cup.id], f"/v1/tournaments/{cup.id}/record"),
        (["replay", "cup.json"], "it is a tournament's"),
    ]:
        assert message in war(*arguments, code=2).stderr
