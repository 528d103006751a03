"""`war log verify` and `war verify --proof` accept an honest service, and name each lie."""

import json
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import ANY

import pytest
from werkzeug import Response

from events.schema.ids import random_id
from service.audit.headline import VOID
from service.cli.client.log import remote
from service.results_log.entries import Tournament
from service.results_log.notes import SigningKey
from tests.service.disputes.test_disputes import SHORT, rule
from tests.service.results_log.test_log import in_league, play, ruled
from tests.support.api import ok
from tests.support.results_log import append, fill
from tests.support.terminal import invoke

pytestmark = pytest.mark.slow

NOT_THE_TABLE = "standings: The standings are not the table that the log gives."


def settle(app):
    app.log_results(), app.project()


@pytest.fixture
def games(app, seeded):
    """Four games between two players, of which the last is void, and one between two others."""
    played = play(app, 4) + play(app)
    app.log_results(), ruled(app, played[3])
    settle(app)
    return played


@pytest.fixture
def kept(operator, games, tmp_path):
    """The options of a monitor that has seen the honest log."""
    options = ("--since", tmp_path / "checkpoint", "--save", tmp_path / "checkpoint")
    assert operator.monitor(*options)[0] == 0
    return options


@pytest.fixture
def verify(operator, tmp_path):
    def run(game, proof, *arguments, key=None):
        (tmp_path / "record").write_text(json.dumps(game.get("/record")))
        (tmp_path / "proof").write_bytes(proof if isinstance(proof, bytes) else proof.encode())
        options = ["--proof", str(tmp_path / "proof"), "--log-key", key or operator.key, "--json"]
        ran = invoke("verify", tmp_path / "record", *options, *arguments)
        return ran.exit_code, json.loads(ran.stdout)["summary"] if ran.stdout else ran.stderr

    return run


def proof_of(game):
    return game.api.call("GET", f"{game.path}/proof").text


def test_a_monitor_keeps_its_checkpoint_and_reads_only_what_it_must(app, operator, games, kept):
    def bundles():
        return [path.rpartition("entries/")[2] for path in operator.requests if "/tile/" in path]

    store, file = app.services.results_log.store, kept[1]
    assert file.read_text() == app.call("GET", "/v1/log/checkpoint").text
    assert (operator.monitor(*kept)[0], bundles()) == (0, [])
    fill(store, 800), append(store, [Tournament("ab" * 32, "2026-01-01T00:00:00.000Z", "cd" * 32)])
    settle(app)
    code, report = operator.monitor(*kept)
    assert (code, report["size"], report["entries_read"]) == (0, 807, 801)

    dispute = ruled(app, games[0])
    settle(app)
    assert (operator.monitor(*kept)[0], bundles()) == (0, ["003.p/40", "000"])
    for outcome in ("stands", "void", "stands"):
        ok(rule(app, app.token("support"), dispute, outcome))
    settle(app)
    assert operator.monitor(*kept)[0] == operator.monitor()[0] == 0

    file.with_suffix(".sqlite").write_bytes(b"damaged" * 100)
    code, report = operator.monitor(*kept)
    assert (code, report["entries_read"]) == (0, 811)


def test_a_league_has_its_own_table(app, operator, games, kept):
    game = in_league(app, "Spring", None, None)
    for name in ("Ann", "Bob"):
        game.act("join", app.register(name)["token"])
    game.play(), settle(app)
    code, report = operator.monitor("--league", "Spring", *kept)
    assert (code, "for 2 players" in report["checks"][-1]["detail"]) == (0, True)
    operator.edit_standings = lambda rows: rows[:1]
    assert "is not shown" in operator.caught("--league", "Spring", *kept)


def test_a_result_that_is_left_out_is_caught(operator, games, verify):
    entries = operator.true_entries()
    operator.publish(entries[1:])
    said = operator.caught()
    assert said.startswith(NOT_THE_TABLE)
    assert all(player in said for player in entries[0]["players"])
    code, summary = verify(games[0], operator.proof(0))
    assert (code, "Entry 0 is not the one that this record gives" in summary) == (1, True)


