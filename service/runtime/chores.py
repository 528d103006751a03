"""What every worker does besides answering: the clock, projections, retention and archiving.

No worker is special. Each chore is safe when any number of them do it at once.
"""

import logging
import random
import threading
import time
from collections.abc import Callable

from events import retention
from events.errors import Refused, Unavailable
from service.operations.archiving import Archivist
from service.wiring import Services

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
        if services.limiter.is_on:
            chores.append((services.limiter.measure_memory, 1))
        for chore, seconds in chores:
            threading.Thread(target=self._repeat, args=(chore, seconds, alive), daemon=True).start()

    def run_clock(self) -> None:
        self._services.timekeeper.run(self._services.meta.partitions())

    def trim_feed(self) -> None:
        services, settings = self._services, self._services.settings
        projected = services.shelf.checkpoint().cursor or ()
        keep = settings.feed_seconds * 1000
        retention.trim(services.store, services.now(), keep, settings.feed_cap, projected)

    def archive(self) -> None:
        for game, failure in self._archivist.run(self._services.settings.archive_after):
            if failure:
                logger.warning("game %s stays in Redis: %s", game, failure)

    def _repeat(self, chore: Callable[[], None], seconds: float, alive: Callable[[], bool]) -> None:
        failing = False
        while alive():
            try:
                chore()
                failing = False
            except Exception as error:  # A chore must outlive any fault. It is logged once a spell.
                if isinstance(error, Unavailable) and error.cause:
                    self._services.incidents.report(error)
                elif not failing:
                    known = isinstance(error, Refused)
                    cause = error if known else "see the trace"
                    logger.warning("%s failed: %s", chore.__name__, cause, exc_info=not known)
                    failing = True
            time.sleep(seconds * random.uniform(0.8, 1.2))
