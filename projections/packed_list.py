"""A list in a read model that only grows, with many small records to a row.

Redis spends some 70 bytes on a row before its content, so a row for each record would be mostly
overhead. A record never changes once it is in, so a reader that notes the length first sees the
list as at one instant, however many calls it takes to read.
"""

import struct
from collections.abc import Iterable, Iterator
from itertools import groupby

from more_itertools import chunked

from projections.changes import Changes
from projections.pinned_model import PinnedModel

_PAGE_BYTES = 4080
"""With its headers, a full page just fits one of Redis's allocations of 4 KiB."""
_PAGES_AT_ONCE = 128
"""Half a megabyte, which holds up neither Redis nor a worker."""


class PackedList:
    """The row `name` has the length, and the rows `name:0`, `name:1` … have the pages."""

    def __init__(self, name: str, record: struct.Struct) -> None:
        self._name, self._record = name, record
        self.per_page = _PAGE_BYTES // record.size

    def append(self, changes: Changes, *values: int | bytes) -> int:
        """Adds a record, and returns its position."""
        position = changes.get(self._name, int) or 0
        key = f"{self._name}:{position // self.per_page}"
        page = (changes.get(key, bytes) or b"") if position % self.per_page else b""
        changes.put(key, page + self._record.pack(*values))
        changes.put(self._name, position + 1)
        return position

    def length(self, model: PinnedModel) -> int:
        return model.row(self._name, int) or 0

    def batches(self, model: PinnedModel, length: int) -> Iterator[bytes]:
        """Yields the first `length` records, packed one after another, in bounded pieces."""
        for starts in chunked(range(0, length, self.per_page), _PAGES_AT_ONCE):
            pages = self._pages(model, [start // self.per_page for start in starts])
            yield b"".join(pages)[: (length - starts[0]) * self._record.size]

    def records_at(self, model: PinnedModel, positions: Iterable[int]) -> Iterator[bytes]:
        """Yields these records, packed. If the positions are in order, each page is read once."""
        size, by_page = self._record.size, groupby(positions, lambda each: each // self.per_page)
        for some in chunked(((number, list(own)) for number, own in by_page), _PAGES_AT_ONCE):
            pages = self._pages(model, [number for number, _ in some])
            for page, (_, own) in zip(pages, some, strict=True):
                starts = (position % self.per_page * size for position in own)
                yield from (page[start : start + size] for start in starts)

    def _pages(self, model: PinnedModel, numbers: Iterable[int]) -> list[bytes]:
        return model.known_rows([f"{self._name}:{number}" for number in numbers], bytes)
