"""The operator's commands on a Cluster."""

import json

import pytest

from tests.support import certificates
from tests.support.app import SECRET
from tests.support.cluster import PARTITIONS, Cluster
from tests.support.nodes import app_at
from tests.support.process import environment, war
from tests.support.secured_redis import LOGIN, MARK


@pytest.fixture(scope="module")
def running(tmp_path_factory, certificate):
    with Cluster(tmp_path_factory.mktemp("cluster"), certificate, replicas=False) as cluster:
        yield cluster


def run(url, folder, *arguments, exits=0):
    result = war(*arguments, env=environment(redis_url=url, data_dir=folder, secret=SECRET))
    assert result.returncode == exits, result.stdout + result.stderr
    assert MARK not in result.stdout + result.stderr
    return result.stdout + result.stderr if exits else result.stdout


def test_doctor_looks_at_every_master(cluster, tmp_path):
    assert "No problem" in run(cluster.url, tmp_path, "doctor")
    last = cluster.members[-1]
    last("CONFIG", "SET", "maxmemory-policy", "allkeys-lru")
    try:
        assert "allkeys-lru" in run(cluster.url, tmp_path, "doctor", exits=1)
    finally:
        last("CONFIG", "SET", "maxmemory-policy", "noeviction")


def test_doctor_tells_a_url_for_one_server_from_a_clusters(cluster, tmp_path):
    query = cluster.url.partition("?")[2]
    for member in cluster.members[:2]:
        url = f"rediss://{LOGIN}{member.address}?{query}"
        assert "redis+cluster://" in run(url, tmp_path, "doctor", exits=1)


def test_a_wrong_password_or_certificate_is_explained(cluster, certificate, tmp_path):
    wrong = cluster.url.replace(MARK, f"{MARK}x")
    assert "invalid username-password" in run(wrong, tmp_path, "doctor", exits=1)
    stranger = certificates.make(tmp_path).file
    untrusted = f"{cluster.url.partition('?')[0]}?ssl_ca_certs={stranger}"
    assert "CERTIFICATE_VERIFY_FAILED" in run(untrusted, tmp_path, "doctor", exits=1)


def test_token_rebuild_archive_backup_and_restore(cluster, tmp_path):
    old, new, file = tmp_path / "old", tmp_path / "new", tmp_path / "war.backup"
    app = app_at(cluster.url, old, partitions=PARTITIONS)
    app.services.archive.announce()
    token = run(cluster.url, old, "token", "create", "--role", "admin").strip()
    players = [app.register("Ann"), app.register("Bob")]
    ended = [app.match(*players, rules={"max_rounds": 5}) for _ in range(4)]
    running = [app.create()]
    while len({game.id[0] for game in running}) < PARTITIONS:
        running.append(app.create())
    games = [*ended, *running]

    def state(node):
        records = [node.get(f"{game.path}/record", token) for game in games]
        feed = sorted(event["hash"] for event in node.feed(token)[0])
        return records, feed, node.get("/v1/standings")["standings"]

    app.project()
    before = state(app)
    assert json.loads(run(cluster.url, old, "rebuild", "--json"))["games"] == len(games)
    assert json.loads(run(cluster.url, old, "archive", "--json"))["archived"] == len(ended)
    assert state(app) == before
    assert json.loads(run(cluster.url, old, "backup", file, "--json"))["games"] == len(games)

    cluster.empty()
    assert json.loads(run(cluster.url, new, "restore", file, "--json"))["games"] == len(games)
    restored = app_at(cluster.url, new, partitions=PARTITIONS)
    assert state(restored) == before
    for game in running:
        game.api = restored
        game.play(rounds=1)
        assert game.audit()["verdict"] == "consistent"
