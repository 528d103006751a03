"""Background jobs: the clock, tournaments, projections, the results log, webhooks and housekeeping.

Every worker runs them all. Each is safe when any number of workers run it at once.
"""

import logging
import random
import threading
import time
from collections.abc import Callable

from events.consumers.cursor import earliest
from events.errors import Refused, Unavailable
from service.wiring import Services

logger = logging.getLogger(__name__)


class BackgroundJobs:
    def __init__(self, services: Services) -> None:
        self._services = services

    def start(self, alive: Callable[[], bool]) -> None:
        services = self._services
        jobs: list[tuple[Callable[[], object], float]] = [
            (self.run_clock, 0.2),
            (services.projections.follow, 0.25),
            (services.projections.build, 0.5),
            (services.results_log.extend_log, 0.5),
            (services.results_log.backfill_log, 1),
            (services.watcher.run_in_turn, 0.2),
            (self.trim_feed, 1),
            (services.groups.remove_idle_consumers, 5),
            (services.dispatcher.run, 0.25),
            (services.dispatcher.renew_claims, 1),
            (services.background_audit.queue_ended_games, 1),
            (services.background_audit.audit_ended_games, 1),
            (services.webhooks.sweep, 30),
            (services.older_erasures.complete, 1),
            (services.accounts.directory.complete, 60),
        ]
        if services.settings.archive_after:
            jobs.append((self.archive, 2))
            jobs.append((services.results_log.store.tiles.move_to_archive, 5))
        if services.limits.is_on:
            jobs.append((services.limits.measure_memory, 1))
        for job, seconds in jobs:
            threading.Thread(target=self._repeat, args=(job, seconds, alive), daemon=True).start()

    def run_clock(self) -> None:
        self._services.timekeeper.run(self._services.metadata.partitions())

    def trim_feed(self) -> None:
        services, settings = self._services, self._services.settings
        slowest = services.projections.slowest_cursor()
        if logged := services.results_log.feed_cursor():
            slowest = earliest([slowest, logged])
        keep = settings.feed_seconds * 1000
        services.retention.trim(services.now(), keep, settings.feed_cap, slowest)

    def archive(self) -> None:
        for game, failure in self._services.archiver.run(self._services.settings.archive_after):
            if failure:
                logger.warning("game %s stays in Redis: %s", game, failure)
                # The game may have been damaged since its first audit.
                self._services.audit_queue.add([game])

    def _repeat(self, job: Callable[[], object], seconds: float, alive: Callable[[], bool]) -> None:
        failing, failures = False, self._services.metrics.job_failures(job.__qualname__)
        while alive():
            try:
                job()
                failing = False
            except Exception as error:  # A job outlives any fault. Repeated faults are logged once.
                if isinstance(error, Unavailable) and error.cause:
                    self._services.incidents.report(error)
                else:
                    failures.inc()
                    if not failing:
                        _log_failure(job.__qualname__, error)
                    failing = True
            time.sleep(seconds * random.uniform(0.8, 1.2))


def _log_failure(job: str, error: Exception) -> None:
    if isinstance(error, Refused):
        logger.warning("%s failed: %s", job, error)
    else:
        logger.error("%s failed: see the trace", job, exc_info=error)
