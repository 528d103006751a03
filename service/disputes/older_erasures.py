"""Completes the erasures that release 2 leaves incomplete, while it shares the store.

Its `war erase` does not know that a ruling can have a notice, and its nodes store a new claim or
reason without looking for erased names in it.
"""

from collections.abc import Collection

from msgspec import json

from events.consumers.following import CursorExpired, Page, follow
from events.consumers.journal_source import JournalCursor, JournalSource
from events.journal import Journal
from events.redis.metadata import Metadata
from events.schema.journal import JournalEntry
from events.schema.journal_events import DisputeOpened, DisputeRuled, NameErased
from service.disputes.decider import TYPES
from service.disputes.mentions import Fingerprint

_CHECKPOINT = "erasures_completed_to"
"""A field of the metadata."""


class OlderErasures:
    """A consumer of the journal. It needs no lock, since erasing twice changes nothing."""

    types: Collection[str] = TYPES
    limit = 200

    def __init__(self, journal: Journal, metadata: Metadata) -> None:
        self._journal, self._metadata = journal, metadata

    def complete(self) -> None:
        follow(JournalSource(self._journal), self, pages=1)

    def checkpoint(self) -> JournalCursor:
        return JournalCursor.from_text(self._metadata.get(_CHECKPOINT) or "")

    def commit(self, start: JournalCursor, page: Page[JournalEntry, JournalCursor]) -> bool:
        for entry in page.entries:
            match entry.event:
                case NameErased(game=game, text_digest="") if game:
                    self._erase_notices_before(entry, game)
                case DisputeOpened(game=game) | DisputeRuled(game=game):
                    self._erase_text_with_erased_name(entry, game)
        self._metadata.set(_CHECKPOINT, page.cursor.to_text())
        return True

    def recover(self, start: JournalCursor, expired: CursorExpired) -> None:
        self._metadata.unset(_CHECKPOINT)

    def _erase_notices_before(self, erasure: JournalEntry, game: str) -> None:
        """All of them go, since the name is gone, and left no fingerprint to search them with."""
        for ruling in self._journal.read([DisputeRuled.type], game):
            if ruling.version < erasure.version and "notice_digest" in ruling.data:
                self._journal.erase("notice", ruling.version)

    def _erase_text_with_erased_name(self, entry: JournalEntry, game: str) -> None:
        erasures = self._journal.read([NameErased.type], game)
        if earlier := [each.version for each in erasures if each.version < entry.version]:
            text, *kept = self._journal.texts("text", [entry.version, *earlier])
            names = [n for each in kept for n in json.decode(each or "[]", type=list[Fingerprint])]
            if text and any(name.found_in(text) == "certain" for name in names):
                self._journal.erase("text", entry.version)
