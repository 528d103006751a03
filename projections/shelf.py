"""Where the projections over all games are kept, with the checkpoint that they stand at."""

import secrets
import time
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from events.errors import Refused, Unavailable
from events.redis.client import RedisClient, Script
from events.store import cursor as cursors
from events.store.cursor import Cursor

Part = Literal["checkpoint", "games", "index", "tallies", "standings", "statistics", "damaged"]
Change: TypeAlias = tuple[str, Part, Sequence[str | bytes | int]]
"""A Redis command, the part that it changes, and its arguments."""

TYPES: dict[Part, str] = {
    **dict.fromkeys(get_args(Part), "hash"),
    "index": "zset",
    "standings": "zset",
    "damaged": "set",
}
"""The Redis type of each part."""

_LEASE = "war:{views}:draft:lease"
_LEASE_SECONDS = 10
_PARTS: tuple[Part, ...] = get_args(Part)
_COMMIT = Script("projections", "commit")
_PROMOTE = Script("projections", "promote")


class Interrupted(Refused):
    def __init__(self) -> None:
        super().__init__(
            "rebuild_interrupted",
            "Another rebuild, an erasure or a failover came between. Run it again.",
        )


class Rebuilding(Unavailable):
    def __init__(self) -> None:
        super().__init__("The projections are being rebuilt, and this needs them to be current.")


class Checkpoint(NamedTuple):
    stamp: str
    """Changes with every commit."""
    cursor: Cursor | None
    """How far the feed has been read. None until every game has been read once."""
    seen: Cursor | None = None
    """Where the feed ended once the games had been read. Nothing after it has been counted."""
    torn: bool = False
    """A commit failed halfway. No other is taken, and only a rebuild mends it."""


class Shelf:
    name = "live"

    def __init__(self, redis: RedisClient) -> None:
        self.redis = redis

    def key(self, part: Part) -> str:
        return f"war:{{views}}:{self.name}:{part}"

    def get(self, part: Part, fields: Sequence[str]) -> list[bytes | None]:
        return self.redis.call("HMGET", self.key(part), *fields) if fields else []

    def damaged(self) -> list[str]:
        """The games that could not be read. A rebuild tries them again."""
        return sorted(game.decode() for game in self.redis.call("SMEMBERS", self.key("damaged")))

    def checkpoint(self) -> Checkpoint:
        fields = self.get("checkpoint", ("stamp", "cursor", "seen", "torn"))
        stamp, cursor, seen, torn = (value.decode() if value else "" for value in fields)
        return Checkpoint(stamp, _from_text(cursor), _from_text(seen), bool(torn))

    def keep_lease(self) -> None:
        """Called for each game that is read. Only a draft has a lease."""

    def commit(
        self,
        start: Checkpoint,
        cursor: Cursor | None,
        changes: Iterable[Change],
        seen: Cursor | None = None,
    ) -> str | None:
        """Returns the new stamp, or None if the shelf is no longer at `start`."""
        if start.torn:
            raise Rebuilding
        stamp, seen = secrets.token_hex(8), seen or start.seen
        arguments: list[str | bytes | int] = [
            start.stamp,
            stamp,
            cursors.to_text(cursor) if cursor else "",
            cursors.to_text(seen) if seen else "",
        ]
        for command, part, values in changes:
            arguments += (command, _PARTS.index(part) + 1, len(values), *values)
        return stamp if self.redis.run(_COMMIT, self._keys(), *arguments) else None

    def _keys(self) -> list[str]:
        return [self.key(part) for part in _PARTS]


class Draft(Shelf):
    """A second shelf, filled by one rebuild while the live one goes on answering."""

    name = "draft"
    _stamp = ""
    _renew_at = 0.0

    def take_lease(self) -> bool:
        """Returns False if a rebuild is under way, or failed a moment ago."""
        return bool(self.redis.call("SET", _LEASE, 1, "NX", "EX", _LEASE_SECONDS))

    def keep_lease(self) -> None:
        if time.monotonic() >= self._renew_at:
            self.redis.call("SET", _LEASE, 1, "EX", _LEASE_SECONDS)
            self._renew_at = time.monotonic() + 1

    def drop_lease(self) -> None:
        self.redis.call("DEL", _LEASE)

    def begin(self) -> None:
        """Stamped before any game is read, so that a later `clear` always shows."""
        self.keep_lease()
        self.clear()
        self.commit(Checkpoint("", None), None, [])

    def clear(self) -> None:
        self.redis.call("UNLINK", *self._keys())

    def commit(
        self,
        start: Checkpoint,
        cursor: Cursor | None,
        changes: Iterable[Change],
        seen: Cursor | None = None,
    ) -> str:
        self.keep_lease()
        stamp = super().commit(start._replace(stamp=self._stamp), cursor, changes, seen)
        if stamp is None:
            raise Interrupted
        self._stamp = stamp
        return stamp

    def promote(self) -> None:
        if not self.redis.run(_PROMOTE, self._keys() + Shelf(self.redis)._keys(), self._stamp):
            raise Interrupted
        self.drop_lease()


def _from_text(cursor: str) -> Cursor | None:
    return cursors.from_text(cursor) if cursor else None
