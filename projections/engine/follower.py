"""Brings read models up to the end of the feed and the journal.

Any number of workers may do so at once.
"""

from collections import defaultdict
from collections.abc import Sequence

from msgspec import Struct, json

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.consumers.feed import CursorExpired, Feed, HistoryLost
from events.journal import Journal
from events.redis import keys
from projections.engine.projector import Projector, Target

_EVENTS_AT_ONCE = 200
_CLOSE_BEHIND = 10_000
"""Read models within this many events of the end share their reads of the feed and the games."""


class _Versioned(Struct):
    version: int


_decode = json.Decoder(_Versioned).decode


class Follower:
    def __init__(self, feed: Feed, journal: Journal, projector: Projector) -> None:
        self._journal = journal
        self._feed = feed
        self._projector = projector

    def follow(self, targets: Sequence[Target]) -> None:
        """Returns once each target has reached where the feed and the journal end, or cannot."""
        self._follow_feed(targets)
        for target in targets:
            self.follow_journal(target)

    def follow_journal(self, target: Target) -> None:
        types = target.projection.handles_entries
        while types and not target.failure and self._can_go_on(target):
            start = target.checkpoint
            version, _, hash = start.journal.partition(":")
            if hash and not self._journal.has(int(version), hash):
                target.model.mark_broken(start, "it may count rulings that Redis has lost")
                return
            entries = self._journal.page(int(version or 0), _EVENTS_AT_ONCE, types)
            if not entries:
                return
            changes = self._projector.project_entries(target, entries)
            if changes is None:
                continue
            if target.lost_a_game and target.model.is_live:
                # Only a rebuild can take out what can no longer be read.
                target.model.mark_broken(start, "a game that it has counted cannot be read")
                return
            place = ("journal", f"{entries[-1].version}:{entries[-1].hash}")
            # The entries' games were read to their ends, which may be ahead of the cursor.
            seen = self._feed.end() if target.projection.handles else start.seen
            with target.isolated():
                writes = [*changes.writes(), ("HSET", keys.CHECKPOINT, place)]
                target.model.commit(start, writes, start.cursor, seen)

    def _follow_feed(self, targets: Sequence[Target]) -> None:
        """A target that is far behind takes turns with the others, a page at a time."""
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

    def _can_go_on(self, target: Target) -> bool:
        """Reads the target's checkpoint. Returns whether it is built, whole and of this version."""
        with target.isolated():
            target.checkpoint = start = target.model.checkpoint()
        if target.failure or start.broken or start.cursor is None:
            return False
        return start.version == target.projection.version

    def _refresh(self, target: Target, end: Cursor) -> bool:
        """Like `_can_go_on`, and marks the model as broken if the feed has lost its place."""
        if not self._can_go_on(target):
            return False
        start = target.checkpoint
        try:
            for cursor in {start.cursor or end, start.seen or end} - {end}:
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
            page = self._feed.read(start, _EVENTS_AT_ONCE, types or ["no type"])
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
