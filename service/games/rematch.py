"""Offers that point the players of an ended game to their next one.

An offer is no event: an ended game's stream is closed, and an offer matters for a day at most.
It lapses sooner if its game can never be played, and then another may take its place.
"""

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema.event_types import GameEnded
from events.schema.ids import partition_of

SECONDS = 24 * 3600

_OFFER = Script(__name__, "offer")


class RematchOffers:
    def __init__(self, redis: RedisClient, games: GameStore) -> None:
        self._redis, self._games = redis, games

    def offer(self, game: str, next_game: str) -> str:
        """Returns the first offer that has not lapsed, so that all who offer meet at one table."""
        earlier = self._redis.text("GET", _key(game))
        lapsed = earlier if earlier and self._has_lapsed(earlier) else ""
        stored: bytes = self._redis.run(_OFFER, [_key(game)], next_game, lapsed, SECONDS)
        return stored.decode()

    def offered(self, game: str) -> str | None:
        next_game = self._redis.text("GET", _key(game))
        return None if next_game is None or self._has_lapsed(next_game) else next_game

    def _has_lapsed(self, next_game: str) -> bool:
        """Whether the game ended with no deal, or is lost."""
        try:
            last = self._games.read(next_game).head.data
        except (NoSuchGame, Damaged):
            return True
        return isinstance(last, GameEnded) and last.hands is None


def _key(game: str) -> str:
    return keys.REMATCH(partition_of(game), game)
