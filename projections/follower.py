"""Brings read models up to the end of the feed. Any number of workers may do so at once."""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, json

from events.store import cursor as cursors
from events.store.cursor import Cursor
from events.store.feed import CursorExpired, Feed, HistoryLost
from projections.projector import Projector, Target

_EVENTS_AT_ONCE = 200
_CLOSE_BEHIND = 10_000
"""Read models within this many events of the end share their reads of the feed and the games."""


class _Versioned(Struct):
    version: int


_decode = json.Decoder(_Versioned).decode


class Follower:
    def __init__(self, feed: Feed, projector: Projector) -> None:
        self._feed = feed
        self._projector = projector

    def follow(self, targets: Sequence[Target]) -> None:
        """Returns once each target has reached where the feed ends now, failed, or broken.

        One that is far behind takes turns with the others, a page at a time.
        """
        goal = end = self._feed.end()
        while True:
            able = [
                target for target in targets if not target.failure and self._refresh(target, end)
            ]
            if not any(cursors.distance(target.checkpoint.cursor or (), goal) for target in able):
                return
            groups = defaultdict(list)
            for target in able:
                cursor = target.checkpoint.cursor or ()
                groups[cursor if cursors.distance(cursor, end) > _CLOSE_BEHIND else ()].append(
                    target
                )
            for group in groups.values():
                self._take_page(group)
            end = self._feed.end()
            # After a failover, the feed can end before the goal.
            goal = cursors.earliest([goal, end])

    def _refresh(self, target: Target, end: Cursor) -> bool:
        """Reads the target's checkpoint. Returns whether it can go on from there."""
        with target.isolated():
            target.checkpoint = start = target.model.checkpoint()
        if target.failure or start.broken or start.cursor is None:
            return False
        if start.version != target.projection.version:
            return False
        try:
            for cursor in {start.cursor, start.seen or end} - {end}:
                self._feed.require_readable(cursor)
        except CursorExpired as expired:
            lost = isinstance(expired, HistoryLost)
            why = "it may count history that Redis has lost" if lost else "retention has passed it"
            target.model.mark_broken(start, why)
            return False
        return True

    def _take_page(self, targets: list[Target]) -> None:
        types = {kind.type for target in targets for kind in target.projection.handles}
        start = cursors.earliest([target.checkpoint.cursor or () for target in targets])
        try:
            page = self._feed.read(start, _EVENTS_AT_ONCE, types)
        except CursorExpired:
            # It has happened since the checkpoints were read, and the next turn finds it.
            return
        games = {entry.game: _decode(entry.event).version for entry in page.entries}
        for target, changes in self._projector.project(targets, games).items():
            before = target.checkpoint
            cursor = cursors.latest([before.cursor or (), page.cursor])
            seen = before.seen if before.seen and cursors.distance(cursor, before.seen) else None
            if cursor != before.cursor:
                with target.isolated():
                    target.model.commit(before, changes.writes(), cursor, seen)
