"""Where read models are kept: each projection's live copy, and the shadow that replaces it."""

import secrets
from collections.abc import Collection

from events.redis import keys
from events.redis.client import RedisClient, Script
from projections.read_model import ReadModel

LEASE_SECONDS = 10
_FAILURE_SECONDS = 60

_BEGIN = Script(__name__, "begin")
_PROMOTE = Script(__name__, "promote")


class ReadModelStore:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def live(self, projection: str) -> ReadModel:
        """The copy that answers queries."""
        return ReadModel(self._redis, projection)

    def shadow(self, projection: str) -> ReadModel:
        """The copy that a rebuild fills meanwhile."""
        return ReadModel(self._redis, projection, "shadow")

    def begin_shadow(self, projection: str, version: int, packed: bool = False) -> None:
        # Release 2 cannot read a packed index. Finding no `version`, it builds a plain one.
        field = "packed_version" if packed else "version"
        shadow = self.shadow(projection).key_names()
        self._redis.run(_BEGIN, shadow, secrets.token_hex(8), field, version)

    def promote(self, projection: str, generation: str) -> bool:
        """Makes the shadow live. Returns False if another rebuild has begun it again."""
        both = self.shadow(projection).key_names() + self.live(projection).key_names()
        return bool(self._redis.run(_PROMOTE, both, generation))

    def take_lease(self, projection: str) -> bool:
        """Returns False if another worker is rebuilding the projection, or just failed to."""
        key = keys.BUILD_LEASE(projection)
        # One that has longer to live was taken while the clock was ahead.
        if self._redis.call("PTTL", key) > LEASE_SECONDS * 1000:
            self.drop_lease(projection)
        return bool(self._redis.call("SET", key, 1, "NX", "EX", LEASE_SECONDS))

    def renew_lease(self, projection: str) -> None:
        self._redis.call("SET", keys.BUILD_LEASE(projection), 1, "EX", LEASE_SECONDS)

    def drop_lease(self, projection: str) -> None:
        self._redis.call("DEL", keys.BUILD_LEASE(projection))

    def failure(self, projection: str) -> str | None:
        """Why the projection last failed on any node, if it has not succeeded since."""
        return self._redis.text("GET", keys.FAILURE(projection))

    def note_failure(self, projection: str, text: str) -> None:
        self._redis.call("SET", keys.FAILURE(projection), text, "EX", _FAILURE_SECONDS)

    def clear_failure(self, projection: str) -> None:
        self._redis.call("DEL", keys.FAILURE(projection))

    def drop_others(self, projections: Collection[str]) -> None:
        """Deletes the read models of projections that are no longer registered."""
        for key in self._redis.scan(keys.CHECKPOINT.pattern):
            if (name := key.split(":")[2]) not in projections:
                self._redis.call(
                    "UNLINK", *self.live(name).key_names(), *self.shadow(name).key_names()
                )

    def has_format_1(self) -> bool:
        """Whether a release of format 1 has left its one read model for all projections."""
        return bool(self._redis.call("EXISTS", *keys.OF_FORMAT_1))

    def drop_format_1(self) -> None:
        self._redis.call("UNLINK", *keys.OF_FORMAT_1)
