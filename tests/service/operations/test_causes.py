"""What stops Redis from taking writes is named: in the reply, readiness, metrics and the log."""

import json
import logging
import re
import resource
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from events.errors import Refused, Unavailable
from events.redis import keys, permissions, topology
from events.redis.client import RedisClient
from events.store import redis_store
from service.monitoring.logs import JsonHandler
from tests.support.api import ok, refusal
from tests.support.app import SECRET, App
from tests.support.damage import findings
from tests.support.process import Service, environment, war
from tests.support.redis_server import RedisServer, free_port, newest_aof
from tests.support.waiting import eventually

TWO = {"seats": ["Ann", "Bob"]}


@pytest.fixture
def redis(tmp_path):
    with RedisServer(tmp_path / "redis") as server:
        server.client.execute_command("ACL", "SETUSER", "war", "on", ">hunter2", "~war:*", "+@all")
        server.login_url = server.url.replace("//", "//war:hunter2@")
        yield server


def change_password(redis, monkeypatch):
    redis.client.execute_command("ACL", "SETUSER", "war", "resetpass", ">another")
    redis.client.client_kill_filter(user="war")


def forbid_a_command(redis, monkeypatch):
    redis.client.execute_command("ACL", "SETUSER", "war", "-xadd")


def demote(redis, monkeypatch):
    redis.client.replicaof("127.0.0.1", free_port())


def fail_a_snapshot(redis, monkeypatch):
    (redis.folder / "dump.rdb").mkdir()
    redis.client.config_set("save", "3600 1"), redis.client.bgsave()
    eventually(lambda: redis.client.info("persistence")["rdb_last_bgsave_status"] == "err")


def mistype_a_key(redis, monkeypatch):
    redis.client.set(keys.DEADLINES(0), "text")


def break_a_script(redis, monkeypatch):
    monkeypatch.setattr(redis_store._APPEND, "source", "return nothing.here")
    monkeypatch.setattr(redis_store._APPEND, "sha", "0" * 40)


@pytest.mark.parametrize(
    ("fault", "cause", "word"),
    [
        (change_password, "login", "WRONGPASS"),
        (forbid_a_command, "permission", "NOPERM"),
        (demote, "read_only", "READONLY"),
        (fail_a_snapshot, "persistence", "MISCONF"),
        (mistype_a_key, "wrong_type", "WRONGTYPE"),
        (break_a_script, "script", "Lua script"),
    ],
)
def test_a_cause_is_named_everywhere_and_logged_once(
    redis, tmp_path, monkeypatch, capsys, fault, cause, word
):
    app = App(RedisClient(topology.from_url(redis.login_url, 2)), tmp_path)
    assert app.get("/readyz") == {"status": "ok"}
    assert "war_store_up 1" in app.call("GET", "/metrics").text
    monkeypatch.setattr(logging.root, "handlers", [JsonHandler()])
    fault(redis, monkeypatch)

    for request in [("POST", "/v1/games", TWO), ("GET", "/readyz")] * 2:
        response = app.call(*request)
        assert refusal(response) == (503, "store_unavailable")
        assert word in response.json()["detail"]
        assert "127.0.0.1" not in response.text
    metrics = app.call("GET", "/metrics").text
    assert re.findall(r'war_store_fault{cause="(\w+)"} 1', metrics) == [cause]
    assert "war_store_up 0" in metrics
    assert f'war_store_failures_total{{cause="{cause}"}} 5' in metrics
    (line,) = map(json.loads, capsys.readouterr().err.splitlines())
    assert (line["cause"], bool(line["said"])) == (cause, True)

    examined = war("doctor", env=environment(redis_url=redis.login_url, secret=SECRET))
    assert (examined.returncode, word in examined.stdout + examined.stderr) == (1, True)
    assert "hunter2" not in examined.stdout + examined.stderr + json.dumps(line)


def test_a_primary_that_steps_down_is_not_said_to_refuse_a_command(redis):
    store = RedisClient(topology.from_url(redis.url, 20))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(store.send, "war:any", ("WAIT", 1, 10_000))
        eventually(lambda: redis.client.info("clients")["blocked_clients"])
        redis.client.replicaof("127.0.0.1", free_port())
    assert (waiting.exception().cause, "UNBLOCKED" in waiting.exception().said) == (
        "unreachable",
        True,
    )


def test_another_clients_long_script_is_not_blamed_on_the_services_own(redis, tmp_path):
    app = App(RedisClient(topology.from_url(redis.login_url, 2)), tmp_path)
    redis.client.config_set("busy-reply-threshold", 1)
    with socket.create_connection(("127.0.0.1", redis.port)) as other:
        other.sendall(b'EVAL "while true do end" 0\r\n')
        eventually(lambda: not app.call("GET", "/readyz").is_success)
        response = app.call("POST", "/v1/games", TWO)
        assert (refusal(response), "(BUSY)" in response.text) == ((503, "store_unavailable"), True)
        assert 'war_store_fault{cause="busy"} 1' in app.call("GET", "/metrics").text
        examined = war("doctor", env=environment(redis_url=redis.login_url, secret=SECRET))
        assert (examined.returncode, "(BUSY)" in examined.stderr) == (1, True)
        redis.client.script_kill()
        other.recv(1)
    assert app.get("/readyz") == {"status": "ok"}


@pytest.mark.parametrize("word", ["script", "cluster", "WRONGTYPE"])
def test_arguments_that_redis_quotes_do_not_decide_the_cause(real_store, word):
    with pytest.raises(Unavailable) as refused:
        real_store.call("RENAMED-AWAY", "key", word)
    assert refused.value.cause == "command"


