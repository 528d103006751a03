"""A ruling on a game whose end a failover or a restore has lost."""

import pytest

from events.schema.journal_events import DisputeOpened, DisputeRuled
from projections.engine.projector import Projector
from tests.projections.test_runner import SHORT
from tests.support.app import OPERATOR

VOID = {"view": True, "listing": True, "standings": 0, "league": 0, "statistics": 0}
COUNTED = {"view": False, "listing": False, "standings": 2, "league": 2, "statistics": 1}


def league_game(app):
    token = app.token("app")
    game = app.create(None, None, listed=True, tags={"league": "a"}, token=token, **SHORT)
    for name in ("Ann", "Bob"):
        game.act("join", app.register(name)["token"])
    return game


def told(app, game):
    """What each part of the service says about the only game."""
    app.project()
    return {
        "view": game.view()["voided"],
        "listing": app.get("/v1/games")["games"][0]["voided"],
        "standings": len(app.get("/v1/standings")["standings"]),
        "league": len(app.get("/v1/standings", league="a")["standings"]),
        "statistics": app.get("/v1/stats")["games_ended"],
    }


def findings_on(app, game):
    return [finding.text for finding in app.services.doctor.examine() if game in finding.text]


def record_ruling(app, game, outcome):
    record, id = app.services.recorder.record, "a" * 20
    if not app.services.journal.newest("dispute_opened", game):
        record(DisputeOpened(id, game, 0, None, ""), OPERATOR)
    record(DisputeRuled(id, game, outcome, outcome == "void", ""), OPERATOR)


@pytest.mark.parametrize(("outcomes", "then"), [(["void"], VOID), (["void", "stands"], COUNTED)])
def test_the_last_ruling_holds_when_the_game_ends(app, outcomes, then):
    game = league_game(app)
    for outcome in outcomes:
        record_ruling(app, game.id, outcome)
        assert told(app, game) == {**VOID, "view": False, "listing": False}
    assert len(findings_on(app, game.id)) == (then is VOID)
    game.play()
    assert (told(app, game), findings_on(app, game.id)) == (then, [])
    for outcome, expected in (("stands", COUNTED), ("void", VOID)):
        record_ruling(app, game.id, outcome)
        assert told(app, game) == expected


def test_a_game_that_ends_while_its_ruling_is_taken_in_is_void(app, monkeypatch):
    game, project = league_game(app), Projector.project
    app.project(), record_ruling(app, game.id, "void")

    def after_the_end(*arguments):
        monkeypatch.undo(), game.play()
        return project(*arguments)

    monkeypatch.setattr(Projector, "project", after_the_end)
    app.services.projections.follow_journal("statistics")
    assert told(app, game) == VOID


def test_doctor_names_a_void_game_that_is_missing_until_it_is_ruled_to_stand(app):
    missing = "0-" + "a" * 20
    record_ruling(app, missing, "void"), app.project()
    (finding,) = findings_on(app, missing)
    assert "void, but are running or missing" in finding
    ruling = {"outcome": "stands", "reason": "The game is gone."}
    app.post(f"/v1/disputes/{'a' * 20}/ruling", ruling, app.token("support")), app.project()
    assert findings_on(app, missing) == []
