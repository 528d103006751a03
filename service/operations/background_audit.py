"""Audits every game soon after it ends, so that damage shows before a player finds it."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from events.errors import Damaged, NoSuchGame, UnknownFormat
from events.games.history import OnRead
from events.storage import Storage
from service.audit.audit import audit_stored
from service.monitoring.audit_failures import AuditFailures
from service.monitoring.audit_queue import AuditQueue

SHARE = 0.1
"""The most of its worker's core that the audit uses."""

_GAMES_AT_ONCE = 50


@dataclass(frozen=True)
class BackgroundAudit:
    storage: Storage
    queue: AuditQueue
    failures: AuditFailures
    count: Callable[[], None]

    def queue_ended_games(self) -> None:
        for partition in self._partitions():
            self.queue.follow(partition)

    def audit_ended_games(self) -> None:
        for partition in self._partitions():
            pace = _Pace()
            for _ in range(_GAMES_AT_ONCE):
                if not (game := self.queue.claim(partition)):
                    break
                if self._audit(game, pace.rest):
                    self.queue.remove(game)
                self.count()
                pace.rest()

    def _audit(self, game: str, on_read: OnRead) -> bool:
        """Returns False if the game failed, and Redis could not note that."""
        try:
            report = audit_stored(self.storage.games.read(game, on_read), [], [])
            # `consistent` is a failure here: the game has ended, and its stream does not say so.
            if report["verdict"] == "verified":
                return True
            version = report["first_bad_version"]
        except UnknownFormat:
            # It stays in the queue, for a node of the release that wrote it.
            raise
        except (Damaged, NoSuchGame):
            version = None
        # If a failover has lost the game's end, it has lost the game's place in the queue too.
        self.storage.redis.require_no_failover()
        return not self.queue.has(game) or self.failures.note(game, version)

    def _partitions(self) -> list[int]:
        """Shuffled, so that a primary that is away does not always come before the others."""
        count = self.storage.metadata.partitions()
        return random.sample(range(count), count)


class _Pace:
    """Keeps work within `SHARE` of a core, by resting in proportion to the CPU time used.

    gevent serves requests on the same thread, and their time counts too. So a busy worker audits
    less than its share.
    """

    def __init__(self) -> None:
        self._since = time.thread_time()

    def rest(self, events: int = 0) -> None:
        time.sleep((time.thread_time() - self._since) * (1 / SHARE - 1))
        self._since = time.thread_time()
