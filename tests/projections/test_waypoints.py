"""A late round is told from a snapshot near it, and reads as it would after a full replay."""

import pytest

from projections.game import moments, replay, waypoints
from projections.game.waypoints import Waypoints
from service.audit.narration import narrate

LOOP = {"hands": ["AS 2C", "3C KS"], "rules": {"reshuffle": False, "max_rounds": 600}}


def history_of(app, game):
    return app.services.games.read(game.id)


def told_from_the_first_event(history, number):
    versions = moments.versions_to_tell(history.event, history.version, number)
    before = replay.at_version(history, versions[0] - 1) if number else None
    return narrate(before, history.events(versions[0] - 1, versions[-1]), history.people, True)


def test_every_round_reads_as_after_a_full_replay_wherever_the_snapshots_fall(
    app, seeded, monkeypatch
):
    monkeypatch.setattr(waypoints, "SPACING", 3)
    game = app.create(*"ABCD", rules={"war": "any_match", "max_rounds": 40})
    game.deal(), game.play(rounds=5), game.act("resign", game.seats[3]), game.play()
    history, last = history_of(app, game), game.view()["round"]
    assert last > 10
    for number in range(last, -1, -1):
        assert game.get(f"/rounds/{number}")["account"] == told_from_the_first_event(
            history, number
        )


def test_only_the_first_late_round_is_read_and_charged_from_the_first_event(app, monkeypatch):
    game, evolved = app.played(**LOOP), []
    expected = told_from_the_first_event(history_of(app, game), 599)
    evolve = replay.evolve
    monkeypatch.setattr(replay, "evolve", lambda *values: evolved.append(evolve(*values)))
    # It allows 3,000 events a minute, so not two replays of this game.
    game.api = app.node(rate_limit=3)
    game.get("/rounds/598")
    assert len(evolved) > 2000
    for _ in range(3):
        evolved.clear()
        assert game.get("/rounds/599")["account"] == expected
        assert len(evolved) < waypoints.SPACING


@pytest.fixture
def cache(monkeypatch):
    monkeypatch.setattr(waypoints, "SPACING", 10)
    monkeypatch.setattr(waypoints, "CAPACITY", 5)
    return Waypoints()


def test_a_snapshot_is_dropped_once_its_version_belongs_to_another_event(app, cache, monkeypatch):
    history, other = (history_of(app, app.played(**LOOP)) for _ in range(2))
    cache.replay(history, None, 30)
    assert cache.before_round(history, 100).version == 30
    with monkeypatch.context() as restored:
        restored.setattr(type(history), "event", lambda _, v, read=other.event: read(v))
        assert cache.before_round(history, 100) is None
    assert cache.before_round(history, 100) is None


def test_a_full_cache_drops_the_game_that_was_added_to_longest_ago(app, cache):
    histories = [history_of(app, app.played(**LOOP)) for _ in range(3)]
    for history in histories:
        cache.replay(history, None, 20)
    assert [bool(cache.before_round(history, 100)) for history in histories] == [False, True, True]
