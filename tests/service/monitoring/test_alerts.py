"""The rules in deploy/, in promtool as they are, and in a real Prometheus with short durations."""

import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import httpx
import pytest
import yaml

from events.redis import keys
from tests.browser.programs import required_program
from tests.support.metrics import scrape
from tests.support.process import Service
from tests.support.redis_server import RedisServer, free_port
from tests.support.waiting import eventually

ROOT = Path(__file__).parents[3]
ALERTS = ROOT / "deploy/alerts.yml"
RULES = yaml.safe_load(ALERTS.read_text())["groups"][0]["rules"]

HEALTHY = {
    "up": "1",
    "war_store_up": "1",
    'war_store_fault{cause="login"}': "0",
    "war_redis_memory_free_bytes": "11",
    "war_redis_memory_limit_bytes": "100",
    "war_backup_age_seconds": "90000",
    'war_webhook_needs_care{webhook="w"}': "0",
    'war_webhook_parked{webhook="w"}': "0",
    'war_build_info{version="3"}': "1",
    'war_gauges_unread{source="memory"}': "1",
    # A busy projection, which is never quite current.
    'war_projection_behind{projection="p"}': "300",
    'war_projection_position{projection="p"}': "+",
}
"""Each series' value. `+` is one that keeps rising."""
CASES = [
    ({}, set()),
    ({"up": "0"}, {"WarNodeDown", "WarAllNodesDown"}),
    (
        {
            "war_store_up": "0",
            'war_store_fault{cause="login"}': "1",
            'war_store_failures_total{cause="login"}': "+",
        },
        {"WarStoreDown"},
    ),
    ({'war_store_fault{cause="memory_full"}': "1"}, {"WarStoreFull"}),
    ({'war_store_failures_total{cause="memory_full"}': "+"}, {"WarStoreFull"}),
    ({"war_redis_memory_free_bytes": "9"}, {"WarStoreNearlyFull"}),
    ({'war_store_failures_total{cause="archive"}': "+"}, {"WarStoreFailing"}),
    ({"war_audit_failed_games": "1"}, {"WarAuditFailed"}),
    ({"war_audit_failures_total": "+"}, {"WarAuditFailed"}),
    ({"war_projection_skipped_games": "1"}, {"WarGamesUnreadable"}),
    ({'war_actions_total{outcome="game_damaged"}': "+"}, {"WarGamesUnreadable"}),
    ({"war_audit_lag_seconds": "4000"}, {"WarAuditBehind"}),
    ({'war_projection_state{projection="p",state="failing"}': "1"}, {"WarProjectionStuck"}),
    ({'war_projection_position{projection="p"}': "7"}, {"WarProjectionStuck"}),
    (
        {
            'war_projection_behind{projection="p"}': "200000",
            'war_projection_state{projection="p",state="current"}': "1",
        },
        {"WarProjectionBehind"},
    ),
    (
        {
            'war_projection_position{projection="p"}': "7",
            'war_projection_state{projection="p",state="building"}': "1",
        },
        {"WarProjectionStillBuilding"},
    ),
    ({"war_clock_lag_seconds": "40"}, {"WarClockLate"}),
    ({'war_server_errors_total{code="internal_error"}': "+"}, {"WarRequestsFailing"}),
    ({'war_server_errors_total{code="too_many_viewers"}': "+"}, {"WarOverloaded"}),
    ({'war_job_failures_total{job_name="j"}': "+"}, {"WarJobFailing"}),
    ({'war_gauges_unread{source="games"}': "1"}, {"WarGaugesUnread"}),
    ({'war_webhook_parked{webhook="w"}': "1"}, {"WarDeliveriesNeedCare"}),
    ({'war_group_parked{group="g"}': "1"}, {"WarDeliveriesNeedCare"}),
    ({"war_log_lag": "200000"}, {"WarLogBehind"}),
    ({"war_log_unsigned": "2000"}, {"WarLogBehind"}),
    ({"war_log_earlier_origins": "+"}, {"WarLogNewOrigin"}),
    ({'war_log_witness_up{witness="w"}': "0"}, {"WarWitnessFailing"}),
    ({"war_backup_age_seconds": "Inf"}, set()),
    ({"war_backup_age_seconds": "Inf"}, {"WarBackupOld"}, 25),
    ({"war_disputes_oldest_age_seconds": "300000"}, {"WarDisputeWaiting"}),
    ({'war_build_info{version="4"}': "1"}, {"WarVersionsDiffer"}),
]
"""What differs from a healthy service, the alerts that fire, and after how many hours if not 7."""


def program(name):
    return required_program([name], "Install Debian's package prometheus.")


