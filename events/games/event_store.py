"""What an event store offers. The command handler, the projections and the audit know only this."""

from collections.abc import Callable, Iterator
from typing import Protocol

from msgspec import Struct

from events.games.history import History, OnRead
from events.schema.people import People
from events.schema.recorded import RecordedEvent

REQUEST_SECONDS = 24 * 3600
"""For how long a request with an Idempotency-Key is remembered."""


class Expected(Struct, frozen=True):
    """What a decision relied on. The append is refused if any of it has changed."""

    version: int
    hash: str
    people_count: int
    request: bytes | None = None


class Derived(Struct, frozen=True):
    """What is worked out from a game's events, and stored beside them to save a replay."""

    snapshot: bytes
    deadline: int | None
    """When the clock must next act on the game, or None once it has ended."""
    time: int
    """The newest event's time, or the time now if that event is dated in the future."""


class Batch(Struct, frozen=True):
    """Events, and all that must be written with them or not at all."""

    format: int
    events: list[RecordedEvent]
    texts: list[bytes]
    """Each event's public JSON, for the feed."""
    derived: Derived
    people: People | None = None
    """Names and token digests to add."""
    request: bytes | None = None
    """The record by which a repeat of the request is recognised."""
    payer: str | None = None
    """Who is charged for what the clock does in a new game."""


class Conflict(Exception):
    """The game is no longer as it was expected to be, and nothing was written."""

    def __init__(self, read: Callable[[OnRead | None], History]) -> None:
        self.read = read
        """Gives the game as the store found it, which saves reading it again."""


class EventStore(Protocol):
    def read(
        self, game: str, on_read: OnRead | None = None, request: str = "", replicated: bool = False
    ) -> History:
        """Returns the game as it is now, with the record of `request`. Raises NoSuchGame.

        With `replicated`, it returns only once the replicas hold all that it saw.
        """

    def append(self, expected: Expected, batch: Batch, request: str = "") -> None:
        """Stores the batch durably and adds it to the feed, or raises Conflict."""

    def save_derived(self, game: str, version: int, derived: Derived) -> None:
        """Stores a snapshot and a deadline again, unless the game has moved past `version`."""

    def created_by(self, request: str) -> str | None:
        """Returns the id that is reserved for the game which this request creates, if one is."""

    def reserve_id(self, request: str, game: str) -> str:
        """Reserves the id for the request unless it has one, and returns the reserved one."""

    def games(self) -> Iterator[str]:
        """Yields every game's id, once."""
