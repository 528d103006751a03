"""The verifier's file against `war verify`, on the records that the audit's own tests make."""

import inspect
import itertools
import json
import re

import pytest
from msgspec import to_builtins

from events.schema import timestamps
from service.audit.audit import audit_record
from service.games.rules.shuffle import player_commitment
from tests.browser.verifier import opened, saved
from tests.service.audit import test_receipts
from tests.service.audit import test_tampering as tampering
from tests.service.games import test_format_2 as format_2
from tests.support import forging
from tests.support.api import Game
from tests.support.forging import eventful_game, signed_anew, verify

pytestmark = pytest.mark.usefixtures("seeded")

WEEK = 7 * 24 * 3600


@pytest.fixture
def audited(chromium, app, tmp_path, monkeypatch):
    """Notes every record that Python audits. Calling it has the file judge them all as well."""
    reports, ask_the_service = {}, Game.audit

    def note(record, receipts, key):
        report = audit_record(record, receipts, key)
        documents = [record, receipts] if receipts else [record]
        reports[tuple(json.dumps(to_builtins(each)) for each in documents)] = report
        return report

    def audit_both_ways(game, receipts=None):
        verify(game.get("/record"), game.receipts[-1:] if receipts is None else receipts)
        return ask_the_service(game, receipts)

    def compare():
        with opened(chromium, saved(app, tmp_path)) as verifier:
            shown = verifier.drop_each(list(reports))
        for (files, report), page in zip(reports.items(), shown, strict=True):
            expected = report["verdict"], report["first_bad_version"]
            assert verdict_on(page) == expected, (page, report["summary"], files[0][:300])
        return {report["verdict"] for report in reports.values()}

    monkeypatch.setattr(forging, "audit_record", note)
    monkeypatch.setattr(Game, "audit", audit_both_ways)
    return compare


def verdict_on(page):
    if "does not hold" in page["sentence"]:
        return "failed", int(re.search(r"\d+", page["hint"])[0])
    assert "follows the rules" in page["sentence"]
    return "consistent" if "had not ended" in page["sentence"] else "verified", None


def run(test, **fixtures):
    """Calls another module's test with each of its sets of parameters."""
    wanted = inspect.signature(test).parameters
    marks = [mark.args for mark in getattr(test, "pytestmark", []) if mark.name == "parametrize"]
    names, rows = marks[0] if marks else ((), [()])
    for row in rows:
        given = {names: row} if isinstance(names, str) else dict(zip(names, row, strict=True))
        test(**given, **{name: make() for name, make in fixtures.items() if name in wanted})


@pytest.mark.parametrize("format", [1, 2])
def test_they_agree_on_every_tampered_record(app, audited, format):
    game = eventful_game(app, format)
    for test in (
        tampering.test_any_one_change_fails_or_conflicts_with_an_earlier_receipt,
        tampering.test_a_forgery_that_is_signed_anew_is_named_with_no_receipt,
        tampering.test_two_faults_in_one_action_are_a_verdict_and_no_crash,
    ):
        run(test, game=lambda: game, record=lambda: game.get("/record"))
    assert audited() >= {"verified", "failed"}


def test_they_agree_on_every_honest_game(app, audited):
    run(tampering.test_no_honest_game_fails_at_any_point, app=lambda: app)
    assert audited() == {"verified", "consistent"}


def test_they_agree_on_each_named_forgery_and_on_format_2(app, audited, tmp_path, monkeypatch):
    names = (f"Player {number}" for number in itertools.count())
    monkeypatch.setattr(app, "register", lambda _: app.post("/v1/players", {"name": next(names)}))
    for test in (
        # It expects its game to be the first in the feed.
        format_2.test_tags_are_an_admins_to_set_and_are_kept_as_sent,
        tampering.test_the_clock_may_not_flip_before_the_time_has_run_out,
        tampering.test_a_running_game_may_not_flip_a_card_that_lies_on_the_table,
        tampering.test_an_event_cannot_escape_the_hash_by_being_unencodable,
        test_receipts.test_a_receipt_exposes_a_history_that_was_cut_short_and_signed_anew,
        test_receipts.test_a_receipt_exposes_a_rewrite_that_the_rules_allow,
        format_2.test_a_committed_seat_resigns_only_with_its_secret,
        format_2.test_a_seat_with_no_commitment_resigns_unproved_whatever_it_sends,
        format_2.test_a_forged_resignation_fails_though_it_is_hashed_and_signed_anew,
        format_2.test_a_reserved_seat_is_its_players_and_nobody_elses,
        format_2.test_a_game_in_which_another_took_a_reserved_seat_fails_its_audit,
        format_2.test_the_wait_for_reveals_goes_by_the_format,
    ):
        run(test, app=lambda: app, any_app=lambda: app, tmp_path=lambda: tmp_path)
        app.clock.advance(1)
    assert audited() == {"verified", "consistent", "failed"}


@pytest.mark.parametrize("format", [1, 2])
def test_they_agree_to_the_millisecond_on_when_the_clock_may_act(app, audited, format):
    flipping, idle = (
        app.create(format=format, turn_seconds=seconds, rules={"max_rounds": 1})
        for seconds in (30, None)
    )
    flipping.deal(), idle.deal()
    revealing, waiting = (app.create("Ann", None, format=format, turn_seconds=5) for _ in "ab")
    revealing.act("join", name="Bob", commitment=player_commitment(revealing.id, "x" * 16))
    start = app.clock.now
    waits = {revealing: 5 if format == 1 else 600, flipping: 30, idle: WEEK, waiting: WEEK}
    versions = {game: game.view()["version"] for game in waits}
    for game, seconds in sorted(waits.items(), key=lambda wait: wait[1]):
        app.clock.advance(seconds - (app.clock.now - start) / 1000)
        app.jobs.run_clock()
        record, version = game.get("/record"), versions[game]
        assert verify(record)["verdict"] != "failed"
        for event in record["events"][version:]:
            event["time"] = timestamps.to_text(start + seconds * 1000 - 1)
        assert verify(signed_anew(record))["first_bad_version"] == version + 1
    assert audited() >= {"verified", "failed"}
