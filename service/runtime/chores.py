"""What every worker does besides answering: the clock, projections, retention and archiving.

No worker is special. Each chore is safe when any number of them do it at once.
"""

import logging
import random
import threading
import time
from collections.abc import Callable

from events import retention
from events.errors import Damaged, NoSuchGame, Refused, Unavailable
from service.operations.archiving import Archivist
from service.wiring import Services

_GAMES_AT_ONCE = 50
_RETRY_DAMAGED = 3600 * 1000

logger = logging.getLogger(__name__)


class Chores:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._archivist = Archivist(services)

    def start(self, alive: Callable[[], bool]) -> None:
        services = self._services
        chores = [(self.run_clock, 0.2), (services.projector.catch_up, 0.25), (self.trim_feed, 1)]
        if services.settings.archive_after:
            chores.append((self.archive, 2))
        for chore, seconds in chores:
            threading.Thread(target=_repeat, args=(chore, seconds, alive), daemon=True).start()

    def run_clock(self) -> None:
        away = None
        for partition in range(self._services.meta.partitions()):
            try:
                while self._tick_some(partition) == _GAMES_AT_ONCE:
                    pass
            except Unavailable as error:
                # One primary that is away must not stop the clock for the others.
                away = error
        if away:
            raise away

    def _tick_some(self, partition: int) -> int:
        services, streams = self._services, self._services.log.streams
        due = streams.due(partition, services.now(), _GAMES_AT_ONCE)
        # Shuffled, so that workers share the games instead of racing for each.
        for game in random.sample(due, len(due)):
            try:
                services.games.tick(game)
            except NoSuchGame:
                streams.forget(game)
            except Damaged as damage:
                logger.warning("the clock passes over a game: %s", damage.detail)
                streams.postpone(game, services.now() + _RETRY_DAMAGED)
        return len(due)

    def trim_feed(self) -> None:
        services, settings = self._services, self._services.settings
        old_before = services.now() - settings.feed_seconds * 1000
        projected = services.shelf.checkpoint().cursor or ()
        retention.trim(services.store, old_before, settings.feed_cap, projected)

    def archive(self) -> None:
        for game, failure in self._archivist.run(self._services.settings.archive_after):
            if failure:
                logger.warning("game %s stays in Redis: %s", game, failure)


def _repeat(chore: Callable[[], None], seconds: float, alive: Callable[[], bool]) -> None:
    failing = False
    while alive():
        try:
            chore()
            failing = False
        except Exception as error:  # A chore must outlive any fault. It is logged once a spell.
            if not failing:
                cause = error.detail if isinstance(error, Refused) else "see the trace"
                logger.warning(
                    "%s failed: %s", chore.__name__, cause, exc_info=not isinstance(error, Refused)
                )
            failing = True
        time.sleep(seconds * random.uniform(0.8, 1.2))
