"""The log at one instant. Its head holds the tree's right edge, and leads to every full tile."""

from collections.abc import Iterator
from functools import cached_property
from typing import TypeVar

from msgspec import DecodeError, Struct, msgpack

from service.results_log import merkle
from service.results_log.full_tiles import DamagedLog, FullTiles, name_of, unpacked
from service.results_log.notes import Checkpoint, Note, Proof, SigningKey
from service.results_log.tiles import WIDTH, Edge, Tile, Tree, bundles_of, from_bundle, to_bundle

_T = TypeVar("_T")


class Identity(Struct, frozen=True):
    """Under which origin and with which keys the log signs."""

    name: str
    """What the operator calls the log. Each origin is this name, or begins with it."""
    origin: str
    earlier: list[str]
    private_keys: list[bytes]
    """The newest comes first. The older ones still sign, for monitors that hold them."""
    receipts_key: str
    """The key of the service's receipts, at the time when the newest private key was made."""
    failover: str
    """Redis's mark of the last failover that the log has taken account of."""

    @property
    def keys(self) -> list[SigningKey]:
        return [SigningKey(self.origin, private) for private in self.private_keys]


class Head:
    """Reads the fields of the log's head in Redis, which docs/storage.md lists."""

    def __init__(self, fields: dict[str, bytes], tiles: FullTiles) -> None:
        self.fields, self._tiles = fields, tiles

    @cached_property
    def identity(self) -> Identity | None:
        return self._decoded("identity", Identity)

    @property
    def must_renew(self) -> str:
        """Why the present origin may sign nothing more, or "" if it may."""
        return self.fields.get("must_renew", b"").decode()

    @cached_property
    def tree(self) -> Tree:
        return Tree(self._decoded("edge", Edge) or Edge(), self._tiles.hashes)

    @property
    def size(self) -> int:
        """The number of entries, signed or not."""
        return self.tree.edge.size

    @cached_property
    def note(self) -> Note | None:
        """The newest signed checkpoint."""
        try:
            text = self.fields.get("checkpoint", b"").decode()
            return Note.parse(text) if text else None
        except ValueError as error:
            raise DamagedLog("its checkpoint cannot be read") from error

    @property
    def signed_size(self) -> int:
        return self.note.checkpoint.size if self.note else 0

    def extends(self, checkpoint: Checkpoint) -> bool:
        size = checkpoint.size
        return size <= self.size and self.tree.root(range(size)) == checkpoint.root

    def tile(self, tile: Tile) -> bytes:
        """Returns a tile or a bundle of the tree. A partial one is cut from a longer one."""
        if tile.level is not None:
            return self.tree.hashes(tile.level, tile.number * WIDTH, tile.width)
        if tile.number < self.size // WIDTH:
            bundle = self._tiles.read(self.tree.hashes(1, tile.number, 1), "entries")
        else:
            bundle = self.partial_bundle
        return bundle if tile.width == WIDTH else to_bundle(from_bundle(bundle)[: tile.width])

    @property
    def partial_bundle(self) -> bytes:
        stored = self.fields.get("bundle")
        return unpacked(stored, "its newest bundle") if stored else b""

    def entries(self, start: int = 0) -> Iterator[bytes]:
        for bundle in bundles_of(start, self.size):
            yield from from_bundle(self.tile(bundle))[max(0, start - bundle.number * WIDTH) :]

    def inclusion_proof(self, place: int, note: Note) -> Proof:
        path = merkle.inclusion_path(place, note.checkpoint.size)
        return Proof(place, list(map(self.tree.root, path)), note)

    def consistency_proof(self, old_size: int, size: int) -> list[bytes]:
        return list(map(self.tree.root, merkle.consistency_path(old_size, size)))

    def names_of_full_tiles(self) -> Iterator[str]:
        for level in range(1, len(self.tree.edge.partial)):
            for number in range(self.size // WIDTH**level):
                root = self.tree.hashes(level, number, 1)
                yield name_of(root, "hashes")
                if level == 1:
                    yield name_of(root, "entries")

    def _decoded(self, field: str, kind: type[_T]) -> _T | None:
        try:
            return msgpack.decode(self.fields[field], type=kind) if field in self.fields else None
        except DecodeError as error:
            raise DamagedLog(f"its {field} cannot be read") from error
