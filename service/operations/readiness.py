"""Whether the store can keep the service's promises right now."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import product

from events.errors import Cause, Unavailable
from events.redis import keys, permissions
from events.storage import Storage
from service.monitoring.incidents import Incidents

SCRIPT_ERROR_SECONDS = 30
"""For how long after a script has failed the service is not ready."""


@dataclass
class Readiness:
    storage: Storage
    incidents: Incidents
    projections: Collection[str]

    def check(self) -> dict[Cause, str]:
        """Returns warnings by cause, or raises the Unavailable that makes the service not ready."""
        warnings = self.require_writable()
        for cause, seconds_ago, _ in self.incidents.notes():
            what = "a Lua script failed" if cause == "script" else "a key had the wrong type"
            text = f"In Redis, {what} {seconds_ago} seconds ago. `war doctor` says more."
            if cause == "script" and seconds_ago < SCRIPT_ERROR_SECONDS:
                raise Unavailable(text, cause=cause)
            warnings[cause] = text
        return warnings

    def require_writable(self) -> dict[Cause, str]:
        """Raises Unavailable unless Redis would take a write to each part of the store.

        Full memory and missing replicas are returned as warnings. They end by themselves, through
        archiving or a failover, and the nodes should get requests meanwhile.
        """
        self.storage.admin.ping()
        warnings: dict[Cause, str] = {}
        commands = list(permissions.SERVING)
        for types in self._shared_keys():
            try:
                self.storage.admin.probe(types, commands)
            except Unavailable as failure:
                if failure.cause not in ("memory_full", "replicas"):
                    raise
                warnings[failure.cause] = failure.detail
            # The user's permissions need asking for only once.
            commands = []
        return warnings

    def _shared_keys(self) -> Iterable[dict[str, str]]:
        """The type of each key that is not one game's, request's or address's, by hash tag."""
        values: dict[str, Collection[str | int]] = {
            "partition": range(self.storage.metadata.partitions()),
            "projection": self.projections,
            "copy": ["live"],
        }
        by_tag: dict[str, dict[str, str]] = defaultdict(dict)
        for kind in keys.ALL:
            for parts in product(*(values.get(part, ()) for part in kind.parts)):
                by_tag[keys.tag_of(kind(*parts))][kind(*parts)] = kind.type
        return by_tag.values()
