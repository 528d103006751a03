"""What an event store offers. It knows streams of entries, and nothing of what they mean."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeAlias

from msgspec import Struct

PAGE = 1000
"""The most events that are read, or shown, at once."""

Fields: TypeAlias = Sequence[bytes]
"""An encoded event, as names and values in turn. The first value holds the event's hash."""


class Entry(Struct, frozen=True, order=True, gc=False):
    version: int
    """1 for a stream's first entry, and one more for each after it."""
    fields: Fields


class Position(NamedTuple):
    """Where a stream ended when it was read. The default is that of a stream with no entry."""

    version: int = 0
    hash: bytes = b""
    """It is checked too, since a failover can give a version to another event."""


class Conflict(Exception):
    """The stream is no longer at the expected position, and nothing was written."""


class EventStore(Protocol):
    def append(self, stream: str, expected: Position, events: Sequence[Fields]) -> None:
        """Adds all the events to the stream, or raises Conflict and adds none.

        If the first event is there already, in just that place, the append counts as done: its
        reply was lost, and it was sent again. So put a random id into each append's first event.
        """

    def read(self, stream: str, after: int = 0, until: int | None = None) -> list[Entry]:
        """Returns the entries after one version and up to another, at most PAGE of them."""
