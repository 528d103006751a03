"""`war serve` on its embedded Redis, and the commands that share its data folder."""

import json
import os
import pty
import re
import shutil
import signal
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import httpx
import psutil
import pytest

from service.runtime import children
from service.runtime.embedded_redis.redis_program import Program
from tests.support.process import WAR, Service, environment, war
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[3]


def gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    return all(map(is_gone, processes))


def test_ctrl_c_leaves_no_process_and_a_restart_has_every_game(tmp_path):
    # Long, and with spaces: too long for a Unix socket's path.
    with Service(tmp_path / ("a long name " * 10)) as service:
        game = service.played()
        record, processes = game.get("/record"), service.descendants()
        assert service.stop(signal.SIGINT) == 0
        assert len(processes) == 4
        assert gone(processes)
        service.start()
        assert game.get("/record") == record


def test_the_three_calls_that_it_prints_work(service, tmp_path):
    create, play, replay = (
        line for line in service.output.read_text().splitlines() if "curl " in line
    )

    def run(line):
        return json.loads(
            subprocess.run(line, shell=True, capture_output=True, cwd=tmp_path).stdout or "{}"
        )

    created = run(create)
    run(play.replace("ID", created["game"]["id"]).replace("HOST_TOKEN", created["tokens"]["host"]))
    assert run(replay.replace("ID", created["game"]["id"]))["game"]["round"] == 2


def test_a_port_or_a_folder_in_use_is_one_line(service, tmp_path):
    port = service.war("serve", "--data-dir", tmp_path)
    folder = service.war("serve", "--port", 0)
    for refused, cause in (
        (port, f"Port {service.port} is in use"),
        (folder, "is in use by another"),
    ):
        assert refused.returncode == 1
        assert refused.stderr.count("\n") == 1
        assert cause in refused.stderr


def test_a_redis_that_dies_is_started_again_with_nothing_lost(tmp_path):
    with Service(tmp_path) as service:
        game = service.played()
        next(p for p in service.descendants() if "service.runtime.server" not in p.cmdline()).kill()
        eventually(lambda: "started again" in service.log.read_text())
        assert game.audit()["verdict"] == "verified"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a child that its parent died")
def test_a_launcher_that_is_killed_takes_the_rest_with_it(tmp_path):
    with Service(tmp_path) as service:
        game, processes = service.played(), service.descendants()
        service.stop(signal.SIGKILL)
        eventually(lambda: gone(processes))
        service.start()
        assert game.audit()["verdict"] == "verified"


def test_tokens_are_made_listed_and_revoked_whether_it_runs_or_not(tmp_path):
    service = Service(tmp_path)
    assert service.war("token", "list").returncode == 2
    with ThreadPoolExecutor(3) as pool:
        admin, support, feed = pool.map(service.token, ("admin", "support", "feed"))
    with service:
        game = service.create()
        game.deal()
        shown = ["hand" in game.view(token)["seats"][0] for token in (admin, support, feed)]
        assert shown == [True, False, False]
        listed = service.war("token", "list", "--json").stdout
        assert admin not in listed
        ids = {token["role"]: token["id"] for token in json.loads(listed)["tokens"]}
        assert [
            service.war("token", "revoke", id).returncode for id in (ids["admin"], feed, feed)
        ] == [0, 0, 1]
        assert [
            service.call("GET", game.path, token=t).status_code for t in (admin, support, feed)
        ] == [401, 200, 401]


def test_a_copy_of_a_running_folder_is_not_mistaken_for_it(service, tmp_path):
    shutil.copytree(
        service.settings["data_dir"], tmp_path / "copy", ignore=shutil.ignore_patterns("*.sock")
    )
    token = war(
        "token", "create", "--role", "admin", "--data-dir", tmp_path / "copy"
    ).stdout.strip()
    assert token.startswith("war_admin_")
    assert service.call("GET", "/v1/feed", token=token).status_code == 401


def test_a_folder_is_opened_only_by_a_server_that_can_read_it():
    maker = Program("", "redis-server", (8, 8, 0))
    others = [
        ("redis-server", (8, 8, 0)),
        ("redis-server", (9, 0, 0)),
        ("redis-server", (7, 0, 15)),
        ("valkey-server", (9, 1, 0)),
    ]
    assert [Program("", *other).can_open(maker) for other in others] == [True, True, False, False]


def test_simulate():
    played = war("simulate", "--games", 5, "--players", 3, "--rules", '{"max_rounds": 4}', "--json")
    figures = json.loads(played.stdout)
    assert (figures["games"], figures["max_rounds"], len(figures["wins_by_seat"])) == (5, 4, 3)
    refused = war("simulate", "--rules", '{"war_cards": 9}')
    assert (refused.returncode, "war_cards" in refused.stderr) == (2, True)


def test_the_wheel_holds_every_file_and_serves_outside_the_checkout(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
    sources = [
        path
        for package in ("events", "projections", "service")
        for path in (ROOT / package).rglob("*.*")
    ]
    assert [
        p
        for p in sources
        if p.suffix != ".pyc" and not (tmp_path / "site" / p.relative_to(ROOT)).exists()
    ] == []
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    monkeypatch.chdir(tmp_path)
    # Neither of these, which may lie in any folder, is to be run.
    for stranger in ("gunicorn.conf.py", "events.py"):
        (tmp_path / stranger).write_text("raise SystemExit(9)")
    with Service(tmp_path) as service:
        assert service.played().audit()["verdict"] == "verified"
        assert service.call("GET", "/docs").status_code == 200


def test_a_token_is_not_made_in_a_stray_folder(tmp_path):
    assert war("token", "create", "--role", "feed", cwd=tmp_path).returncode == 2
    assert list(tmp_path.iterdir()) == []


def test_a_terminal_gets_short_lines_in_which_text_stays_text(tmp_path):
    ours, theirs = pty.openpty()
    folder = tmp_path / "\x1b[2J"
    env = environment(data_dir=tmp_path / "data", port=0, workers=1) | {"TMPDIR": str(folder)}
    folder.mkdir()
    serve = children.start([WAR, "serve"], env=env, stdout=theirs, stderr=theirs)
    with os.fdopen(ours) as screen, ExitStack() as stack:
        stack.callback(children.stop, serve)
        url = screen.readline().split()[-1]
        for path in ("/", "/v1/keys", "/v1/games/none"):
            httpx.get(url + path, trust_env=False)
        shutil.rmtree(folder)
        logged = (line[9:] for line in screen if re.match(r"\d\d:\d\d:\d\d ", line))
        assert re.fullmatch(r"200 GET +/v1/keys +\d+ ms\n", next(logged))
        assert re.fullmatch(r"404 GET +/v1/games/<game> +\d+ ms game_not_found\n", next(logged))
        assert next(logged).startswith(f"warning: {tmp_path}/\\x1b[2J/war-metrics-")
    os.close(theirs)
