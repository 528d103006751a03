"""Two workers take in the same events, and one of them stores its changes first."""

from contextlib import suppress

import pytest

from events.errors import Unavailable
from events.schema.journal_events import DisputeOpened
from projections.changes import Changes
from projections.engine.projector import Projector
from projections.leagues import Leagues
from projections.standings import Standings
from tests.projections.test_runner import (
    SHORT,
    Flips,
    Fussy,
    flips_in,
    run_jobs,
    shown,
    states,
    with_also,
)
from tests.support.app import OPERATOR
from tests.support.damage import going_back


@pytest.fixture
def overtake(monkeypatch):
    """Runs a function once, after a worker has read a checkpoint and before it reads any row."""

    def arrange(name, rival):
        begin, waiting = Changes.__init__, [rival]

        def late(self, model, games):
            if waiting and f":{name}:" in model.key_names()[0]:
                waiting.pop()()
            begin(self, model, games)

        monkeypatch.setattr(Changes, "__init__", late)
        return waiting

    return arrange


def commit_nothing(model):
    start = model.checkpoint()
    assert model.commit(start, [], start.cursor, start.seen)


def test_a_worker_that_loses_the_race_for_a_dispute_reports_no_failure(app, overtake, caplog):
    game = app.played(**SHORT)
    app.project()
    app.services.recorder.record(DisputeOpened("a" * 20, game.id, 0, None, ""), OPERATOR)
    waiting = overtake("disputes", app.node().services.projections.follow)
    app.services.projections.follow()
    assert (waiting, caplog.messages, states(app)["disputes"]) == ([], [], "current")
    assert shown(app, "disputes") == {"open": 1}


@pytest.mark.parametrize("copy", ["live", "shadow"])
def test_events_that_raised_in_a_lost_race_are_taken_in_again(app, monkeypatch, caplog, copy):
    node, handle = with_also(app, Flips), Flips.handle
    run_jobs(node) if copy == "live" else None
    game = app.played(**SHORT)

    def overtaken(*_):
        monkeypatch.setattr(Flips, "handle", handle)
        commit_nothing(getattr(node.services.read_models, copy)("flips"))
        raise KeyError

    monkeypatch.setattr(Flips, "handle", overtaken)
    run_jobs(node)
    assert (caplog.messages, states(node)["flips"]) == ([], "current")
    assert shown(node) == flips_in([game], -1)


def test_a_real_failure_shows_though_its_first_try_lost_a_race(app, overtake):
    run_jobs(node := with_also(app, Fussy))
    app.played(rules={"max_rounds": 2})
    waiting = overtake("fussy", lambda: commit_nothing(node.services.read_models.live("fussy")))
    run_jobs(node)
    assert (waiting, states(node)["fussy"]) == ([], "failing")


def test_nothing_is_stored_from_rows_that_a_failover_then_lost(app, redis_server, monkeypatch):
    """The checkpoint is back where it was, so only the rows' own stamp tells."""
    ann, bob = map(app.register, ["Ann", "Bob"])
    app.project()
    app.match(ann, bob, rules={"max_rounds": 1})
    count, go_back = Standings.count, going_back(redis_server.client)

    def overtaken_and_failed_over(self, *arguments):
        monkeypatch.undo()
        app.node().project()
        count(self, *arguments)
        go_back()

    monkeypatch.setattr(Standings, "count", overtaken_and_failed_over)
    monkeypatch.setattr(Leagues, "count", count)
    app.project()
    assert [row["games"] for row in app.get("/v1/standings")["standings"]] == [1, 1]


def test_a_rebuild_counts_no_end_that_a_failover_lost_as_it_was_read(
    app, redis_server, monkeypatch
):
    game, project = app.create(**SHORT), Projector.project
    game.deal()

    def read_from_the_old_primary(*arguments):
        go_back = going_back(redis_server.client)
        game.play()
        changes = project(*arguments)
        monkeypatch.undo(), go_back()
        monkeypatch.setattr(app.store._topology, "is_failing_over", lambda: True)
        return changes

    monkeypatch.setattr(Projector, "project", read_from_the_old_primary)
    with suppress(Unavailable):
        app.services.projections.build()
    monkeypatch.undo(), app.project()
    assert (game.view()["status"], app.get("/v1/stats")["games_ended"]) == ("playing", 0)
