"""A journal event with its place, time and actor. Entries are hash-chained like a game's events."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

from msgspec import Meta, Struct, convert, to_builtins

from events.schema.chain import link
from events.schema.digests import canonical
from events.schema.journal_events import JOURNAL_EVENTS, DisputeOpened, DisputeRuled, JournalEvent

ENTRY_TYPES = tuple(JOURNAL_EVENTS)
DISPUTE_TYPES = (DisputeOpened.type, DisputeRuled.type)


class Actor(Struct, frozen=True):
    role: str
    """A staff token's role, or `seat`, `player`, or `operator` for a command on the store."""
    id: str
    """The token's id, the seat's number, the player's id, or the operator's login."""


class JournalEntry(Struct, frozen=True):
    version: int
    type: Annotated[str, Meta(extra_json_schema={"enum": list(ENTRY_TYPES)})]
    time: Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
    actor: Actor
    data: dict[str, Any]
    """The event as it was written. Hash, store and show this."""
    hash: str

    @property
    def event(self) -> JournalEvent | None:
        """The event as a typed value. It is None if only a newer release knows its type."""
        kind = JOURNAL_EVENTS.get(self.type)
        return convert(self.data, kind) if kind else None

    def hash_after(self, previous_hash: str) -> str:
        body = to_builtins(self)
        del body["hash"]
        return link(previous_hash, canonical(body))


def chained(entries: Iterable[JournalEntry]) -> Iterator[JournalEntry]:
    """Yields a journal's entries from its first. Raises ValueError at one that does not follow."""
    previous = ""
    for version, entry in enumerate(entries, 1):
        if (entry.version, entry.hash) != (version, entry.hash_after(previous)):
            raise ValueError(f"entry {version} is missing, or does not match its hash")
        previous = entry.hash
        yield entry
