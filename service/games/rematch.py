"""A note that points the players of an ended game to their next one.

It is no event: an ended game's log is closed, and the note matters for a day at most.
"""

from events.redis import keys
from events.redis.client import RedisClient

SECONDS = 24 * 3600


def offer(redis: RedisClient, game: str, next_game: str) -> str:
    """The first offer stands, so that two players who offer at once meet at one table."""
    earlier = redis.call("SET", _key(game), next_game, "NX", "GET", "EX", SECONDS)
    return earlier.decode() if earlier else next_game


def offered(redis: RedisClient, game: str) -> str | None:
    next_game = redis.call("GET", _key(game))
    return next_game.decode() if next_game else None


def _key(game: str) -> str:
    return keys.in_partition(keys.partition_of(game), f"rematch:{game}")
