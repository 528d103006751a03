"""Offers that point the players of an ended game to their next one.

An offer is no event: an ended game's stream is closed, and an offer matters for a day at most.
"""

from events.redis import keys
from events.redis.client import RedisClient
from events.schema.ids import partition_of

SECONDS = 24 * 3600


class RematchOffers:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def offer(self, game: str, next_game: str) -> str:
        """Returns the first offer made, so that two players who offer at once meet at one table."""
        key = keys.REMATCH(partition_of(game), game)
        earlier = self._redis.call("SET", key, next_game, "NX", "GET", "EX", SECONDS)
        return earlier.decode() if earlier else next_game

    def offered(self, game: str) -> str | None:
        next_game = self._redis.call("GET", keys.REMATCH(partition_of(game), game))
        return next_game.decode() if next_game else None
