"""For `war verify --proof`: whether this very record is in the log. It needs no network."""

from projections.game import replay
from projections.game.views import View
from service.audit.record import Record, parse_events
from service.audit.report import CheckView
from service.results_log.entries import Entry, result_of
from service.results_log.merkle import is_included
from service.results_log.notes import Proof, VerifierKey

_NOT_SHOWN = "The proof does not show this record to be in the results log."


def entry_of(record: Record) -> Entry | None:
    """Works out the log's entry for a game's record that has passed its audit."""
    return result_of(replay.fold(parse_events(record.events)[0]))


def with_inclusion(report: View, entry: Entry | None, proof: Proof, key: VerifierKey) -> View:
    """Adds the check `log` to a record's report. `entry` is None if the record can have none."""
    check: CheckView = {"name": "log", "ok": True, "complete": True, "detail": ""}
    origin, size, _ = proof.note.checkpoint
    changes: View
    if report["verdict"] == "failed":
        check["complete"], check["detail"] = False, "Not checked, since the record does not hold."
        changes = {}
    elif fault := _fault_in(entry, proof, key):
        check["ok"], check["detail"] = False, fault
        changes = {
            "verdict": "failed",
            "headline": _NOT_SHOWN,
            "summary": f"{_NOT_SHOWN} {fault} The record by itself holds.",
            "first_bad_version": report["version"],
        }
    else:
        check["detail"] = f"It is entry {proof.place} of the {size:,} that {origin} has signed."
        changes = {"summary": f"{report['summary']} This very record is in the results log."}
    return {**report, **changes, "checks": [*report["checks"], check]}


def _fault_in(entry: Entry | None, proof: Proof, key: VerifierKey) -> str | None:
    origin, size, root = proof.note.checkpoint
    if origin != key.name:
        is_same_key = key._replace(name=origin).signature_on(proof.note)
        return f"The proof is from the origin {origin}, and the key is for {key.name}." + (
            f" The same key has signed it, as {key._replace(name=origin)}." if is_same_key else ""
        )
    if not key.signature_on(proof.note):
        return "The proof's checkpoint is not signed by the key that was given."
    if entry is None:
        return "The log has no entry for a record like this, which has not ended or does not count."
    if not is_included(entry.to_bytes(), proof.place, proof.hashes, size, root):
        return (
            f"Entry {proof.place} is not the one that this record gives. Either the proof is for "
            "another record, or the log has another result for this one."
        )
    return None
