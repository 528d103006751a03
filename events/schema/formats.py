"""The formats that games are written in. A game keeps its format, and so its rules, for life."""

from typing import Any, TypeAlias, get_args

from events.schema import format1, format2
from events.schema.event_types import Event

StoredEvent: TypeAlias = format1.Event | format2.Event
"""An event in the form of its own game's format: how it is hashed, stored and shown."""

FORMATS: dict[int, Any] = {1: format1.Event, 2: format2.Event}
"""Each format's event types, as a union."""
NEWEST_FORMAT = max(FORMATS)
STORE_FORMAT = 3
"""The newest format of a whole store, and of its backup. Formats 1 and 2 are those of the newest
game in it. Format 3 changes no game: it lets the store hold tournaments and their webhooks."""

_NEVER_CHANGED = set(get_args(FORMATS[1])) & set(get_args(FORMATS[NEWEST_FORMAT]))
"""Most events are of these types, and one lookup here is quicker than `isinstance`."""


def upcast(event: StoredEvent) -> Event:
    """Returns the event in its newest form, converted one format at a time."""
    if type(event) in _NEVER_CHANGED:
        return event  # type: ignore[return-value]
    if isinstance(event, format2.Old):
        event = format2.upcast(event)
    return event


def downcast(newest: Event, format: int) -> StoredEvent:
    """Returns an event that the rules made in the form of the game's own format."""
    if type(newest) in _NEVER_CHANGED:
        return newest
    event: StoredEvent = newest
    if format < 2 and isinstance(event, format2.New):
        event = format2.downcast(event)
    return event


def types_of(format: int) -> tuple[type[StoredEvent], ...]:
    return get_args(FORMATS[format])