def test_a_result_that_is_added_is_caught(operator, games, kept):
    entries = operator.true_entries()
    operator.publish([*entries, entries[0] | {"game": "0" * 64}])
    assert operator.caught(*kept).startswith(NOT_THE_TABLE)
    operator.publish([*entries, entries[1]])
    for options in (kept, ()):
        assert "entries: Entry 6 is for the same game" in operator.caught(*options)
        assert operator.caught(*options).endswith("as entry 1.")


def test_a_result_that_is_rewritten_is_caught(operator, games, kept, verify):
    before, (first, *others) = kept[1].read_text(), operator.true_entries()
    rewritten = [first | {"players": first["players"][::-1]}, *others]
    operator.publish(rewritten, signs=False)
    assert "entries: The entries that the service gives are not those" in operator.caught()
    for entries in (rewritten, [*rewritten, first | {"game": "0" * 64}]):
        operator.publish(entries)
        assert "history: The log was rewritten" in operator.caught(*kept)
    assert "the log has another result" in verify(games[0], operator.proof(0))[1]
    assert kept[1].read_text() == before


def test_a_log_that_is_rolled_back_is_caught(operator, games, kept):
    operator.publish(operator.true_entries()[:4])
    said = operator.caught(*kept)
    assert said == "history: The log was rolled back: it had 6 entries, and now has 4."


def test_a_void_that_is_hidden_is_caught_in_the_log_and_in_the_table(app, operator, games):
    entries, rows = operator.true_entries(), app.get("/v1/standings")["standings"]
    operator.publish(entries[:-1])
    assert "of 3 (wars won" in operator.caught().partition("but the log gives")[0]

    operator.bundled = operator.signed = None
    ruled(app, games[0]), settle(app)
    operator.edit_standings = lambda _: rows
    assert "of 2 (wars won" in operator.caught().partition("but the log gives")[2]


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda top, *rest: [top | {"wins": 9, "games": 9}, *rest], "is shown with 9 won"),
        (lambda top, *rest: [top | {"wars_won": 99}, *rest], "(wars won: 99), but"),
        (lambda top, *rest: [top | {"games": 99}, *rest], "of 99"),
        (lambda top, *rest: rest, "is not shown"),
        (lambda top, *rest: [top, *rest, top | {"id": "x", "name": "\x1b[2J"}], "0 drawn of 0"),
        (lambda *rows: [row | {"rank": 1} for row in rows], "is shown at rank 1"),
        (lambda *rows: rows[::-1], "out of order"),
        (lambda top, *rest: [top, top, *rest], "twice"),
    ],
)
def test_a_table_that_the_log_does_not_give_is_caught(operator, games, edit, said):
    operator.edit_standings = lambda rows: edit(*rows)
    caught = operator.caught()
    assert (caught.startswith(NOT_THE_TABLE), said in caught) == (True, True), caught
    ran = invoke("log", "verify", "--url", operator.url, "--key", operator.key)
    assert ("FAILED: The standings" in ran.stdout, "\x1b" in ran.stdout) == (True, False)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (lambda *entries: entries[::-1], "Entry 0 rules on a game that has no result before it"),
        (lambda first, *_: [first | {"type": "bonus"}], "Entry 0 cannot be read"),
        (lambda first, *_: [first | {"wars_won": []}], "Entry 0 cannot be read"),
        (lambda *entries: [*entries, entries[-1]], "Entry 6 is for the same"),
    ],
)
def test_a_log_that_breaks_its_own_rules_is_caught(operator, games, edit, said):
    operator.publish(edit(*operator.true_entries()))
    assert said in operator.caught()


def test_another_logs_key_and_a_withheld_bundle_are_caught(app, operator, games):
    name, _, _ = operator.key.partition("+")
    assert "signature: " in operator.caught(key=str(SigningKey(name, bytes(32)).verifier))
    said = operator.caught(key=str(SigningKey("another", bytes(32)).verifier))
    assert ("does not list yours" in said, "Your key has not signed it" in said) == (True, True)
    gone = Response(json.dumps({"code": "tile_not_found", "detail": "No."}), 404)
    operator.before_request = lambda path: gone if "/tile/" in path else None
    assert "does not give it" in operator.caught()


