"""One projection's stored result, with the checkpoint that it stands at."""

import secrets
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar

from more_itertools import flatten
from msgspec import msgpack

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import Key
from projections.packed_index import Calls, PackedIndex

Write: TypeAlias = tuple[str, Key, Sequence[str | bytes | int]]
"""A Redis command, the part of the read model that it changes, and its arguments."""

PARTS = (keys.CHECKPOINT, keys.ROWS, keys.INDEX, keys.COUNTERS, keys.VERSIONS, keys.SKIPPED)

_COMMIT = Script(__name__, "commit")
_READ = Script(__name__, "read")
_RANGES = Script(__name__, "ranges")
_T = TypeVar("_T")


class Checkpoint(NamedTuple):
    stamp: str
    """Changes with every commit. It is empty if the read model does not exist."""
    generation: str
    """Changes whenever the read model is begun again from nothing."""
    version: int
    """The version of the projection that built it."""
    cursor: Cursor | None
    """How far the feed has been read. None until every game has been read once."""
    seen: Cursor | None
    """Where the feed ended when games were last read ahead of the cursor."""
    broken: str
    """Why it takes no more commits and must be rebuilt, if that is so."""
    journal: str = ""
    """The version and the hash of the last entry of the journal that it has handled."""
    is_packed: bool = False
    """Whether its settled texts are in `packed_index`, and not among the others."""


class ReadModel:
    def __init__(
        self, redis: RedisClient, projection: str, copy: Literal["live", "shadow"] = "live"
    ) -> None:
        self._redis = redis
        self.is_live = copy == "live"
        self._keys = {part: part(projection, copy) for part in PARTS}
        self.packed_index = PackedIndex(redis, self._keys[keys.INDEX])

    def rows(self, names: Sequence[str], type: type[_T]) -> list[_T | None]:
        """Returns the row under each key, or None where there is none."""
        found = self._redis.call("HMGET", self._keys[keys.ROWS], *names) if names else []
        return [msgpack.decode(row, type=type) if row else None for row in found]

    def counters(self) -> Counter[str]:
        stored = self._redis.fields(self._keys[keys.COUNTERS])
        return Counter({name: int(value) for name, value in stored.items()})

    def index_after(self, text: str | None, limit: int) -> list[str]:
        """Returns the first texts of the index that sort after `text`."""
        start, key = f"({text}" if text else "-", self._keys[keys.INDEX]
        return [
            t.decode() for t in self._redis.call("ZRANGEBYLEX", key, start, "+", "LIMIT", 0, limit)
        ]

    def index_counts(self, ranges: Iterable[tuple[str, str]]) -> list[int]:
        """Counts the texts of each range, in a time that grows only with the index's logarithm."""
        key = self._keys[keys.INDEX]
        counts = [("ZLEXCOUNT", key, f"[{low}", f"({high}") for low, high in ranges]
        return self._redis.send(key, *counts) if counts else []

    def index_ranges(self, ranges: Iterable[tuple[str, str]], limit: int) -> list[str]:
        """Returns the last texts of each range, from its first text up to but not its second."""
        bounds = (bound for low, high in ranges for bound in (f"({high}", f"[{low}"))
        found = self._redis.run(_RANGES, [self._keys[keys.INDEX]], limit, *bounds)
        return [text.decode() for texts in found for text in texts]

    def skipped(self) -> list[str]:
        """The games that could not be read to their end. A rebuild tries them again."""
        return sorted(g.decode() for g in self._redis.call("SMEMBERS", self._keys[keys.SKIPPED]))

    def game_count(self) -> int:
        return int(self._redis.call("HLEN", self._keys[keys.VERSIONS]))

    # The rest is for the runner.

    def key_names(self) -> list[str]:
        return list(self._keys.values())

    def read(self, command: str, part: Key, calls: Calls) -> tuple[str, list[Any]]:
        """Returns the stamp, and each call's reply as it was at that stamp."""
        own = [self._keys[keys.CHECKPOINT], self._keys[part]]
        stamp, replies = self._redis.run(_READ, own, command, len(calls[0]), *flatten(calls))
        return stamp.decode(), replies

    def checkpoint(self) -> Checkpoint:
        stored = self._redis.fields(self._keys[keys.CHECKPOINT])
        field = defaultdict(str, {name: value.decode() for name, value in stored.items()})
        return Checkpoint(
            stamp=field["stamp"],
            generation=field["generation"],
            version=int(field["version"] or field["packed_version"] or 0),
            cursor=_cursor(field["cursor"]),
            seen=_cursor(field["seen"]),
            broken=field["broken"],
            journal=field["journal"],
            is_packed="packed_version" in stored,
        )

    def commit(
        self, start: Checkpoint, writes: Iterable[Write], cursor: Cursor | None, seen: Cursor | None
    ) -> bool:
        """Stores the writes and the new checkpoint. Returns False if it is no longer at `start`."""
        arguments: list[str | bytes | int] = [start.stamp, secrets.token_hex(8)]
        arguments += (cursors.to_text(each) if each else "" for each in (cursor, seen))
        for command, part, values in writes:
            arguments += (command, PARTS.index(part) + 1, len(values), *values)
        return bool(self._redis.run(_COMMIT, self.key_names(), *arguments))

    def mark_broken(self, start: Checkpoint, why: str) -> None:
        self.commit(start, [("HSET", keys.CHECKPOINT, ("broken", why))], start.cursor, start.seen)


def _cursor(text: str) -> Cursor | None:
    return cursors.from_text(text) if text else None