def promtool(*arguments):
    ran = subprocess.run([program("promtool"), *arguments], capture_output=True, text=True)
    assert ran.returncode == 0, ran.stdout + ran.stderr


def as_promtool_test(changes, firing, hours=7):
    def series(name, value):
        name, _, labels = name.rstrip("}").partition("{")
        return {
            "series": f'{name}{{job="war",instance="a",{labels}}}',
            "values": ("0+1" if value == "+" else f"{value}+0") + f"x{hours * 60}",
        }

    expected = [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in firing]
    query = 'group by (alertname) (ALERTS{alertstate="firing"})'
    return {
        "interval": "1m",
        "input_series": [series(*each) for each in (HEALTHY | changes).items()],
        "promql_expr_test": [{"expr": query, "eval_time": f"{hours}h", "exp_samples": expected}],
    }


def test_promtool_takes_the_rules_and_each_fires_for_its_own_trouble_alone(tmp_path):
    assert set().union(*(case[1] for case in CASES)) == {rule["alert"] for rule in RULES}
    promtool("check", "config", "--lint-fatal", ROOT / "deploy/prometheus.yml")
    tests = [as_promtool_test(*case) for case in CASES]
    file = {"rule_files": [str(ALERTS)], "evaluation_interval": "1h", "tests": tests}
    (tmp_path / "tests.yml").write_text(yaml.dump(file))
    promtool("test", "rules", tmp_path / "tests.yml")


def test_each_rule_says_what_to_do_and_uses_metrics_that_exist_and_are_documented(app):
    assert [rule["alert"] for rule in RULES if not rule["annotations"].get("action")] == []
    offered = set(re.findall(r"# TYPE (war_\w+)", app.call("GET", "/metrics").text))
    offered = {name for name in offered if not name.endswith("_created")}
    offered |= {"war_redis_memory_free_bytes", "war_redis_memory_limit_bytes"}  # Not on fakeredis.
    assert set(re.findall(r"war_\w+", ALERTS.read_text())) - offered == set()
    assert offered - set(re.findall(r"war_\w+", (ROOT / "docs/monitoring.md").read_text())) == set()


@pytest.fixture
def watched(tmp_path, start):
    """A service, its Redis, and a function that gives the names of the alerts that fire."""
    prometheus, address = program("prometheus"), f"127.0.0.1:{free_port()}"
    with RedisServer(tmp_path / "redis") as redis, Service(tmp_path, redis_url=redis.url) as node:
        rules = re.sub(r"for: \d+[mh]", "for: 2s", ALERTS.read_text())
        (tmp_path / "alerts.yml").write_text(re.sub(r"\[\d+m\]", "[5s]", rules))
        config = (ROOT / "deploy/prometheus.yml").read_text().replace("15s", "1s")
        (tmp_path / "prometheus.yml").write_text(config.replace("8000", str(node.port)))
        options = [f"--web.listen-address={address}", "--scrape.discovery-reload-interval=100ms"]
        start(
            prometheus,
            "--config.file=prometheus.yml",
            "--storage.tsdb.path=tsdb",
            *options,
            cwd=tmp_path,
        )

        def query(text):
            with suppress(httpx.TransportError):
                reply = httpx.get(
                    f"http://{address}/api/v1/query", params={"query": text}, trust_env=False
                )
                return reply.json()["data"]["result"] if reply.is_success else None

        def firing():
            return {row["metric"]["alertname"] for row in query('ALERTS{alertstate="firing"}')}

        eventually(lambda: query("war_store_up") and query("absent(ALERTS)"), 60)
        yield node, redis, firing


def test_a_real_prometheus_is_quiet_on_a_healthy_service_and_fires_for_each_fault(watched):
    node, redis, firing = watched
    games, until = 0, time.monotonic() + 6
    while time.monotonic() < until:
        node.played(rules={"max_rounds": 5})
        games += 1
        assert firing() == set()
        time.sleep(0.1)
    eventually(lambda: scrape(node)["war_audits_total"] == games)

    # Nobody asks for this game's audit, and its play reads only the snapshot.
    game = node.create(rules={"max_rounds": 5})
    game.play(rounds=2)
    eventually(lambda: not scrape(node)["war_projection_lag"])
    redis.client.xdel(keys.of_game(game.id).stream, "5-0")
    game.play()
    redis.client.hset(keys.CHECKPOINT("standings", "live"), "version", 99)
    eventually(lambda: firing() >= {"WarAuditFailed", "WarProjectionStuck"})

    assert "WarStoreFull" not in firing()
    redis.client.config_set("maxmemory", 1)
    eventually(lambda: "WarStoreFull" in firing())

    assert "WarStoreDown" not in firing()
    redis.kill()
    eventually(lambda: "WarStoreDown" in firing())
