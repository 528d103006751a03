"""An event together with its place in a game's history."""

from msgspec import Struct

from events.schema.event_types import Event, Hidden
from events.schema.formats import StoredEvent, upcast


class RecordedEvent(Struct, frozen=True, gc=False):
    game: str
    version: int
    """1 for the game's first event, and one more for each after it."""
    time: int
    """Milliseconds since 1970."""
    stored: StoredEvent
    """The event as it was written. Hash, store and show this."""
    hidden: Hidden
    hash: str

    @property
    def data(self) -> Event:
        """The event in its newest form. Interpret this."""
        return upcast(self.stored)
