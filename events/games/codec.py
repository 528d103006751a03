"""An event as a stream stores it: one field, named for the format, that holds MessagePack.

The game and the version are not repeated, since the stream's key and the entry's id give them.
"""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, TypeVar

from msgspec import DecodeError, Meta, Struct, msgpack

from events.errors import Damaged, UnknownFormat
from events.schema.event_types import Hidden
from events.schema.formats import FORMATS
from events.schema.recorded import RecordedEvent
from events.schema.timestamps import LAST_MILLISECOND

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


def encode(event: RecordedEvent, append_id: bytes | None = None) -> bytes:
    return _encode((event.time, bytes.fromhex(event.hash), event.stored, event.hidden, append_id))


def decode(game: str, entries: Iterable[Any]) -> Iterable[RecordedEvent]:
    """Yields the events in a reply to `XRANGE`."""
    version = 0
    try:
        for entry_id, fields in entries:
            version = version_of(entry_id)
            field, value = fields
            if field not in _DECODERS:
                format_of(game, (entry_id, fields))
            entry = _DECODERS[field](value)
            yield RecordedEvent(
                game, version, entry.time, entry.data, entry.hidden, entry.hash.hex()
            )
    except (DecodeError, ValueError):
        # The decoder's own message may quote a hidden card.
        raise Damaged(game, version, "its entry cannot be read as an event") from None


def format_of(game: str, entry: Any) -> int:
    """Raises UnknownFormat for a format that this release lacks, and Damaged for no format."""
    entry_id, (field, *_) = entry
    if field in _DECODERS:
        return int(field)
    if field.isdigit() and len(field) < 10 and int(field) not in FORMATS:
        raise UnknownFormat(game, int(field))
    raise Damaged(game, version_of(entry_id), "its entry names no format")


def version_of(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
