"""A write that Redis did not finish changes nothing, at the next start or any later one."""

import json
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from redis import Redis

from service.runtime.embedded_redis.aof import drop_torn_write
from tests.support.api import public
from tests.support.process import Service, war
from tests.support.redis_server import (
    RedisServer,
    free_port,
    mend_aof,
    newest_aof,
    program,
    with_redis_on_path,
)
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[3]
EXEC = b"*1\r\n$4\r\nEXEC\r\n"
SCRIPT = "redis.call('XADD', 's', '*', 'f', ARGV[1]) redis.call('SET', 'k', ARGV[1])"
LOOKS_LIKE_AN_END = "redis.call('HSET', 'h', 'exec', 'Exec', 'f', ARGV[1], 'EXEC', 'x')"


@pytest.fixture
def written(tmp_path):
    """A real file's bytes, and the offsets at which its writes end."""
    with RedisServer(tmp_path) as redis:
        ends = []
        for write in (SCRIPT, SCRIPT, LOOKS_LIKE_AN_END, f"{LOOKS_LIKE_AN_END} {SCRIPT}"):
            redis.client.eval(write, 0, b"a value\r\nthat ends in zeros\0\0")
            ends.append(newest_aof(tmp_path).stat().st_size)
    return newest_aof(tmp_path).read_bytes(), ends


@pytest.mark.parametrize(("mend", "step"), [(drop_torn_write, 1), (mend_aof, 7)])
@pytest.mark.parametrize("zeros", ["none", "to the write's end", "a page"])
def test_wherever_the_file_is_cut_the_whole_writes_remain(tmp_path, written, mend, step, zeros):
    content, ends = written
    in_the_last_command = range(ends[-1] - len(EXEC), ends[-1])
    for cut in {*range(ends[-1], ends[0] - 1, -step), *in_the_last_command}:
        whole, following = max(e for e in ends if e <= cut), min(e for e in ends if e >= cut)
        tail = {"none": 0, "to the write's end": following - cut, "a page": 4096}[zeros]
        newest_aof(tmp_path).write_bytes(content[:cut] + bytes(tail))
        mend(tmp_path)
        assert newest_aof(tmp_path).read_bytes() == content[:whole], cut


@pytest.mark.parametrize("mend", [drop_torn_write, mend_aof])
def test_damage_before_the_end_never_costs_the_writes_after_it(tmp_path, written, mend):
    content, ends = written
    left_open = content[: ends[1] - len(EXEC)] + content[ends[1] :]
    overlong = content.replace(b"$4\r\nXADD", b"$9999\r\nXADD", 1)
    for damaged in (left_open, overlong, content[: ends[0]] + b"rubbish" + content[ends[0] :]):
        newest_aof(tmp_path).write_bytes(damaged)
        mend(tmp_path)
        assert newest_aof(tmp_path).read_bytes() == damaged
    newest_aof(tmp_path).write_bytes(left_open + content[ends[0] : ends[1] - 30])
    mend(tmp_path)
    assert newest_aof(tmp_path).read_bytes() == left_open


@pytest.mark.parametrize(
    ("folder", "name"), [("appendonlydir", "war.aof"), (".my logs", 'é "type i".aof')]
)
def test_the_script_finds_the_file_whatever_redis_calls_it(tmp_path, folder, name):
    with RedisServer(tmp_path, appenddirname=folder, appendfilename=name) as redis:
        redis.client.bgrewriteaof()
        eventually(lambda: not (tmp_path / folder / f"{name}.1.incr.aof").exists())
        redis.client.eval(SCRIPT, 0, "whole"), redis.client.eval(SCRIPT, 0, "torn")
        redis.kill()
        file = tmp_path / folder / f"{name}.2.incr.aof"
        file.write_bytes(file.read_bytes()[:-1])
        mend_aof(tmp_path)
        assert redis.start().client.get("k") == b"whole"


def test_the_script_takes_a_new_folder_and_refuses_a_missing_one(tmp_path, capfd):
    mend_aof(tmp_path)
    with pytest.raises(subprocess.CalledProcessError):
        mend_aof(tmp_path / "mistyped")
    assert "mistyped" in capfd.readouterr().err


