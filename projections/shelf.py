"""Where the projections over all games are kept, with the checkpoint that they stand at."""

import secrets
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from events import cursor as cursors
from events.cursor import Cursor
from events.errors import Refused
from events.store import Script, Store

Part = Literal["checkpoint", "games", "index", "tallies", "standings", "statistics", "damaged"]
Change: TypeAlias = tuple[str, Part, Sequence[str | bytes | int]]
"""A Redis command, the part that it changes, and its arguments."""

_PARTS: tuple[Part, ...] = get_args(Part)
_COMMIT = Script("projections", "commit")
_PROMOTE = Script("projections", "promote")


class Checkpoint(NamedTuple):
    stamp: str
    """Changes with every commit."""
    cursor: Cursor | None
    """How far the feed has been read. None until every game has been read once."""


class Shelf:
    name = "live"

    def __init__(self, store: Store) -> None:
        self.store = store

    def key(self, part: Part) -> str:
        return f"war:{{views}}:{self.name}:{part}"

    def get(self, part: Part, fields: Sequence[str]) -> list[bytes | None]:
        return self.store.call("HMGET", self.key(part), *fields) if fields else []

    def damaged(self) -> list[str]:
        """The games that could not be read. A rebuild tries them again."""
        return sorted(game.decode() for game in self.store.call("SMEMBERS", self.key("damaged")))

    def checkpoint(self) -> Checkpoint:
        stamp, cursor = (
            value.decode() if value else "" for value in self.get("checkpoint", ("stamp", "cursor"))
        )
        return Checkpoint(stamp, cursors.from_text(cursor) if cursor else None)

    def commit(
        self, start: Checkpoint, cursor: Cursor | None, changes: Iterable[Change]
    ) -> str | None:
        """Returns the new stamp, or None if the shelf is no longer at `start`."""
        stamp = secrets.token_hex(8)
        arguments: list[str | bytes | int] = [
            start.stamp,
            stamp,
            cursors.to_text(cursor) if cursor else "",
        ]
        for command, part, values in changes:
            arguments += (command, _PARTS.index(part) + 1, len(values), *values)
        return stamp if self.store.run(_COMMIT, self._keys(), *arguments) else None

    def _keys(self) -> list[str]:
        return [self.key(part) for part in _PARTS]


class Draft(Shelf):
    """A second shelf, filled by one rebuild while the live one goes on answering."""

    name = "draft"
    _stamp = ""

    def begin(self) -> None:
        """Stamped before any game is read, so that a later `clear` always shows."""
        self.clear()
        self.commit(Checkpoint("", None), None, [])

    def clear(self) -> None:
        self.store.call("UNLINK", *self._keys())

    def commit(self, start: Checkpoint, cursor: Cursor | None, changes: Iterable[Change]) -> str:
        stamp = super().commit(start._replace(stamp=self._stamp), cursor, changes)
        if stamp is None:
            raise _interrupted()
        self._stamp = stamp
        return stamp

    def promote(self) -> None:
        if not self.store.run(_PROMOTE, self._keys() + Shelf(self.store)._keys(), self._stamp):
            raise _interrupted()


def _interrupted() -> Refused:
    return Refused(
        "rebuild_interrupted", "Another rebuild, or an erasure, came between. Run it again."
    )
