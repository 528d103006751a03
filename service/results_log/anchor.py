"""The newest checkpoint of each origin, kept outside Redis.

A log that has lost its newest entries looks whole from within. It would give their places to other
entries, and sign a second history. So a checkpoint is written here before it is signed, and only if
the tree begins with the one that is here already.
"""

import logging

from gevent import get_hub, monkey
from gevent.util import wrap_errors

from events.archive.files import Bucket, Folder
from events.errors import Unavailable
from events.schema.digests import digest
from service.results_log.head import Head
from service.results_log.notes import Checkpoint

_ABOUT = b"These files belong to the results log. Keep them as they are.\n"

logger = logging.getLogger(__name__)


class Anchor:
    def __init__(self, files: Folder | Bucket, is_shared: bool) -> None:
        self._files = files
        self.is_shared = is_shared
        """Whether every node has these same files, so that they know of all that was signed."""
        self._newest: Checkpoint | None = None
        self._is_failing = False

    def advance(self, head: Head, checkpoint: Checkpoint) -> bool:
        """Keeps the head's checkpoint. Returns False if that conflicts with one that was kept."""
        known = self._newest
        if checkpoint == known:
            return True
        if known and known.origin == checkpoint.origin and not head.extends(known):
            return False
        try:
            if not self._advance_file(head, checkpoint):
                return False
            self._is_failing = False
        except Unavailable as failure:
            # A node's own file is only a further guard, and its disk may be read-only.
            if self.is_shared or failure.cause != "archive":
                raise
            if not self._is_failing:
                logger.warning("the results log's checkpoint is not kept on disk: %s", failure.said)
            self._is_failing = True
        self._newest = checkpoint
        return True

    def _advance_file(self, head: Head, checkpoint: Checkpoint) -> bool:
        name, new = f"log/{digest(checkpoint.origin)}.checkpoint", str(checkpoint).encode()
        while (old := self._files.read(name)) != new:
            if old is not None and not _is_extended(old, head):
                return False
            if isinstance(self._files, Folder) and monkey.is_module_patched("socket"):
                # A file's lock and its fsync would stop all of this worker's requests.
                # The failure is returned, since gevent prints one that a thread raises.
                replace = wrap_errors((Unavailable,), self._replace)
                if failure := get_hub().threadpool.apply(replace, (name, old, new)):
                    raise failure
            else:
                self._replace(name, old, new)
        return True

    def _replace(self, name: str, old: bytes | None, new: bytes) -> None:
        if old is None:
            # `update` makes no folder.
            self._files.write("log/README", _ABOUT)
        self._files.update(name, lambda now: new if now == old else None)


def _is_extended(kept: bytes, head: Head) -> bool:
    try:
        return head.extends(Checkpoint.parse(kept.decode()))
    except ValueError as error:
        logger.warning("the results log's checkpoint on disk cannot be read: %s", error)
        return False
