"""How a receiver slows a whole webhook down. It is kept in Redis, so every worker heeds it."""

from typing import NamedTuple

from msgspec import json

from events.redis import keys
from events.redis.client import RedisClient

LONGEST_SECONDS = 24 * 3600
"""A receiver that asks for more gets this."""

_SHORTEST, _LONGEST_UNASKED = 1000, 10_000
_CLOCKS_DIFFER = 60_000
_FAILURES = keys.WEBHOOK_FAILURES()


class Pause(NamedTuple):
    """A pause is kept past its end, until an answer of the receiver asks for no further one."""

    trouble_since: int
    start: int
    end: int

    def holds(self, now: int) -> bool:
        """Whether the pause is on. One that has not started is from a clock that was ahead."""
        return self.start - _CLOCKS_DIFFER <= now < self.end


class Pauses:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def find(self, reader: str) -> Pause | None:
        return _decode(self._redis.call("HGET", _FAILURES, _field(reader)))

    def extend(self, reader: str, now: int, asked_seconds: float) -> None:
        """Pauses as asked, or else for as long as the trouble has lasted, which doubles it."""

        def extended(row: bytes) -> bytes:
            old = _decode(row)
            since = min(old.trouble_since, now) if old else now
            unasked = min(max(now - since, _SHORTEST), _LONGEST_UNASKED)
            asked = round(1000 * min(asked_seconds, LONGEST_SECONDS))
            new = Pause(since, now, now + (asked if asked > 0 else unasked))
            return row if old and old.holds(now) and old.end >= new.end else json.encode(new)

        self._redis.update(_FAILURES, _field(reader), extended)

    def forget_if_over(self, reader: str, now: int) -> None:
        def unless_over(row: bytes) -> bytes:
            return row if (pause := _decode(row)) and pause.holds(now) else b""

        self._redis.update(_FAILURES, _field(reader), unless_over)

    def lift(self, reader: str) -> None:
        self._redis.call("HDEL", _FAILURES, _field(reader))


def _decode(row: bytes | None) -> Pause | None:
    return json.decode(row, type=Pause) if row else None


def _field(reader: str) -> str:
    return f"{reader}:paused"
