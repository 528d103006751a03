"""The suite passes on the real service, and fails on one that lacks a safeguard."""

import shutil
from pathlib import Path

import pytest

from tests.faults import report, suite
from tests.faults.faults import KINDS

ROOT = Path(__file__).parents[2]


@pytest.fixture
def mutate(tmp_path, monkeypatch):
    """Makes `war` run from a copy of the source in which one piece of text is replaced."""

    def replace(path, old, new):
        copy = tmp_path / "source"
        for package in ("events", "projections", "service"):
            shutil.copytree(ROOT / package, copy / package)
        source = (copy / path).read_text()
        assert source.count(old) == 1, f"{path} has changed, and this mutation must follow it"
        (copy / path).write_text(source.replace(old, new))
        monkeypatch.setenv("PYTHONPATH", str(copy))

    return replace


def findings(folder, kind, **redis_options):
    return "\n".join(suite.run(folder, 1, 0, [kind], **redis_options).problems)


def test_nothing_is_lost_or_doubled_under_every_fault(tmp_path):
    result = suite.run(tmp_path, seed=1, seconds=0)
    assert result.problems == []
    assert {kind: len(result.seconds[kind]["recovery"]) for kind in KINDS} == dict.fromkeys(
        KINDS, 1
    )
    assert result.actions.keys() == {"create", "join", "deal", "flip", "play"}
    assert result.setbacks.keys() >= {"no_answer", "store_unavailable"}
    totals = result.totals
    assert totals["games that clients made"] == result.actions["create"]
    assert totals["flips that clients made"] == result.actions["flip"]
    # One origin for each of the three stores, and one more after the restore.
    assert totals["checkpoints"] > totals["origins"] >= 4
    assert totals["webhook deliveries"] > totals["disputes"] >= totals["void games"] > 0
    assert totals["tournaments"] >= 3
    assert "PASSED" in "\n".join(report.lines(result))


def test_without_the_appends_own_id_a_stored_flip_is_refused(tmp_path, mutate):
    mutate("events/store/redis_store.lua", "if taken and", "if false and")
    assert "409 version_conflict" in findings(tmp_path, "cut_replies_from_redis")


def test_without_the_request_record_an_action_is_done_twice(tmp_path, mutate):
    mutate("events/games/store.py", "if batch.request:", "if batch.request and first.version == 1:")
    assert "belongs to 0 acknowledged actions" in findings(tmp_path, "cut_replies_to_clients")


def test_without_the_idempotency_key_a_game_is_created_twice(tmp_path, mutate):
    mutate("service/api/http/context.py", '"HTTP_IDEMPOTENCY_KEY"', '"HTTP_IGNORED"')
    assert "nobody was told of it" in findings(tmp_path, "cut_replies_to_clients")


def test_without_the_append_only_file_games_are_lost(tmp_path):
    assert "was acknowledged, and is lost" in findings(tmp_path, "kill_redis", appendonly="no")
