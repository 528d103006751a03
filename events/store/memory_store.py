"""An event store that forgets everything when its process ends. It is for tests and learning."""

import threading
from collections.abc import Sequence

from events.store.event_store import PAGE, Conflict, Entry, Fields, Position


class InMemoryEventStore:
    """Implements `EventStore`, which documents the methods."""

    def __init__(self) -> None:
        self._streams: dict[str, list[Entry]] = {}
        self._appending = threading.Lock()

    def append(self, stream: str, expected: Position, events: Sequence[Fields]) -> None:
        new = [Entry(n, list(fields)) for n, fields in enumerate(events, expected.version + 1)]
        with self._appending:
            entries = self._streams.setdefault(stream, [])
            has_hash = not entries or expected.hash in entries[-1].fields[1]
            if len(entries) == expected.version and has_hash:
                entries += new
            elif not new or new[0] not in entries:
                raise Conflict

    def read(self, stream: str, after: int = 0, until: int | None = None) -> list[Entry]:
        return self._streams.get(stream, [])[after:until][:PAGE]
