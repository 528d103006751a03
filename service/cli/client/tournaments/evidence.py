"""The games that a tournament's results rest on, from saved records or from the service."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from events.errors import Refused
from events.schema.ids import is_game_id
from projections.game import replay
from service.audit.audit import audit_record
from service.audit.receipts import Receipt
from service.audit.record import Record, parse_events
from service.cli import terminal
from service.cli.client.files import read_record
from service.cli.client.http import Client
from service.cli.terminal import BadInput
from service.tournaments.referee import Glimpse

Saved = dict[str, list[tuple[Receipt, Path]]]
"""For each game, the files that hold a record of it, each with the receipt that it ends with."""

_NOT_GIVEN_BACK = ("game_not_found", "game_damaged")


def find_records(paths: Sequence[Path]) -> Saved:
    """Notes where each record is, and keeps none: a thousand would not fit in memory."""
    saved: Saved = defaultdict(list)
    for path in paths:
        for receipt, file in _in_folder(path) if path.is_dir() else [_signed(path)]:
            saved[receipt.game].append((receipt, file))
    return saved


def _in_folder(folder: Path) -> Iterator[tuple[Receipt, Path]]:
    """A folder may hold other files too, such as the seats of `war play`."""
    others = []
    for file in sorted(folder.rglob("*.[jJ][sS][oO][nN]")):
        try:
            yield _signed(file, or_tournament=True)
        except BadInput as error:
            others.append(error.message)
    if others:
        terminal.note(f"Passed over {terminal.count(len(others), 'file')}. The first: {others[0]}")


def _signed(file: Path, or_tournament: bool = False) -> tuple[Receipt, Path]:
    return read_record(file, or_tournament).receipt, file


@dataclass
class AuditedGames:
    """The referee's `Games`. A record is believed only once it has passed its own audit."""

    key: str
    """The tournament's, so that nobody else can vouch for one of its games."""
    receipts: Sequence[Receipt]
    saved: Saved
    service: Client | None
    unchecked: list[str] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)
    """Why each game that failed did."""

    def __call__(self, game: str, version: int) -> Glimpse | None:
        try:
            if not is_game_id(game):
                raise ValueError("That is no game's id.")
            record = self._saved(game, version) or self._fetched(game)
            if record is None:
                self.unchecked.append(game)
                return None
            if not 1 <= version <= len(record.events):
                raise ValueError(f"Its record has no version {version}.")
        except ValueError as fault:
            self.failed[game] = str(fault)
            raise Refused("game_damaged", str(fault)) from fault
        events = parse_events(record.events[: version + 1])[0]
        next_event_at = events[version].time if len(events) > version else None
        return Glimpse(replay.fold(events[:version]), next_event_at)

    def _saved(self, game: str, version: int) -> Record | None:
        """A record that was saved too early cannot show what the game did after `version`."""
        if not (copies := self.saved.get(game)):
            return None
        _, longest = max(copies, key=lambda copy: copy[0].version)
        has_ended = self._audit(game, record := read_record(longest))
        return record if has_ended or len(record.events) > version else None

    def _fetched(self, game: str) -> Record | None:
        if self.service is None:
            return None
        try:
            record = Record.parse(self.service.get(f"/v1/games/{game}/record"))
        except Refused as refusal:
            if refusal.code not in _NOT_GIVEN_BACK:
                raise
            raise ValueError(f"The service no longer has it whole. {refusal.detail}") from None
        except ValueError as error:
            raise ValueError(f"The service's record of it cannot be read: {error}.") from None
        self._audit(game, record)
        return record

    def _audit(self, game: str, record: Record) -> bool:
        """Returns whether the game has ended. Every other record of it serves as a receipt."""
        if record.receipt.game != game:
            raise ValueError("The record that was given for it is another game's.")
        receipts = [receipt for receipt in self.receipts if receipt.game == game]
        receipts += [receipt for receipt, _ in self.saved.get(game, ())]
        report = audit_record(record, receipts, self.key)
        if faults := [check["detail"] for check in report["checks"] if not check["ok"]]:
            raise ValueError(f"Its record fails its own audit. {faults[0]}")
        return report["verdict"] == "verified"
