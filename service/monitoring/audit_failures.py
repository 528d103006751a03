"""Makes a failed audit known: an error in the log, a count, and a list that outlasts a restart."""

import logging
from collections.abc import Callable

from events.errors import Unavailable
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema.ids import log_reference

_NOTE = Script(__name__, "note")
_KEY = keys.AUDIT_FAILURES()
_DISMISSED, _LISTED = 0, 1
"""A game's score in the list."""

logger = logging.getLogger(__name__)


class AuditFailures:
    def __init__(
        self, redis: RedisClient, count: Callable[[], None], report: Callable[[Unavailable], None]
    ) -> None:
        self._redis, self._count, self._report = redis, count, report

    def note(self, game: str, first_bad_version: int | None) -> bool:
        """Returns whether the game is in the list now. If not, it is still logged and counted."""
        try:
            if self._redis.run(_NOTE, [_KEY], game, _LISTED) == _DISMISSED:
                return True
            is_listed = True
        except Unavailable as failure:
            self._report(failure)
            is_listed = False
        self._count()
        # The audit's own words are left out, since they may quote a card or a name.
        fields = {"game": log_reference(game), "first_bad_version": first_bad_version}
        logger.error("a game has failed its audit", extra={"fields": fields})
        return is_listed

    def count(self) -> int:
        return int(self._redis.call("ZCOUNT", _KEY, _LISTED, _LISTED))

    def games(self) -> list[str]:
        return [game.decode() for game in self._redis.call("ZRANGEBYSCORE", _KEY, _LISTED, _LISTED)]

    def dismiss(self, game: str) -> bool:
        """Stops reporting a game, whoever audits it again. Returns False if it never failed."""
        self._redis.call("ZADD", _KEY, "XX", _DISMISSED, game)
        return self._redis.call("ZSCORE", _KEY, game) is not None
