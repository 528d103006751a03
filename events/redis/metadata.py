"""The few values that describe a whole store, such as its format and its number of partitions."""

from events.redis import keys
from events.redis.client import RedisClient

_KEY = keys.METADATA()


class Metadata:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def get(self, name: str) -> str | None:
        return self._redis.text("HGET", _KEY, name)

    def set(self, name: str, value: str) -> None:
        self._redis.write("HSET", _KEY, name, value)

    def unset(self, name: str) -> None:
        self._redis.write("HDEL", _KEY, name)

    def set_default(self, name: str, value: str) -> str:
        """Sets the value unless one is set, and returns the stored one."""
        return self._redis.update(_KEY, name, lambda old: old or value.encode(), wait=True).decode()

    def partitions(self) -> int:
        return int(self.get("partitions") or 1)

    def raise_partitions(self, count: int) -> int:
        """Returns the stored number. It never falls, because games and cursors carry theirs."""
        return self._at_least("partitions", count)

    def format(self) -> str:
        """The newest format of anything that the store has held."""
        return self.get("format") or "1"

    def raise_format(self, format: int) -> None:
        self._at_least("format", format)

    def _at_least(self, name: str, least: int) -> int:
        def raised(old: bytes) -> bytes:
            return old if int(old or 1) >= least else b"%d" % least

        return int(self._redis.update(_KEY, name, raised, wait=True) or 1)
