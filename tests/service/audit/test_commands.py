"""`war verify`, `war audit`, and the verifier in examples/."""

import json
from unicodedata import normalize

import pytest

from service.audit.record import MAX_BYTES
from tests.support.forging import EXAMPLE_VERIFIER, eventful_game, example_verifier, signed_anew
from tests.support.table import VECTORS
from tests.support.terminal import invoke


@pytest.fixture
def game(app, seeded):
    return eventful_game(app)


@pytest.fixture
def verify(tmp_path):
    def run(content, *arguments):
        path = tmp_path / "record.json"
        path.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
        return invoke("verify", path, *arguments)

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_record_as_people_save_it(game, verify, encoding):
    text = json.dumps(game.get("/record"), indent=4, sort_keys=True, ensure_ascii=False)
    assert "Zoë" in text
    result = verify(normalize("NFD", text).replace("\n", "\r\n").encode(encoding))
    assert (result.exit_code, "VERIFIED" in result.stdout) == (0, True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b'{"format": 1, "events": [{"ga', "cut short"),
        (b"<html>", "line 1"),
        (b"\x80\x81\x82\x83\x84", "not valid utf-8"),
        ({"format": 99}, "newer"),
        (
            {"format": 1, "events": [{}], "receipt": {**VECTORS["receipt"], "game": "\ud800"}},
            "names no game",
        ),
        ({"format": "1"}, "$.format"),
        ({"format": 1, "events": [1]}, "not a game's record"),
        ({"code": "game_not_found", "detail": "x"}, "refusal (game_not_found)"),
    ],
)
def test_a_damaged_file_exits_2_with_the_cause(verify, content, cause):
    result = verify(content)
    assert (result.exit_code, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert cause in result.stderr


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    assert "64 MiB" in invoke("verify", tmp_path / "huge").stderr


def test_the_key_is_checked_only_when_it_is_given(game, verify):
    record, key = game.get("/record"), game.receipts[0]["key"]
    unchecked = verify(record).stdout
    assert key in unchecked
    assert "unchecked" in unchecked
    assert [verify(record, "--key", k).exit_code for k in (key.upper(), "0" * 64, "zz")] == [
        0,
        1,
        2,
    ]


def test_receipts_in_each_form_that_a_player_keeps(game, verify, tmp_path):
    record, last = game.get("/record"), game.receipts[-1]
    cut = signed_anew({**record, "events": record["events"][:4]})
    kept = tmp_path / "kept.json"
    lines = "\n".join(map(json.dumps, game.receipts))
    for text in [*map(json.dumps, (last, [last], {"receipts": [last]}, game.get())), lines]:
        kept.write_text(text, "utf-16")
        assert [verify(r, "--receipt", kept).exit_code for r in (record, cut)] == [0, 1]
    kept.write_text("{}")
    assert verify(record, "--receipt", kept).exit_code == 2


def test_a_record_cannot_write_to_the_terminal(game, verify):
    record = game.get("/record")
    record["events"][1]["personal"]["name"] = "\x1b[2J\x9b[red]"
    record["receipt"]["game"] = "\x1b[2J"
    result = verify(record, "--round", 1)
    assert (result.exit_code, "cannot be trusted as far as" in result.output) == (1, True)
    assert not {"\x1b", "\x9b"} & set(result.output)


def test_one_command_gives_the_account_of_a_round_and_the_verdict(service, verify, tmp_path):
    game = service.create("[red]Ann", "Bob", hands=["KC 2C", "3D 4D"], rules={"max_rounds": 2})
    game.play()
    (tmp_path / "kept").write_text(json.dumps(game.receipts * 200))
    online = service.war("audit", game.id, "--round", 1, "--receipt", tmp_path / "kept")
    for output in (online.stdout, verify(game.get("/record"), "--round", 1).stdout):
        assert "[red]Ann collects 2 cards" in output
        assert "VERIFIED" in output
    missing = service.war("audit", "nonsense")
    assert (online.returncode, missing.returncode) == (0, 1)
    assert "no game with this id" in missing.stderr


def test_the_example_verifier_agrees(game, tmp_path):
    record = game.get("/record")
    assert record["receipt"]["hash"] in example_verifier(record, tmp_path).stdout
    reshuffled = next(e for e in record["events"] if e["type"] == "pile_reshuffled")
    reshuffled["hidden"]["cards"].reverse()
    told = example_verifier(record, tmp_path).stderr
    assert told == f"Version {reshuffled['version']}: the reshuffle is wrong.\n"
    record["events"][2]["time"] = "2020-01-01T00:00:00.000Z"
    assert example_verifier(record, tmp_path).stderr == "Version 3: the hash is wrong.\n"
    assert len(EXAMPLE_VERIFIER.read_text().splitlines()) < 65


def test_a_slip_in_the_arguments_is_not_a_failed_game(game, verify, tmp_path):
    record = game.get("/record")
    for slip, cause in [
        (["--round", 999], "up to round"),
        (["--receipt", tmp_path / "record.json"], "itself"),
    ]:
        result = verify(record, *slip)
        assert (result.exit_code, cause in result.stderr) == (2, True)