def test_one_games_mistyped_key_is_a_warning_and_holds_up_no_other_game(app, redis_server):
    bad, good = app.create(turn_seconds=5), app.create(turn_seconds=5)
    bad.deal(), good.deal()
    redis_server.client.set(keys.of_game(bad.id).people, "text")
    assert refusal(app.call("GET", bad.path)) == (503, "store_unavailable")
    assert "wrong type" in app.node().get("/readyz")["warnings"][0]
    app.clock.advance(5)
    with pytest.raises(Refused, match="WRONGTYPE"):
        app.jobs.run_clock()
    assert good.view()["version"] > 4
    app.project()
    assert app.get("/v1/stats")["checkpoint"]["lag"] == 0
    (finding,) = findings(app, "games")
    assert bad.id in finding


def test_full_memory_is_a_warning_since_reads_and_archiving_go_on(app, redis_server):
    redis_server.client.config_set("maxmemory", 1)
    assert app.get("/readyz") == {"status": "ok", "warnings": ["Redis is out of memory."]}
    assert {"memory", "writes"} <= {finding.check for finding in app.services.doctor.examine()}


def test_on_a_full_disk_reads_go_on_and_writes_return_with_the_room(tmp_path):
    def limit_file_size(size):
        (redis,) = [child for child in service.descendants() if "-server" in child.name()]
        for pid in (redis.pid, service.process.pid):
            resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Service(tmp_path, rate_limit=600, log_level="warning") as service:
        game = service.played(
            hands=["AS 2C", "3C KS"], rules={"reshuffle": False, "max_rounds": 400}
        )
        limit_file_size(newest_aof(tmp_path / "data/redis").stat().st_size + 100)
        eventually(lambda: service.call("GET", "/readyz").json().get("code") == "store_full")
        for _ in range(10):
            full = service.call("POST", "/v1/games", TWO, headers={"Connection": "close"})
            assert (refusal(full), "disk is full" in full.text) == ((503, "store_full"), True)
            assert game.audit()["verdict"] == "verified"
        assert 'war_store_fault{cause="disk_full"} 1' in service.call("GET", "/metrics").text
        assert "disk is full" in service.war("doctor").stdout

        limit_file_size(resource.RLIM_INFINITY)
        eventually(lambda: service.call("GET", "/readyz").is_success)
        assert service.played().audit()["verdict"] == "verified"
        assert service.war("doctor").returncode == 0
    assert service.log.read_text().count('"cause": "disk_full"') == 1


@pytest.mark.parametrize("forbidden", [["config"], ["config", "info"]])
def test_the_doctor_says_what_it_could_not_check(redis, tmp_path, forbidden):
    redis.client.config_set("appendfsync", "no")
    redis.client.execute_command("ACL", "SETUSER", "war", *(f"-{name}" for name in forbidden))
    env = environment(redis_url=redis.login_url, secret=SECRET)
    examined = war("doctor", env=env)
    assert examined.returncode == 1
    assert "unchecked: Could not check `appendfsync`" in examined.stdout
    assert json.loads(war("doctor", "--json", env=env).stdout)["unchecked"] == forbidden
    assert war("doctor", *(f"--skip={name}" for name in forbidden), env=env).returncode == 0


def test_the_commands_that_the_docs_list_are_enough(redis, tmp_path):
    page = (Path(__file__).parents[3] / "docs/redis.md").read_text()
    rules = re.search(r"ACL SETUSER war on >\S+ ([^`]*)```", page)[1].replace("\\", "").split()
    names = [re.match(r"(XGROUP |XINFO )?\w+", command)[0] for command in permissions.SERVING]
    assert {"+" + name.lower().replace(" ", "|") for name in names} - set(rules) == set()
    redis.client.execute_command("ACL", "SETUSER", "war", "reset", "on", ">hunter2", *rules)
    settings = {"archive_url": tmp_path / "archive", "rate_limit": 600, "feed_seconds": 0}
    with Service(tmp_path, redis_url=redis.login_url, workers=1, **settings) as service:
        token, group = service.token("admin"), "/v1/feed/groups/g"
        ok(service.call("PUT", group, token=token))
        service.match(service.register("Ann"), service.register("Bob"), listed=True)
        ids = [
            d["id"] for d in service.post(f"{group}/pull", {"consumer": "c"}, token)["deliveries"]
        ]
        service.post(f"{group}/ack", {"ids": ids}, token)
        service.call("DELETE", group, token=token)
        timed = service.create(turn_seconds=1, rules={"max_rounds": 1})
        timed.deal()
        eventually(lambda: service.get("/v1/stats")["games_ended"] == 2)
        service.get("/v1/standings"), service.get("/v1/games"), service.get("/readyz")
        backup = tmp_path / "backup"
        for command in (
            ["archive"],
            ["rebuild"],
            ["erase", "--name=Ann"],
            ["backup", backup],
            ["doctor"],
        ):
            ran = service.war(*command)
            assert ran.returncode == 0, ran.stdout + ran.stderr
    redis.client.flushall()
    assert service.war("restore", backup, "--archive-url", tmp_path / "other").returncode == 0
    refused = {entry["object"] for entry in redis.client.acl_log(128)}
    assert refused <= {"client|setinfo"}


def test_a_refusal_with_an_unlisted_code_is_the_services_fault(app, monkeypatch, capsys):
    def refuse():
        raise Refused("not_in_the_list", "Something.")

    monkeypatch.setattr(app.services.keyring, "current", refuse)
    monkeypatch.setattr(logging.root, "handlers", [JsonHandler()])
    assert refusal(app.call("GET", "/v1/keys")) == (500, "internal_error")
    assert json.loads(capsys.readouterr().err)["code"] == "not_in_the_list"
