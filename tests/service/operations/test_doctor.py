import json
import re
from pathlib import Path

import pytest

from service.operations.doctor.examination import CHECKS
from service.operations.doctor.servers import judge_server
from service.runtime.preparation import prepare_store
from service.settings import Settings
from tests.service.webhooks.test_webhooks import deliver
from tests.support.app import SECRET, App
from tests.support.process import Service, environment, war
from tests.support.receiver import Receiver
from tests.support.redis_server import RedisServer, free_port
from tests.support.terminal import invoke
from tests.support.waiting import eventually


def run(command, url, folder, *arguments, secret=SECRET):
    return war(
        command, *arguments, env=environment(redis_url=url, secret=secret, data_dir=folder, port=0)
    )


def test_each_unsafe_setting_is_a_finding_that_says_what_to_do(tmp_path):
    unsafe = {"appendonly": "no", "appendfsync": "everysec", "maxmemory_policy": "allkeys-lru"}
    with RedisServer(tmp_path, **unsafe) as redis:
        only_in_newer_servers = redis.client.config_get("aof-load-corrupt-tail-max-size")
        for name in only_in_newer_servers:
            redis.client.config_set(name, 4096)
        examined = run("doctor", redis.url, tmp_path, "--json")
        served = run("serve", redis.url, tmp_path)
    findings = {f["check"]: f["text"] for f in json.loads(examined.stdout)["findings"]}
    assert findings.keys() == {"eviction", "appendonly", "appendfsync", *only_in_newer_servers}
    assert all("Set `" in text for text in findings.values())
    assert (examined.returncode, served.returncode) == (1, 1)
    assert served.stderr == f"Error: {findings['eviction']}\n"


def test_webhooks_and_groups_that_need_care_are_findings(real_store, redis_server, tmp_path):
    def start(hosts):
        prepare_store(Settings(redis_url=redis_server.url, secret=SECRET, webhook_hosts=hosts))

    def findings():
        there = ("--redis-url", redis_server.url, "--data-dir", tmp_path)
        found = json.loads(invoke("doctor", "--json", "--skip=appendfsync", *there).stdout)
        return [re.split(r"\. |, last", each["text"])[0] for each in found["findings"]]

    app = App(real_store, tmp_path, webhook_hosts="127.0.0.1")
    admin, group = app.token("admin"), "/v1/feed/groups/ledger"
    start("127.0.0.1")
    with Receiver() as failing, Receiver() as gone:
        failing.subscribe(app, admin, "failing"), gone.subscribe(app, admin, "gone")
        failing.answer, gone.answer = 500, 410
        app.call(
            "PUT", group, {"max_attempts": 1, "ack_seconds": 1, "types": ["game_ended"]}, admin
        )
        app.played(rules={"max_rounds": 1})
        assert findings() == []
        while not app.get("/v1/webhooks/failing", admin)["parked"]:
            deliver(app, 24 * 3600)
    app.post(f"{group}/pull", {"consumer": "one"}, admin)
    eventually(lambda: app.get(f"{group}/parked", admin)["deliveries"])
    assert findings() == [
        "The webhook failing has parked deliveries: 1",
        "The webhook gone is disabled, since its receiver answered 410",
        "The group ledger has parked events: 1",
    ]
    start("")
    app.services.webhooks.note(app.services.webhooks.get("gone"), "missed", app.clock.now)
    host = gone.url.split("/")[2]
    assert findings()[2:4] == [
        f"The webhook gone sends nothing, since {host} is not in --webhook-hosts",
        "The webhook gone missed events that the feed dropped",
    ]


def test_every_finding_has_a_name_that_skip_takes():
    folder = Path(__file__).parents[3] / "service/operations/doctor"
    source = "".join(path.read_text() for path in folder.glob("*.py"))
    names = set(re.findall(r'(?:Finding|_forbidden)\(\s*"(\w+)"', source))
    names |= set(re.findall(r'"(\w+)": (?:self\.|partial\()', source))
    assert {"memory", "webhooks", "config"} <= names <= set(CHECKS)


@pytest.mark.parametrize("skipped", ["tournaments", "games"])
def test_a_check_that_is_skipped_reads_nothing_unless_it_is_fatal(app, monkeypatch, skipped):
    monkeypatch.setattr(app.services.tournaments, "ids", lambda: pytest.fail("they were read"))
    app.services.metadata.set("restoring", "1")
    assert "restore" in [each.check for each in app.services.doctor.examine([skipped, "restore"])]


def test_an_old_server_is_refused(app):
    (finding,) = judge_server({"redis_version": "6.2.14"}, app.services.settings)
    assert (finding.check, finding.fatal) == ("version", True)


def test_a_wrong_secret_stops_a_start_until_it_is_rotated_in(tmp_path):
    other = "another secret of 32 characters or more"
    with RedisServer(tmp_path) as redis:
        with Service(tmp_path, redis_url=redis.url) as service:
            game = service.create()
            assert service.war("doctor").stdout == "No problem was found.\n"
        for command in ("doctor", "serve"):
            refused = run(command, redis.url, tmp_path, secret=other)
            assert refused.returncode == 1
            assert "war secret rotate" in refused.stdout + refused.stderr
        assert run("secret", redis.url, tmp_path, "rotate", secret=other).returncode == 0
        with Service(tmp_path, redis_url=redis.url, secret=other) as game.api:
            game.play()
            assert [receipt["status"] for receipt in game.audit()["receipts"]] == ["matches"] * 2


@pytest.mark.parametrize("command", ["doctor", "serve", "rebuild"])
def test_data_in_a_newer_format_is_left_alone(redis_server, tmp_path, command):
    redis_server.client.hset("war:{meta}:store", "format", 99)
    refused = run(command, redis_server.url, tmp_path)
    assert (refused.returncode, "Upgrade `war`" in refused.stdout + refused.stderr) == (1, True)
    assert redis_server.client.dbsize() == 1


@pytest.mark.parametrize(
    ("url", "secret", "code", "cause"),
    [
        ("redis://:hunter2@127.0.0.1:{port}", SECRET, 1, "Connection refused"),
        ("redis://:hunter2/x@127.0.0.1:{port}", SECRET, 2, "escape"),
        ("http://:hunter2@127.0.0.1:{port}", SECRET, 2, "redis://"),
        ("redis://127.0.0.1:{port}", "hunter2", 2, "32 characters"),
        ("redis://127.0.0.1:{port}", "", 2, "WAR_SECRET"),
    ],
)
def test_a_bad_start_is_one_line_with_no_password(tmp_path, url, secret, code, cause):
    refused = run("serve", url.format(port=free_port()), tmp_path, secret=secret)
    assert (refused.returncode, refused.stderr.count("\n")) == (code, 1)
    assert cause in refused.stderr
    assert "hunter2" not in refused.stderr
