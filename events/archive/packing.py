"""An ended game as one small file.

Events are packed in chunks, so that a page of a long game costs one chunk. A chunk keeps only its
last hash: the others are worked out again on reading, and that also proves the chunk whole.
"""

import lzma
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, islice, pairwise
from typing import Any

import msgspec
from more_itertools import chunked
from msgspec import Struct, msgpack

from events.errors import Damaged
from events.schema.chain import seal
from events.schema.event_types import EVENT_TYPES, Event, RecordedEvent
from events.schema.people import People

MAGIC = b"WAR1"
CHUNK = 1000

_LARGEST_FILE, _LARGEST_CHUNK = 16 << 20, 2 << 20
"""Unpacked, in bytes. The longest game needs a small part of each."""
_FILTERS = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 16, "lc": 2, "lp": 0, "pb": 0}]
_BY_TAG = {data.__struct_config__.tag: data for data in EVENT_TYPES.values()}


class Packed(Struct, array_like=True):
    game: str
    version: int
    people: People
    chunks: list[tuple[bytes, bytes]]
    """Each chunk's last hash, and its compressed columns."""

    @classmethod
    def of(cls, game: str, people: People, events: Iterable[RecordedEvent]) -> "Packed":
        packed = cls(game, 0, people, [])
        for chunk in chunked(events, CHUNK):
            columns = lzma.compress(_to_columns(chunk), lzma.FORMAT_RAW, filters=_FILTERS)
            packed.chunks.append((bytes.fromhex(chunk[-1].hash), columns))
            packed.version += len(chunk)
        return packed

    def to_bytes(self) -> bytes:
        # zlib is here for its checksum, and shrinks the hex in `people` as well.
        return MAGIC + zlib.compress(msgpack.encode(self))

    @classmethod
    def from_bytes(cls, game: str, content: bytes) -> "Packed":
        if not content.startswith(MAGIC):
            raise Damaged(game, 1, "its archive file is in a format that is not known here")
        try:
            unpacked = _unpack(zlib.decompressobj(), content[len(MAGIC) :], _LARGEST_FILE)
            return msgpack.decode(unpacked, type=cls)
        except (zlib.error, ValueError, msgspec.DecodeError):
            raise Damaged(game, 1, "its archive file cannot be read") from None

    def chunk(self, index: int) -> list[RecordedEvent]:
        version = index * CHUNK
        previous_hash = self.chunks[index - 1][0].hex() if index else ""
        events: list[RecordedEvent] = []
        try:
            last_hash, columns = self.chunks[index]
            unpacker = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_FILTERS)
            rows = islice(_from_columns(_unpack(unpacker, columns, _LARGEST_CHUNK)), CHUNK)
            for time, group in groupby(rows, key=lambda row: row[0]):
                facts = (row[1:] for row in group)
                events += seal(self.game, version + len(events), previous_hash, time, facts)[0]
                previous_hash = events[-1].hash
        except (lzma.LZMAError, ValueError, LookupError, TypeError, RuntimeError):
            raise Damaged(self.game, version + 1, "its archived events cannot be read") from None
        if previous_hash != last_hash.hex():
            raise Damaged(self.game, version + 1, "its archived events do not match their hash")
        return events


def _unpack(unpacker: Any, packed: bytes, limit: int) -> bytes:
    unpacked: bytes = unpacker.decompress(packed, limit)
    if not unpacker.eof:
        raise ValueError("it is cut short, or unpacks to more than any game does")
    return unpacked


def _to_columns(events: list[RecordedEvent]) -> bytes:
    """Like values side by side, and rising ones as steps, compress far better than rows."""
    tags, rows = [], defaultdict(list)
    for event in events:
        tag, *values = msgspec.to_builtins(event.data)
        tags.append(tag)
        rows[tag].append((*values, event.hidden))
    columns = {tag: [list(column) for column in zip(*rows[tag], strict=True)] for tag in rows}
    for tag in filter(_starts_with_round, columns):
        columns[tag][0] = _steps(columns[tag][0])
    return msgpack.encode([tags, _steps([event.time for event in events]), columns])


def _from_columns(content: bytes) -> Iterator[tuple[int, Event, Any]]:
    tags, steps, columns = msgpack.decode(content)
    for tag in filter(_starts_with_round, columns):
        columns[tag][0] = accumulate(columns[tag][0])
    rows = {tag: zip(*columns[tag], strict=True) for tag in columns}
    for tag, time in zip(tags, accumulate(steps), strict=True):
        *values, hidden = next(rows[tag])
        yield time, msgspec.convert([tag, *values], _BY_TAG[tag]), hidden


def _starts_with_round(tag: int) -> bool:
    return _BY_TAG[tag].__struct_fields__[0] == "round"


def _steps(values: list[int]) -> list[int]:
    return [later - earlier for earlier, later in pairwise([0, *values])]
