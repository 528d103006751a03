"""Full tiles and bundles, which start in Redis and move to the archive.

Each is named by the root of its hashes, and not by its place in the tree. So what lies under a name
never changes, even when a restore or a failover gives that place to other entries.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, TypeAlias, cast

from isal import isal_zlib
from more_itertools import chunked

from events.errors import Unavailable
from events.games.own_archive import OwnArchive
from events.redis import keys
from events.redis.client import RedisClient
from events.redis.raw import RawKeys

Kind: TypeAlias = Literal["hashes", "entries"]

_InflateError = cast(type[Exception], isal_zlib.error)
_TILES = keys.LOG_TILES()
_CACHED_TILES, _MOVED_AT_ONCE = 256, 10


class DamagedLog(Unavailable):
    def __init__(self, what: str) -> None:
        super().__init__(f"The results log is damaged: {what}. Restore a backup.")


def name_of(root: bytes, kind: Kind) -> str:
    return f"{root.hex()}.{kind}"


def packed(content: bytes) -> bytes:
    """zlib shrinks a bundle to a third, and its checksum shows damage."""
    return isal_zlib.compress(content)


def unpacked(content: bytes, name: str) -> bytes:
    try:
        return isal_zlib.decompress(content)
    except _InflateError as error:
        raise DamagedLog(f"{name} cannot be unpacked") from error


class FullTiles:
    def __init__(self, redis: RedisClient, archive: OwnArchive) -> None:
        self._redis, self._archive = redis, archive
        self.hashes = lru_cache(_CACHED_TILES)(lambda root: self.read(root, "hashes"))

    def read(self, root: bytes, kind: Kind) -> bytes:
        name = name_of(root, kind)
        return unpacked(self.stored(name), f"the tile {name}")

    def stored(self, name: str) -> bytes:
        # Redis comes first, since tiles only ever leave it.
        content = self._redis.call("HGET", _TILES, name) or self._archive.files.read(f"log/{name}")
        if content is None:
            self._archive.require()
            raise DamagedLog(f"the tile {name} is neither in Redis nor in the archive")
        return bytes(content)

    def move_to_archive(self) -> None:
        for name, content in self._in_redis():
            self._archive.claim()
            self._archive.files.write(f"log/{name}", content)
            # If the archive was unmounted just now, the copy is in the wrong place.
            self._archive.require()
            self._redis.call("HDEL", _TILES, name)

    def _in_redis(self) -> Iterator[tuple[str, bytes]]:
        for fields in RawKeys(self._redis).read_hash(_TILES, _MOVED_AT_ONCE):
            yield from ((name.decode(), content) for name, content in chunked(fields, 2))
