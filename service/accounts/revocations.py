"""Finds out whether a token was revoked, replaced or erased while its request was under way."""

from events.redis.client import RedisClient
from service.accounts.accounts import PLAYER_TOKENS, STAFF
from service.accounts.tokens import Caller


class Revocations:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def is_stopped(self, caller: Caller) -> bool:
        """Whether Redis no longer has a staff or player's token. A game's token never stops."""
        key = STAFF if caller.is_staff else PLAYER_TOKENS if caller.player else None
        return key is not None and not self._redis.call("HEXISTS", key, caller.token_digest)
