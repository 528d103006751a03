"""The checks of `war log verify`: the signature, the history, the entries and the standings."""

import shutil
import sqlite3
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec import DecodeError

from events import disk
from service.audit.report import CheckView
from service.cli import terminal
from service.cli.client.log.comparison import Comparison
from service.cli.client.log.ledger import Ledger
from service.cli.client.log.remote import Fault, RemoteLog
from service.cli.terminal import count
from service.results_log.entries import league_reference
from service.results_log.notes import Checkpoint, Note, VerifierKey

PATIENCE_SECONDS = 7
"""How long the log and the standings get to agree. The log promises an entry within 5 seconds."""

_PAUSE_SECONDS, _MOST_NAMED = 0.5, 5


class Monitor(ExitStack):
    """One run. Leaving it as a context deletes its working files."""

    def __init__(
        self,
        log: RemoteLog,
        key: VerifierKey,
        witnesses: Sequence[VerifierKey],
        league: str | None,
    ) -> None:
        super().__init__()
        self._log, self._key, self._witnesses, self._league = log, key, witnesses, league
        self._folder = Path(self.enter_context(TemporaryDirectory(prefix="war-log-")))
        self.checks: list[CheckView] = []
        self.note: Note | None = None
        """The newest checkpoint, as far as the entries have been checked."""
        self.entries_read = 0

    def run(self, since: Checkpoint | None, kept_ledger: Path | None) -> None:
        """Adds to `checks` as far as the first that fails."""
        try:
            note = self._cosigned_note(since)
            self._add("signature", "The checkpoint is signed by the key that was given.")
            if names := ", ".join(witness.name for witness in self._witnesses):
                self._add("witnesses", f"It is cosigned by {names}.")
            self._check_log(note, since, kept_ledger)
            self._check_standings(note)
        except Fault as fault:
            self.checks = [check for check in self.checks if check["name"] != fault.check]
            self._add(fault.check, fault.detail, ok=False)

    def keep_ledger(self, path: Path) -> None:
        self._ledger.commit()
        with self._ledger_file.open("rb") as source, disk.replacing(path) as file:
            shutil.copyfileobj(source, file)

    def _cosigned_note(self, since: Checkpoint | None) -> Note:
        """A checkpoint is published without a witness that is slow, so that gets a moment."""
        give_up = time.monotonic() + PATIENCE_SECONDS
        while True:
            note = self._signed_note(since)
            if not (missing := [key.name for key in self._witnesses if not key.signature_on(note)]):
                return note
            if time.monotonic() > give_up:
                raise Fault("witnesses", f"The checkpoint is not cosigned by {', '.join(missing)}.")
            time.sleep(_PAUSE_SECONDS)

    def _signed_note(self, since: Checkpoint | None) -> Note:
        note = self._log.note()
        origin = note.checkpoint.origin
        for known in (self._key.name, since.origin if since else origin):
            if origin != known:
                raise Fault("origin", self._explain_new_origin(known, note, since))
        if not self._key.signature_on(note):
            raise Fault("signature", f"The checkpoint is not signed by the key {self._key}.")
        return note

    def _check_log(self, note: Note, since: Checkpoint | None, kept_ledger: Path | None) -> None:
        """What went wrong after the kept ledger's end is told best by reading from the start."""
        if not (since and kept_ledger and self._goes_on_from(kept_ledger, note, since)):
            self._open_ledger("all")
            self._read_to(note, since)
        if since:
            self._add("history", f"It begins with the {_entries(since.size)} that you saw.")
        else:
            detail = "Not checked: --since gave no earlier checkpoint."
            self._add("history", detail, complete=False)
        self._add("entries", "They lead to the signed root, and none is there twice.")

    def _goes_on_from(self, kept_ledger: Path, note: Note, since: Checkpoint) -> bool:
        try:
            self._open_ledger("kept", kept_ledger)
            if not self._ledger.resume(since):
                return False
            self._read_to(note, since)
        except (FileNotFoundError, Fault):
            return False
        except (sqlite3.DatabaseError, DecodeError) as error:
            terminal.note(f"{kept_ledger} cannot be used ({error}), so the whole log is read.")
            return False
        return True

    def _check_standings(self, note: Note) -> None:
        comparison, give_up = Comparison(self._ledger.tallies), time.monotonic() + PATIENCE_SECONDS
        comparison.take_standings(self._log.standings(self._league))
        while not comparison.agrees:
            is_last_try = time.monotonic() > give_up
            time.sleep(_PAUSE_SECONDS)
            comparison.take_standings(self._log.standings(self._league))
            before, note = note.checkpoint, self._cosigned_note(note.checkpoint)
            self._read_to(note, before, shows_progress=False)
            comparison.take_log(self._ledger.tallies)
            if is_last_try and (differences := comparison.differences(self._ledger.tallies)):
                raise Fault("standings", _explain(differences))
        players = count(sum(map(any, self._ledger.tallies.values())), "player")
        detail = f"They are the table that the log gives, for {players}."
        if comparison.in_play:
            detail += (
                f" The figures of {comparison.in_play:,} moved during the check, and are shown "
                "within that movement."
            )
        self._add("standings", detail)

    def _open_ledger(self, name: str, copy_of: Path | None = None) -> None:
        self._ledger_file = self._folder / name
        if copy_of:
            shutil.copyfile(copy_of, self._ledger_file)
        database = self.enter_context(closing(sqlite3.connect(self._ledger_file)))
        self._ledger = Ledger(database, self._log, self._league and league_reference(self._league))

    def _read_to(self, note: Note, since: Checkpoint | None, shows_progress: bool = True) -> None:
        size, seen = note.checkpoint.size, since.size if since else 0
        if size < seen:
            detail = f"The log was rolled back: it had {_entries(seen)}, and now has {size:,}."
            raise Fault("history", detail)
        to_read = size - self._ledger.edge.size
        with ExitStack() as stack:
            bar = terminal.progress("Reading the log", to_read)
            step = stack.enter_context(bar) if shows_progress and to_read else lambda _: None
            root = self._ledger.read_to(note.checkpoint, step, seen)
        self.entries_read += to_read
        if since and root != since.root:
            raise Fault(
                "history",
                f"The log was rewritten: it no longer begins with the {_entries(seen)} that you "
                "saw. Keep your checkpoint. With the service's, it proves that.",
            )
        self.note = note

    def _explain_new_origin(self, known: str, note: Note, since: Checkpoint | None) -> str:
        origin = note.checkpoint.origin
        key = self._key._replace(name=origin)
        sentences = [f"The log's origin has changed from {known} to {origin}."]
        if known in self._log.earlier_origins():
            sentences.append(
                "The service lists yours as an earlier one. A restore, a failover or a new name "
                "does that, and the newest entries may have been lost. Ask the operator why."
            )
        else:
            sentences.append("The service does not list yours as an earlier one. Check --url.")
        if not key.signature_on(note):
            return " ".join([*sentences, "Your key has not signed it."])
        if since:
            self._open_ledger("new origin")
            try:
                self._read_to(note, since)
                sentences.append(f"It still begins with the {_entries(since.size)} that you saw.")
            except Fault as fault:
                sentences.append(fault.detail.partition(" Keep")[0])
        return " ".join([*sentences, f"To accept it, run once with no --since, and --key {key}"])

    def _add(self, name: str, detail: str, ok: bool = True, complete: bool = True) -> None:
        self.checks.append({"name": name, "ok": ok, "complete": complete, "detail": detail})


def _entries(number: int) -> str:
    return "1 entry" if number == 1 else f"{number:,} entries"


def _explain(differences: list[str]) -> str:
    more = len(differences) - _MOST_NAMED
    return " ".join(
        [
            "The standings are not the table that the log gives.",
            *differences[:_MOST_NAMED],
            *([f"{more:,} more differ."] if more > 0 else []),
            "A result or a void is in one and not in the other. Just after an upgrade or a "
            "restore, either may still be catching up.",
        ]
    )
