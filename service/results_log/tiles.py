"""The tree in tiles, as C2SP tlog-tiles has it. Nothing here does I/O.

A tile is a row of up to 256 hashes. Level 0 has the entries' hashes, and each hash of a higher
level is the root of one full tile below. A bundle has the entries of one tile of level 0.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from service.results_log.merkle import HASH_SIZE, root_of

WIDTH = 256
LONGEST_RUN = 16
"""How many full tiles in a row this service gives in one reply. The standard knows only one."""

_HEIGHT = 8
_FULL = WIDTH * HASH_SIZE
_PATH = re.compile(r"(entries|[0-7])/((?:x[0-9]{3}/){0,5}[0-9]{3})(?:\.p/([0-9]{1,3}))?")


class Tile(NamedTuple):
    """The address of a tile of hashes. If `level` is None, it is that of a bundle."""

    level: int | None
    number: int
    width: int = WIDTH

    @classmethod
    def at(cls, path: str) -> "Tile | None":
        """Reads what follows `tile/` in a URL. Each tile has one spelling, and no other is read."""
        if not (found := _PATH.fullmatch(path)):
            return None
        level = None if found[1] == "entries" else int(found[1])
        tile = cls(level, int(re.sub("[x/]", "", found[2])), int(found[3] or WIDTH))
        return tile if tile.path == path and 0 < tile.width <= WIDTH else None

    @property
    def path(self) -> str:
        *upper, last = (group.zfill(3) for group in f"{self.number:,}".split(","))
        parts = ["entries" if self.level is None else str(self.level), *("x" + g for g in upper)]
        return "/".join([*parts, last]) + (f".p/{self.width}" if self.width < WIDTH else "")

    def is_within(self, size: int) -> bool:
        return self.number * WIDTH + self.width <= size >> _HEIGHT * (self.level or 0)


def bundles_of(start: int, size: int) -> Iterator[Tile]:
    """Yields the bundles that hold a log's entries from the index `start` on."""
    for first in range(start - start % WIDTH, size if start < size else 0, WIDTH):
        yield Tile(None, first // WIDTH, min(WIDTH, size - first))


def to_bundle(entries: Iterable[bytes]) -> bytes:
    return b"".join(len(entry).to_bytes(2) + entry for entry in entries)


def from_bundle(bundle: bytes) -> list[bytes]:
    """Raises ValueError if the bundle ends within an entry."""
    entries, end, length = [], 0, len(bundle)
    while end + 2 <= length:
        start = end + 2
        end = start + (bundle[end] << 8 | bundle[end + 1])
        entries.append(bundle[start:end])
    if end != length:
        raise ValueError("it ends in the middle of an entry")
    return entries


class FullTile(NamedTuple):
    level: int
    root: bytes
    hashes: bytes


class Edge(NamedTuple):
    """The right edge of a tree, which is all that it takes to add entries and to find the root."""

    size: int = 0
    partial: tuple[bytes, ...] = ()
    """The tile that is not yet full, at each level."""

    @property
    def root(self) -> bytes:
        return _root_above(self.partial)

    def grown(self, leaves: bytes) -> tuple["Edge", list[FullTile]]:
        """Returns the edge with these leaves' hashes added, and the tiles that they have filled."""
        partial, filled, level, new = list(self.partial), [], 0, leaves
        while new:
            row = b"".join(partial[level : level + 1]) + new
            end = len(row) - len(row) % _FULL
            rows = (row[at : at + _FULL] for at in range(0, end, _FULL))
            full = [FullTile(level, root_of(hashes), hashes) for hashes in rows]
            partial[level : level + 1] = [row[end:]]
            filled += full
            level, new = level + 1, b"".join(tile.root for tile in full)
        return Edge(self.size + len(leaves) // HASH_SIZE, tuple(partial)), filled


class Tree(NamedTuple):
    """A whole tree. A full tile is looked up by its root, which the tile above it holds."""

    edge: Edge
    full_tile: Callable[[bytes], bytes]

    def hashes(self, level: int, start: int, count: int) -> bytes:
        """Returns some neighbouring hashes of one tile. `start` counts along the whole level."""
        if not count:
            return b""
        number, offset = divmod(start, WIDTH)
        if Tile(level, number).is_within(self.edge.size):
            tile = self.full_tile(self.hashes(level + 1, number, 1))
        else:
            tile = self.edge.partial[level]
        return tile[offset * HASH_SIZE : (offset + count) * HASH_SIZE]

    def root(self, subtree: range) -> bytes:
        """Returns the root of a subtree that a proof names, or of the tree at an earlier size."""
        return _root_above(self._rows(subtree))

    def edge_at(self, size: int) -> Edge:
        return Edge(size, tuple(self._rows(range(size))))

    def _rows(self, subtree: range) -> Iterator[bytes]:
        """Yields the subtree's own right edge: at each level, the hashes that fill no tile."""
        level, count, end = 0, len(subtree), subtree.stop
        while count:
            yield self.hashes(level, end - count % WIDTH, count % WIDTH)
            level, count, end = level + 1, count // WIDTH, end // WIDTH


def _root_above(rows: Iterable[bytes]) -> bytes:
    """Takes a row from each level, lowest first. Each row's root goes on the end of the next."""
    below = b""
    for row in rows:
        below = root_of(row + below) if row else below
    return root_of(below)
