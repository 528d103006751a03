"""The few values that describe a whole store, such as its format and its number of partitions."""

from events.redis import keys
from events.redis.client import RedisClient, Script

_RAISE = Script(__name__, "raise")
_SET_DEFAULT = Script(__name__, "set_default")
_KEY = keys.METADATA()


class Metadata:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def get(self, name: str) -> str | None:
        value = self._redis.call("HGET", _KEY, name)
        return value.decode() if value else None

    def set(self, name: str, value: str) -> None:
        self._redis.write("HSET", _KEY, name, value)

    def unset(self, name: str) -> None:
        self._redis.write("HDEL", _KEY, name)

    def set_default(self, name: str, value: str) -> str:
        """Sets the value unless one is set, and returns the stored one."""
        stored: bytes = self._redis.run(_SET_DEFAULT, [_KEY], name, value, wait=True)
        return stored.decode()

    def partitions(self) -> int:
        return int(self.get("partitions") or 1)

    def raise_partitions(self, count: int) -> int:
        """Returns the stored number. It never falls, because games and cursors carry theirs."""
        return int(self._redis.run(_RAISE, [_KEY], "partitions", count, wait=True))

    def format(self) -> str:
        """The newest format of anything that the store has held."""
        return self.get("format") or "1"

    def raise_format(self, format: int) -> None:
        self._redis.run(_RAISE, [_KEY], "format", format, wait=True)