def test_the_documented_systemd_line_leaves_the_sandbox_but_does_not_mend_as_root():
    """Debian's unit has `NoExecPaths=/`, which only a leading `+` lifts."""
    line = re.search(r"^ExecStartPre=(.*)", (ROOT / "docs/redis.md").read_text(), re.MULTILINE)[1]
    assert line.startswith("+/usr/sbin/runuser -u redis -- ")


def tear_the_last_play(folder, zeros=0):
    content = newest_aof(folder).read_bytes()
    flips = content.index(b"card_flipped"), content.rindex(b"card_flipped")
    newest_aof(folder).write_bytes(content[: sum(flips) // 2] + bytes(zeros))


@pytest.mark.parametrize("zeros", [0, 4096])
def test_a_half_written_play_stays_gone_through_two_restarts(tmp_path, zeros):
    with Service(tmp_path, workers=1) as service:
        token, game = service.token("feed"), service.create()
        game.deal(), game.play(rounds=5)
        service.stop()
        game.receipts.pop()
        tear_the_last_play(tmp_path / "data/redis", zeros)
        service.start()
        assert game.view()["version"] == 4
        game.flip(1), game.flip(0)
        events = game.events()
        service.stop(), service.start()
        assert (game.events(), game.audit()["verdict"]) == (events, "consistent")
        assert service.feed(token)[0] == public(events)
        assert service.war("doctor").returncode == 0
    assert service.log.read_text().count("Dropped a half-written end") == 1


def test_a_file_damaged_in_the_middle_is_refused_with_its_cause_and_kept(tmp_path):
    with Service(tmp_path, workers=1) as service:
        service.played()
    file = newest_aof(tmp_path / "data/redis")
    file.write_bytes(damaged := file.read_bytes().replace(b"*1\r\n", b"#1\r\n?", 1))
    refused = war("serve", env=service.environment())
    assert (refused.returncode, "Bad file format" in refused.stderr) == (1, True)
    assert file.read_bytes() == damaged


def test_the_doctor_finds_a_store_that_a_torn_write_has_hit(tmp_path):
    with (
        RedisServer(tmp_path / "redis", aof_load_truncated="yes") as redis,
        Service(tmp_path, redis_url=redis.url, workers=1) as service,
    ):
        sound, game = service.create(), service.create()
        game.deal(), game.play(rounds=5)
        redis.kill(), tear_the_last_play(redis.folder), redis.start()
        game.flip(1)
        redis.kill(), redis.start()
        if game.audit([])["verdict"] == "consistent" and game.view()["version"] == 5:
            pytest.fail("this Redis mends the file by itself, so the test needs another way")
        examined = service.war("doctor", "--json")
    findings = {f["check"]: f["text"] for f in json.loads(examined.stdout)["findings"]}
    # The background audit may have come to the game by now.
    assert findings.keys() - {"audits"} == {"aof-load-truncated", "feed", "games"}
    assert (game.id in findings["games"], sound.id in findings["games"]) == (True, False)
    assert "After a torn write" in findings["feed"]


def test_the_compose_files_redis_mends_and_is_set_up_as_the_doctor_wants(tmp_path, written):
    content, ends = written
    newest_aof(tmp_path).write_bytes(content[: ends[-1] - 20])
    service = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]["redis"]
    port = free_port()
    assert "./deploy/mend-aof.sh:/mend-aof.sh:ro" in service["volumes"]
    line = (
        service["command"][-1]
        .replace(" /mend-aof.sh /data", f" {ROOT}/deploy/mend-aof.sh {tmp_path}")
        .replace(
            "docker-entrypoint.sh redis-server", f"{program().path} --bind 127.0.0.1 --port {port}"
        )
    )
    command = [*service["command"][:-1], line]
    with subprocess.Popen(command, cwd=tmp_path, env=with_redis_on_path()) as redis:
        try:
            url = f"redis://127.0.0.1:{port}"
            eventually(lambda: war("doctor", "--redis-url", url).returncode == 0)
            with Redis.from_url(url) as client:
                assert client.info("memory")["maxmemory"] == 1 << 30
        finally:
            redis.kill()
    assert newest_aof(tmp_path).read_bytes() == content[: ends[-2]]
