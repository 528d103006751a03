"""Clients that are generated from the OpenAPI document."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.browser.programs import required_program

PROGRAMS = Path(__file__).with_name("generated")
PACKAGES = ["openapi-typescript@7.13.0", "openapi-fetch@0.17.0", "typescript@5.9.3"]


@pytest.fixture
def run(service, tmp_path):
    (tmp_path / "openapi.json").write_bytes(service.call("GET", "/openapi.json").content)
    # The Python generator looks for ruff on PATH.
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"PATH": path, "PYTHONPATH": str(tmp_path)}

    def run(*command):
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    return run


def check_the_game_of(program, service, run):
    game, winner, *flipped = run(sys.executable, PROGRAMS / program, service.url).split()
    events = service.get(f"/v1/games/{game}/events")["events"]
    assert winner == str(events[-1]["data"]["winner"])
    assert flipped == [event["data"]["card"] for event in events if "card" in event["data"]]


def test_a_python_client_plays_a_game(service, run):
    run("openapi-python-client", "generate", "--path=openapi.json", "--meta=none",
        "--output-path=war_client", "--fail-on-warning")  # fmt: skip
    check_the_game_of("play.py", service, run)


def test_openapi_generators_client_plays_a_game(service, run):
    required_program(["java"], "The generator is written in it.")
    run("openapi-generator-cli", "generate", "-g", "python", "--package-name", "war_client",
        "-i", f"{service.url}/openapi-without-webhooks.json")  # fmt: skip
    check_the_game_of("play_openapi_generator.py", service, run)


def test_a_typescript_client_type_checks(run, tmp_path):
    required_program(["npm"], "Install Node.")
    shutil.copy(PROGRAMS / "play.ts", tmp_path)
    run("npm", "install", "--prefix=.", "--no-audit", "--no-fund", "--prefer-offline", *PACKAGES)
    run("node_modules/.bin/openapi-typescript", "openapi.json", "--output", "war.d.ts")
    run("node_modules/.bin/tsc", "--strict", "--noEmit", "--target", "es2022",
        "--moduleResolution", "bundler", "play.ts")  # fmt: skip