def test_what_could_not_be_checked_is_neither_passed_nor_called_a_lie(operator, games, tmp_path):
    code, said = operator.monitor("--since", tmp_path / "missing")
    assert (code, "cannot be read as a checkpoint" in said) == (2, True)
    assert operator.monitor(key="war.example/log")[0] == 2
    (tmp_path / "file").touch()
    assert operator.monitor("--save", tmp_path / "file" / "below")[0] == 2
    away = Response(json.dumps({"code": "archive_unavailable", "detail": "It is away."}), 500)
    operator.before_request = lambda path: away if "/tile/" in path else None
    assert operator.monitor() == (2, ANY)


def test_the_monitor_waits_at_the_rate_limit(operator, games, monkeypatch):
    monkeypatch.setattr(remote, "_PAUSE_SECONDS", 0)
    too_fast = Response(json.dumps({"code": "rate_limited", "detail": "Wait."}), 429)
    operator.before_request = lambda path: too_fast if len(operator.requests) % 2 else None
    assert operator.monitor()[0] == 0


@pytest.mark.parametrize("behind", ["log_results", "project"])
def test_a_log_or_a_table_that_is_a_moment_behind_is_no_lie(app, operator, games, behind):
    play(app, 2)
    getattr(app, ({"log_results", "project"} - {behind}).pop())()
    operator.before_request = lambda _: (
        settle(app) if "/v1/standings" in operator.requests[:-1] else None
    )
    assert operator.monitor()[0] == 0
    assert operator.requests.count("/v1/standings") == 2


def test_it_passes_while_play_goes_on(service):
    two, is_playing = [service.register(random_id()) for _ in range(2)], True

    def keep_playing():
        while is_playing:
            service.match(*two, **SHORT)

    key = service.get("/v1/log")["key"]
    with ThreadPoolExecutor() as pool:
        players = [pool.submit(keep_playing) for _ in range(2)]
        try:
            runs = [service.war("log", "verify", "--key", key) for _ in range(2)]
        finally:
            is_playing = False
    for player in players:
        player.result()
    assert [run.returncode for run in runs] == [0, 0], [run.stdout + run.stderr for run in runs]
    assert "Reading the log" in runs[1].stderr


def test_a_record_is_proved_offline_and_only_the_service_says_that_it_is_void(
    operator, games, verify
):
    code, summary = verify(games[3], proof_of(games[3]))
    assert (code, "is in the results log" in summary, operator.requests) == (0, True, [])
    assert VOID not in summary
    assert VOID in verify(games[3], proof_of(games[3]), "--url", operator.url)[1]
    assert "void" not in verify(games[0], proof_of(games[0]), "--url", operator.url)[1]
    assert verify(games[0], proof_of(games[0]), "--url", f"{operator.url}/elsewhere")[0] == 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_proof_as_people_save_it(games, verify, encoding):
    saved = "\r\n" + proof_of(games[0]).replace("\n", " \r\n").rstrip()
    assert verify(games[0], saved.encode(encoding))[0] == 0


def test_a_proof_that_does_not_fit_fails_and_says_why(app, operator, games, verify):
    proof, origin = proof_of(games[0]), operator.key.partition("+")[0]
    guests = app.played(**SHORT)
    for (code, said), wanted in [
        (verify(games[1], proof), (1, "another record")),
        (verify(guests, proof), (1, "does not count")),
        (verify(games[0], proof.replace("index 0", "index 1")), (1, "Entry 1 is not")),
        (verify(games[0], proof.replace("\n6\n", "\n7\n")), (1, "not signed")),
        (
            verify(games[0], proof, key=str(SigningKey(origin, bytes(32)).verifier)),
            (1, "not signed"),
        ),
        (
            verify(games[0], proof, key=str(SigningKey("x", bytes(32)).verifier)),
            (1, "key is for x"),
        ),
        (verify(guests, proof_of(guests)), (2, "No proof will come")),
        (verify(games[0], proof[:60]), (2, "cannot be read as a proof")),
    ]:
        assert (code, wanted[1] in said) == (wanted[0], True), said
