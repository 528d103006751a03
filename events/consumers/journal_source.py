"""The journal as a source to follow."""

from collections.abc import Collection
from typing import NamedTuple

from events.consumers.following import CursorExpired, Page
from events.journal import Journal
from events.schema.journal import JournalEntry


class JournalCursor(NamedTuple):
    """The last entry that was read. With no hash, any entry of that version will do."""

    version: int
    hash: str = ""

    @classmethod
    def from_text(cls, text: str) -> "JournalCursor":
        """Reads what `to_text` gave. The empty text stands for the journal's beginning."""
        version, _, hash = text.partition(":")
        return cls(int(version or 0), hash)

    def to_text(self) -> str:
        return f"{self.version}:{self.hash}"


class JournalSource:
    def __init__(self, journal: Journal, about: str = "") -> None:
        self._journal, self._about = journal, about

    def read(
        self, cursor: JournalCursor, limit: int, types: Collection[str]
    ) -> Page[JournalEntry, JournalCursor]:
        if any(cursor):
            last = self._journal.entry(cursor.version)
            if last is None or cursor.hash not in ("", last.hash):
                raise CursorExpired(
                    f"The journal has no such entry {cursor.version}. A restore or a failover may "
                    "have lost it. Read from the start, and replace what you have stored.",
                    lost=True,
                )
        found = self._journal.page(cursor.version, limit + 1, types, self._about)
        if entries := found[:limit]:
            cursor = JournalCursor(entries[-1].version, entries[-1].hash)
        return Page(entries, cursor, len(found) > limit)
