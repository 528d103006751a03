"""An event as a stream stores it: one field, named for the format, that holds MessagePack.

The game and the version are not repeated, since the stream's key and the entry's id give them.
"""

from collections.abc import Iterable
from typing import Annotated, Any

from msgspec import DecodeError, Meta, Struct, msgpack

from events.errors import Damaged
from events.schema.event_types import Event, Hidden, RecordedEvent
from events.schema.timestamps import LAST_MILLISECOND

FIELD = b"1"


class _Entry(Struct, array_like=True, forbid_unknown_fields=True, gc=False):
    time: Annotated[int, Meta(ge=0, le=LAST_MILLISECOND)]
    hash: bytes
    data: Event
    hidden: Hidden
    append_id: bytes | None


_encode = msgpack.Encoder().encode
_decode = msgpack.Decoder(_Entry).decode


def encode(event: RecordedEvent, append_id: bytes | None = None) -> bytes:
    return _encode(
        _Entry(event.time, bytes.fromhex(event.hash), event.data, event.hidden, append_id)
    )


def decode(game: str, entries: Iterable[Any]) -> Iterable[RecordedEvent]:
    """Events from what `XRANGE` replies."""
    version = 0
    try:
        for entry_id, fields in entries:
            version = version_of(entry_id)
            field, value = fields
            if field != FIELD:
                raise Damaged(game, version, "its entry is in a format that is not known here")
            entry = _decode(value)
            yield RecordedEvent(
                game, version, entry.time, entry.data, entry.hidden, entry.hash.hex()
            )
    except (DecodeError, ValueError):
        # The decoder's own message may quote a hidden card.
        raise Damaged(game, version, "its entry cannot be read as an event") from None


def version_of(entry_id: bytes) -> int:
    return int(entry_id.partition(b"-")[0])
