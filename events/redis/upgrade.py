"""Whether a store may hold what a node of release 2 could not bear, such as a tournament.

During a rolling upgrade both releases serve one store, so such things have to wait until the
operator says that the older one is gone for good. The store's format is how the older one is kept
out afterwards: every release refuses a store whose format is newer than its own.
"""

import time

from events.errors import Refused
from events.redis.heartbeat import Heartbeat
from events.redis.metadata import Metadata
from events.schema.formats import STORE_FORMAT

WATCH_SECONDS = 12
"""A running node of release 2 leaves a heartbeat every ten seconds."""

_BEGUN_FOR = "begun_for_format"
"""A field of the metadata. A store that an older release began does not have it."""


class Upgrade:
    def __init__(self, metadata: Metadata, clock: Heartbeat, embedded: bool) -> None:
        self._metadata, self._clock, self._embedded = metadata, clock, embedded

    def note_if_new(self) -> None:
        """Marks a store that no release has begun. Call it before the store gets its first key."""
        if self._is_new():
            self._metadata.set(_BEGUN_FOR, str(STORE_FORMAT))

    def is_finished(self) -> bool:
        """Whether the newest format may be used.

        The embedded Redis has one node, and a store that only this release has served has no
        older node to wait for. Both stay in their older format until something needs the newest.
        """
        if self._embedded or self.keeps_older_releases_out():
            return True
        begun_here = self._metadata.get(_BEGUN_FOR) == str(STORE_FORMAT) or self._is_new()
        return begun_here and not self.older_node_last_ran()

    def keeps_older_releases_out(self) -> bool:
        return self._metadata.format() == str(STORE_FORMAT)

    def older_node_last_ran(self) -> int | None:
        """The time of the last heartbeat by a node of an older release, if there has been one."""
        return self._clock.last_of_older_release()

    def require_no_older_node(self) -> None:
        """Watches for a heartbeat by a node of an older release, and raises Refused if one comes.

        A node that hangs, or cannot reach Redis, leaves none.
        """
        last_ran, until = self.older_node_last_ran(), time.monotonic() + WATCH_SECONDS
        while self.older_node_last_ran() == last_ran:
            if time.monotonic() >= until:
                return
            time.sleep(0.2)
        raise Refused(
            "upgrade_unfinished",
            "A node of an older release is running, so nothing was changed. "
            "GET /v1/service on that node gives no `version`. Upgrade it or stop it.",
        )

    def require_newest_format(self) -> None:
        """Call this before storing anything that an older node could not bear.

        Raises Refused while the upgrade is unfinished. Otherwise it puts the store in the newest
        format, which costs one read if it is in that already.
        """
        if self.keeps_older_releases_out():
            return
        if not self.is_finished():
            raise Refused(
                "upgrade_unfinished",
                "Nodes of an older release may still use this store, and could not handle this. "
                "Once they are gone, the operator has to run `war upgrade finish`.",
            )
        self.finish()

    def finish(self) -> None:
        """Puts the store in the newest format. There is no way back but a restore."""
        self._metadata.raise_format(STORE_FORMAT)

    def _is_new(self) -> bool:
        """Every release notes its signing key when its first node starts, and at a restore."""
        return self._metadata.get("key") is None
