"""The docs' worked examples, carried out on a copy of the source."""

import doctest
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from tests.released.pinned import Pinned
from tests.support.api import refusal
from tests.support.process import Service
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[1]
FIRST = Pinned("5d91ca9")


def side_of(hunk, sign):
    """A diff's hunk as it reads before the change if `sign` is "-", and after it if "+"."""
    return "".join(line[1:] for line in hunk.splitlines(keepends=True) if line[0] in (" ", sign))


@pytest.fixture
def follow(tmp_path, monkeypatch):
    """Makes a page's edits in a copy of the source, lints it, and has `war` run from there."""
    copy = tmp_path / "source"
    for package in ("events", "projections", "service"):
        shutil.copytree(ROOT / package, copy / package, ignore=shutil.ignore_patterns("*.pyc"))
    shutil.copy(ROOT / "pyproject.toml", copy)
    # The cache spares mypy the libraries. An edited file has another hash, and is checked anew.
    if (ROOT / ".mypy_cache").exists():
        shutil.copytree(ROOT / ".mypy_cache", tmp_path.parent / "mypy", dirs_exist_ok=True)

    def follow(page):
        text = (ROOT / "docs" / page).read_text()
        for path, source in re.findall(r"```python\n# (\S+)\n(.*?)```", text, re.DOTALL):
            with (copy / path).open("a") as file:
                file.write("\n\n" * bool(file.tell()) + source)
        for path, hunks in re.findall(r"```diff\n--- (\S+)\n(.*?)```", text, re.DOTALL):
            for hunk in hunks.split("@@\n"):
                old, new = side_of(hunk, "-"), side_of(hunk, "+")
                source = (copy / path).read_text()
                assert source.count(old) == 1, f"{page} no longer fits {path}: {old}"
                (copy / path).write_text(source.replace(old, new))
        for tool in (["ruff", "check"], ["mypy", "--cache-dir", str(tmp_path.parent / "mypy")]):
            ran = subprocess.run(
                [sys.executable, "-m", *tool], cwd=copy, capture_output=True, text=True
            )
            assert ran.returncode == 0, ran.stdout
        monkeypatch.setenv("PYTHONPATH", str(copy))

    return follow


def test_the_tutorial_runs_in_memory():
    text, names = (ROOT / "docs/tutorial.md").read_text(), {}
    for source in re.findall(r"```python\n# service/games/.*?\n(.*?)```", text, re.DOTALL):
        exec(source, names)
    sessions = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    examples = doctest.DocTestParser().get_doctest(sessions, names, "tutorial.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert (failed, attempted) == (0, text.count(">>> "))


def test_the_tutorials_aggregate_is_served_and_outlives_a_restore(follow, tmp_path):
    follow("tutorial.md")
    with Service(tmp_path / "first", workers=1) as service:
        token = service.token("app")
        for _ in range(2):
            sheet = service.post("/v1/sheets/friday", {"winner": "Ann"}, token)
        assert sheet == {"winners": ["Ann", "Ann"]}
        service.war("backup", tmp_path / "backup")
    secret = (tmp_path / "first/data/secret").read_text()
    restored = Service(tmp_path / "second", workers=1, secret=secret)
    assert restored.war("restore", tmp_path / "backup").returncode == 0
    with restored:
        refused = restored.call("POST", "/v1/sheets/friday", {"winner": "Bob"}, token)
        assert refusal(refused) == (409, "sheet_won")


def test_a_projection_is_one_file_and_one_line(follow, tmp_path):
    def depths(games):
        events = (event for game in games for event in game.events())
        return Counter(f"depth {e['data']['depth']}" for e in events if e["type"] == "war_declared")

    with Service(tmp_path, workers=1) as service:
        games = [service.played() for _ in range(3)]
        assert service.war("archive").returncode == 0
        service.stop()
        follow("projections.md")
        service.start()
        games.append(service.played())
        eventually(
            lambda: re.search(
                "war_depths +version 1  current   lag 0", service.war("projections").stdout
            )
        )
        assert json.loads(service.war("projections", "war_depths").stdout) == depths(games)


def test_an_event_gains_a_field_and_released_games_still_verify(follow, tmp_path):
    follow("evolving-events.md")
    with FIRST.unpack(tmp_path) as service:
        running = FIRST.games["running"]
        service.post(f"/v1/games/{running['id']}/actions", {"type": "play"}, running["host"])
        for name in ("archived", "ended", "running"):
            path, receipts = f"/v1/games/{FIRST.games[name]['id']}", FIRST.games[name]["receipts"]
            assert service.post(f"{path}/audit", {"receipts": receipts})["verdict"] == "verified"
        games = [
            service.played(format=n, hands=["AS 2C 3C 4C KS", "AH 2D 3D 4D 5S"]) for n in (2, 3)
        ]
        assert service.war("archive").returncode == 0
        collected = [
            e["data"] for game in games for e in game.events() if e["type"] == "pile_collected"
        ]
        assert [data.get("wars", "absent") for data in collected] == ["absent", 1]
        assert [game.audit()["verdict"] for game in games] == ["verified"] * 2
