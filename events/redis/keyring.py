"""Every public key that this service has signed receipts with."""

from events.redis import keys
from events.redis.client import RedisClient
from events.redis.metadata import Metadata
from events.schema import timestamps

_KEYS = keys.PUBLIC_KEYS()


class Keyring:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._meta = Metadata(redis)

    def current(self) -> str | None:
        return self._meta.get("key")

    def all(self) -> list[str]:
        """Returns every key, newest first."""
        added = self._redis.fields(_KEYS)
        return sorted(added, key=lambda key: int(added[key]), reverse=True)

    def adopt(self, key: str) -> bool:
        """Makes `key` current if none is yet. Returns whether it is the current one."""
        if self._meta.set_default("key", key) != key:
            return False
        if key not in self.all():
            self.rotate(key)
        return True

    def rotate(self, key: str) -> None:
        self._redis.write("HSET", _KEYS, key, timestamps.now())
        self._meta.set("key", key)
