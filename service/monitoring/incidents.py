"""Makes storage failures known: one line in the log for each spell of a cause, and a count."""

import fcntl
import logging
import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from events.errors import Cause, Unavailable
from events.redis import keys
from events.redis.client import RedisClient
from service.monitoring.metrics import FOLDER_VARIABLE

QUIET_SECONDS = 60
"""A cause that has not been seen for this long is logged again when it returns."""
NOTE_SECONDS = 600
"""How long a note stays in Redis."""
RECENT_SECONDS = 15

_NOTED: tuple[Cause, ...] = ("script", "wrong_type")
"""No probe can foresee these, so they are noted in Redis, for every node and the doctor to see."""

logger = logging.getLogger(__name__)


class Note(NamedTuple):
    cause: Cause
    seconds_ago: int
    text: str


class Incidents:
    def __init__(self, redis: RedisClient, count: Callable[[str], None]) -> None:
        self._redis = redis
        self._count = count
        self._seen_at: dict[str, float] = {}

    def report(self, failure: Unavailable) -> None:
        """Counts a failure, and logs it unless this node has just logged the same cause."""
        cause, now = failure.cause, time.monotonic()
        if cause is None:
            return
        self._count(cause)
        quiet = now - self._seen_at.get(cause, -QUIET_SECONDS)
        if quiet < 1:
            return
        self._seen_at[cause] = now
        if _quiet_on_this_node(cause, quiet) >= QUIET_SECONDS:
            fields = {"cause": cause, "said": failure.said}
            logger.error("%s", failure.detail, extra={"fields": fields})
        if cause in _NOTED and failure.said:
            # If Redis takes no note either, the log has it.
            with suppress(Unavailable):
                self._redis.call("SET", keys.INCIDENT(cause), failure.said, "EX", NOTE_SECONDS)

    def is_recent(self, cause: Cause) -> bool:
        """Whether any worker of this node has just met the cause."""
        if time.monotonic() < self._seen_at.get(cause, -RECENT_SECONDS) + RECENT_SECONDS:
            return True
        with suppress(KeyError, OSError):
            return abs(time.time() - _seen_file(cause).stat().st_mtime) < RECENT_SECONDS
        return False

    def notes(self) -> list[Note]:
        """The latest failure of each noted cause on any node, if it was recent."""
        found = []
        for cause in _NOTED:
            key = keys.INCIDENT(cause)
            text, left = self._redis.send(key, ("GET", key), ("PTTL", key))
            # A note that has longer to live was written while the clock was ahead.
            if text and left <= NOTE_SECONDS * 1000:
                found.append(Note(cause, NOTE_SECONDS - (left + 999) // 1000, text.decode()))
        return found


def _seen_file(cause: str) -> Path:
    return Path(os.environ[FOLDER_VARIABLE], f"{cause}.seen")


def _quiet_on_this_node(cause: str, in_this_worker: float) -> float:
    """Seconds since any worker saw the cause, which a file's time of change records."""
    try:
        with _seen_file(cause).open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            before = os.fstat(file.fileno())
            file.truncate(1)
            os.utime(file.fileno())
    except (KeyError, OSError):
        return in_this_worker
    return abs(time.time() - before.st_mtime) if before.st_size else QUIET_SECONDS
