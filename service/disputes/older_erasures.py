"""Completes the erasures that release 2 leaves incomplete, while it shares the store.

Its `war erase` does not know that a ruling can have a notice, and its nodes store a new claim or
reason without looking for erased names in it.
"""

from msgspec import json

from events.journal import Journal
from events.redis.metadata import Metadata
from events.schema.journal import JournalEntry
from events.schema.journal_events import DisputeOpened, DisputeRuled, NameErased
from service.disputes.decider import TYPES
from service.disputes.mentions import Fingerprint

_PLACE = "erasures_completed_to"
"""A field of the metadata: the version and the hash of the last entry that was looked at."""
_ENTRIES_AT_ONCE = 200


class OlderErasures:
    def __init__(self, journal: Journal, metadata: Metadata) -> None:
        self._journal, self._metadata = journal, metadata

    def complete(self) -> None:
        """Looks at the journal's next entries. Doing so twice for an entry changes nothing."""
        entries = self._journal.page(self._place(), _ENTRIES_AT_ONCE, TYPES)
        for entry in entries:
            match entry.event:
                case NameErased(game=game, text_digest="") if game:
                    self._erase_notices_before(entry, game)
                case DisputeOpened(game=game) | DisputeRuled(game=game):
                    self._erase_text_with_erased_name(entry, game)
        if entries:
            self._metadata.set(_PLACE, f"{entries[-1].version}:{entries[-1].hash}")

    def _place(self) -> int:
        """Starts again if a failover or a restore has lost the entry that was looked at last."""
        version, _, hash = (self._metadata.get(_PLACE) or "").partition(":")
        return int(version) if version and self._journal.has(int(version), hash) else 0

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
