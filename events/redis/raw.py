"""Keys as Redis holds them, for backup and restore, which copy without interpreting."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import groupby
from typing import TypeAlias

from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import Key

StreamEntry: TypeAlias = tuple[bytes, list[bytes]]

PAGE = 1000

_COPY = Script(__name__, "copy")


class RawKeys:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def names(self, kind: Key) -> Iterator[str]:
        """Yields the name of every key of this kind that exists."""
        if kind.parts:
            yield from self._redis.scan(kind.pattern)
        elif self._redis.call("EXISTS", kind()):
            yield kind()

    def read_hash(self, key: str, count: int = PAGE) -> Iterator[list[bytes]]:
        """Yields pages of fields and values."""
        cursor = None
        while cursor != b"0":
            cursor, fields = self._redis.call("HSCAN", key, cursor or 0, "COUNT", count)
            yield fields

    def read_expiring(self, key: str) -> tuple[bytes, int] | None:
        """Returns the value and when it expires, or None if it has."""
        value, expires_at = self._redis.send(key, ("GET", key), ("PEXPIRETIME", key))
        return (value, expires_at) if value and expires_at > 0 else None

    def read_stream(self, key: str, after: str, until: str) -> Iterator[list[StreamEntry]]:
        """Yields pages of entries."""
        while entries := self._redis.call("XRANGE", key, f"({after}", until, "COUNT", PAGE):
            yield entries
            after = entries[-1][0].decode()

    def write_hash(self, key: str, fields: list[bytes]) -> None:
        if fields:
            self._redis.call("HSET", key, *fields)

    def write_expiring(self, key: str, value: bytes, expires_at: int) -> None:
        self._redis.call("SET", key, value, "PXAT", expires_at)

    def stream_writes(self, key: str, entries: list[StreamEntry]) -> Iterator[Callable[[], None]]:
        """Yields calls that add the entries, so that one thread can prepare what another sends."""
        for names, alike in groupby(entries, lambda entry: entry[1][::2]):
            values = [*names]
            for id, fields in alike:
                values.append(id)
                values += fields[1::2]
            yield partial(self._redis.run, _COPY, [key], len(names), *values)

    def end_stream(self, key: str, last_id: str, length: int) -> None:
        """Makes `last_id` the stream's last id, even if its entry is gone, and trims the stream."""
        if not self._redis.call("XRANGE", key, last_id, last_id):
            self._redis.call("XADD", key, last_id, "trimmed", "")
        self._redis.call("XTRIM", key, "MAXLEN", length)

    def delete_all_but_metadata(self) -> None:
        for key in self._redis.scan(keys.EVERYTHING):
            if key != keys.METADATA():
                self._redis.call("UNLINK", key)
