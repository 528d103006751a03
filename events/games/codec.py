"""An event as a stream stores it: one field, named for the format, that holds MessagePack.

The game and the version are not repeated, since the stream's key and the entry's id give them.
"""

from collections.abc import Iterable, Iterator
from typing import Annotated, Generic, TypeVar

from msgspec import DecodeError, Meta, Struct, msgpack

from events.errors import Damaged, UnknownFormat
from events.schema.event_types import Hidden
from events.schema.formats import FORMATS
from events.schema.recorded import RecordedEvent
from events.schema.timestamps import LAST_MILLISECOND
from events.store.event_store import Entry, Fields

_Data = TypeVar("_Data")


class _Entry(Struct, Generic[_Data], array_like=True, forbid_unknown_fields=True, gc=False):
    time: Annotated[int, Meta(ge=0, le=LAST_MILLISECOND)]
    hash: bytes
    data: _Data
    hidden: Hidden
    append_id: bytes | None


_encode = msgpack.Encoder().encode
_DECODERS = {
    b"%d" % format: msgpack.Decoder(_Entry[types]).decode  # type: ignore[valid-type]
    for format, types in FORMATS.items()
}


def encode(format: int, event: RecordedEvent, append_id: bytes | None = None) -> Fields:
    value = (event.time, bytes.fromhex(event.hash), event.stored, event.hidden, append_id)
    return b"%d" % format, _encode(value)


def decode(game: str, entries: Iterable[Entry]) -> Iterator[RecordedEvent]:
    version = 0
    try:
        for entry in entries:
            version = entry.version
            field, value = entry.fields
            if field not in _DECODERS:
                format_of(game, entry)
            event = _DECODERS[field](value)
            yield RecordedEvent(
                game, version, event.time, event.data, event.hidden, event.hash.hex()
            )
    except (DecodeError, ValueError):
        # The decoder's own message may quote a hidden card.
        raise Damaged(game, version, "its entry cannot be read as an event") from None


def format_of(game: str, entry: Entry) -> int:
    """Raises UnknownFormat for a format that this release lacks, and Damaged for no format."""
    field = entry.fields[0]
    if field in _DECODERS:
        return int(field)
    if field.isdigit() and len(field) < 10 and int(field) not in FORMATS:
        raise UnknownFormat(game, int(field))
    raise Damaged(game, entry.version, "its entry names no format")
