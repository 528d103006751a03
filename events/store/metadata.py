"""The few facts that describe a whole store."""

from events.redis import keys
from events.redis.client import RedisClient, Script

STORE_FORMAT = 1

_RAISE = Script("events.store", "raise")
_CLAIM = Script("events.store", "claim")


class Metadata:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def get(self, name: str) -> str | None:
        value = self._redis.call("HGET", keys.META, name)
        return value.decode() if value else None

    def set(self, name: str, value: str) -> None:
        self._redis.write("HSET", keys.META, name, value)

    def unset(self, name: str) -> None:
        self._redis.write("HDEL", keys.META, name)

    def claim(self, name: str, value: str) -> str:
        """Set a fact unless it is set already. Returns the value that stands."""
        standing: bytes = self._redis.run(_CLAIM, [keys.META], name, value, wait=True)
        return standing.decode()

    def partitions(self) -> int:
        return int(self.get("partitions") or 1)

    def raise_partitions(self, count: int) -> int:
        """The number never falls, because games and cursors carry theirs."""
        return int(self._redis.run(_RAISE, [keys.META], "partitions", count, wait=True))
