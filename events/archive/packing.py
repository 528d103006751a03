"""An ended game as one small file.

Events are packed in chunks, so that a page of a long game costs one chunk. A chunk keeps only its
last hash: the others are worked out again on reading, and that also proves the chunk whole.
"""

import lzma
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, groupby, pairwise
from operator import itemgetter
from typing import Any, TypeAlias

import msgspec
from more_itertools import chunked
from msgspec import Struct, msgpack

from events.errors import Damaged, UnknownFormat
from events.schema.chain import seal
from events.schema.event_types import Hidden
from events.schema.formats import FORMATS, StoredEvent, types_of
from events.schema.people import People
from events.schema.recorded import RecordedEvent

MAGIC = b"WAR"
"""Followed by one digit, the game's format."""
CHUNK = 1000

_LARGEST_FILE, _LARGEST_CHUNK = 16 << 20, 2 << 20
"""Unpacked, in bytes. The longest game needs a small part of each."""
_FILTERS = [{"id": lzma.FILTER_LZMA2, "dict_size": 1 << 16, "lc": 2, "lp": 0, "pb": 0}]
_BY_TAG = {f: {kind.__struct_config__.tag: kind for kind in types_of(f)} for f in FORMATS}
_UNREADABLE = (lzma.LZMAError, AttributeError, LookupError, RuntimeError, TypeError, ValueError)
_Body: TypeAlias = tuple[str, int, People, list[tuple[bytes, bytes]]]


class Packed(Struct):
    format: int
    game: str
    version: int
    people: People
    chunks: list[tuple[bytes, bytes]]
    """Each chunk's last hash, and its compressed columns."""

    @classmethod
    def of(
        cls, format: int, game: str, people: People, events: Iterable[RecordedEvent]
    ) -> "Packed":
        packed = cls(format, game, 0, people, [])
        for chunk in chunked(events, CHUNK):
            columns = lzma.compress(_to_columns(format, chunk), lzma.FORMAT_RAW, filters=_FILTERS)
            packed.chunks.append((bytes.fromhex(chunk[-1].hash), columns))
            packed.version += len(chunk)
        return packed

    def to_bytes(self) -> bytes:
        # zlib is here for its checksum, and shrinks the hex in `people` as well.
        body: _Body = self.game, self.version, self.people, self.chunks
        return b"%b%d%b" % (MAGIC, self.format, zlib.compress(msgpack.encode(body)))

    @classmethod
    def from_bytes(cls, game: str, content: bytes) -> "Packed":
        digit = content[len(MAGIC) : len(MAGIC) + 1]
        if not content.startswith(MAGIC) or not digit.isdigit():
            raise Damaged(game, 1, "its archive file is not a game's")
        if int(digit) not in FORMATS:
            raise UnknownFormat(game, int(digit))
        try:
            unpacked = _unpack(zlib.decompressobj(), content[len(MAGIC) + 1 :], _LARGEST_FILE)
            return cls(int(digit), *msgpack.decode(unpacked, type=_Body))
        except (zlib.error, ValueError, msgspec.DecodeError):
            raise Damaged(game, 1, "its archive file cannot be read") from None

    def chunk(self, index: int) -> list[RecordedEvent]:
        version = index * CHUNK
        previous_hash = self.chunks[index - 1][0].hex() if index else ""
        events: list[RecordedEvent] = []
        try:
            last_hash, columns = self.chunks[index]
            unpacker = lzma.LZMADecompressor(lzma.FORMAT_RAW, filters=_FILTERS)
            rows = _from_columns(self.format, _unpack(unpacker, columns, _LARGEST_CHUNK))
            for time, group in groupby(rows, key=itemgetter(0)):
                stored = map(itemgetter(1), group)
                events += seal(self.game, version + len(events), previous_hash, time, stored)[0]
                previous_hash = events[-1].hash
        except _UNREADABLE:
            raise Damaged(self.game, version + 1, "its archived events cannot be read") from None
        if previous_hash != last_hash.hex():
            raise Damaged(self.game, version + 1, "its archived events do not match their hash")
        return events


def _unpack(unpacker: Any, packed: bytes, limit: int) -> bytes:
    unpacked: bytes = unpacker.decompress(packed, limit)
    if not unpacker.eof:
        raise ValueError("it is cut short, or unpacks to more than any game does")
    return unpacked


def _to_columns(format: int, events: list[RecordedEvent]) -> bytes:
    """Encodes events by column, with times and rounds as differences, which compresses well."""
    tags, rows = [], defaultdict(list)
    for event in events:
        tag, *values = msgspec.to_builtins(event.stored)
        tags.append(tag)
        rows[tag].append((*values, event.hidden))
    columns = {tag: [list(column) for column in zip(*rows[tag], strict=True)] for tag in rows}
    for tag in _starting_with_round(format, columns):
        columns[tag][0] = _steps(columns[tag][0])
    return msgpack.encode([tags, _steps([event.time for event in events]), columns])


def _from_columns(format: int, content: bytes) -> Iterator[tuple[int, tuple[StoredEvent, Hidden]]]:
    """Yields each event's time, and the event with its hidden part."""
    tags, steps, columns = msgpack.decode(content)
    for tag in _starting_with_round(format, columns):
        columns[tag][0] = list(accumulate(columns[tag][0]))
    if len(tags) > CHUNK or any(len(column) > CHUNK for own in columns.values() for column in own):
        raise ValueError("it has more events than a chunk")
    rows = {}
    for tag, (*values, hidden) in columns.items():
        arrays = list(zip([tag] * len(hidden), *values, strict=True))
        kind: Any = _BY_TAG[format][tag]
        events = msgspec.convert(arrays, list[kind])
        rows[tag] = zip(events, hidden, strict=True)
    return zip(accumulate(steps), (next(rows[tag]) for tag in tags), strict=True)


def _starting_with_round(format: int, tags: Iterable[int]) -> list[int]:
    return [tag for tag in tags if _BY_TAG[format][tag].__struct_fields__[0] == "round"]


def _steps(values: list[int]) -> list[int]:
    return [later - earlier for earlier, later in pairwise([0, *values])]
