"""Brings read models up to the end of the feed and of the journal, as consumers of both."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import count

from msgspec import json

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.consumers.feed import Feed, FeedPage
from events.consumers.following import CursorExpired, Page, follow
from events.consumers.journal_source import JournalCursor, JournalSource
from events.journal import Journal
from events.redis import keys
from events.schema.journal import JournalEntry
from projections.engine.projector import ModelUpdate, Projector

LOST_HISTORY = "it may count history that Redis has lost"

_AT_ONCE = 64
"""Redis does nothing else while it stores what this many entries change."""
_CLOSE_BEHIND = 10_000
"""Read models within this many events of the end share their reads of the feed and the games."""


class Follower:
    def __init__(self, feed: Feed, journal: Journal, projector: Projector) -> None:
        self._feed, self._journal, self._projector = feed, JournalSource(journal), projector

    def follow(self, updates: Sequence[ModelUpdate]) -> None:
        """Returns once each update has reached where the feed and the journal end, or cannot."""
        follow(self._feed, _Events(self._feed, self._projector, updates))
        for update in updates:
            self.follow_journal(update)

    def follow_journal(self, update: ModelUpdate) -> None:
        if update.projection.handles_entries:
            follow(self._journal, _Entries(self._feed, self._projector, update))


class _Events:
    """Consumes the feed for several read models. One far behind takes turns with the rest."""

    limit = _AT_ONCE

    def __init__(self, feed: Feed, projector: Projector, updates: Sequence[ModelUpdate]) -> None:
        self._feed, self._projector, self._updates = feed, projector, updates
        self._goal, self._turns = feed.end(), count()
        self._group: list[ModelUpdate] = []
        handled = {kind.type for update in updates for kind in update.projection.handles}
        self.types: Collection[str] = handled or ["no type"]

    def checkpoint(self) -> Cursor | None:
        end, groups = self._feed.end(), defaultdict(list)
        # After a failover, the feed can end before the goal.
        self._goal = cursors.earliest([self._goal, end])
        able = [update for update in self._updates if self._can_go_on(update, end)]
        if not any(cursors.distance(update.cursor, self._goal) for update in able):
            return None
        for update in able:
            if lag := cursors.distance(update.cursor, end):
                groups[update.cursor if lag > _CLOSE_BEHIND else ()].append(update)
        self._group = list(groups.values())[next(self._turns) % len(groups)]
        return cursors.earliest([update.cursor for update in self._group])

    def commit(self, start: Cursor, page: FeedPage) -> bool:
        games = {entry.game: json.decode(entry.event)["version"] for entry in page.entries}
        for update, changes in self._projector.project(self._group, games).items():
            before, cursor = update.checkpoint, cursors.latest([update.cursor, page.cursor])
            seen = before.seen if before.seen and cursors.distance(cursor, before.seen) else None
            if cursor != before.cursor:
                with update.isolated():
                    changes.commit(before, cursor, seen)
        return False

    def recover(self, start: Cursor, expired: CursorExpired) -> None:
        """The next `checkpoint` finds which read model's place has expired, and stops that one."""

    def _can_go_on(self, update: ModelUpdate, end: Cursor) -> bool:
        if not update.read_checkpoint():
            return False
        try:
            for cursor in {update.cursor, update.checkpoint.seen or end} - {end}:
                self._feed.require_readable(cursor)
        except CursorExpired as expired:
            update.mark_broken(LOST_HISTORY if expired.lost else "retention has passed it")
            return False
        return True


class _Entries:
    """Consumes the journal for one read model."""

    limit = _AT_ONCE

    def __init__(self, feed: Feed, projector: Projector, update: ModelUpdate) -> None:
        self._feed, self._projector, self._update = feed, projector, update
        self.types: Collection[str] = update.projection.handles_entries

    def checkpoint(self) -> JournalCursor | None:
        if not self._update.read_checkpoint():
            return None
        return JournalCursor.from_text(self._update.checkpoint.journal)

    def commit(self, start: JournalCursor, page: Page[JournalEntry, JournalCursor]) -> bool:
        update, before = self._update, self._update.checkpoint
        if (changes := self._projector.project_entries(update, page.entries)) is None:
            return False
        if update.lost_a_game and update.model.is_live:
            # Only a rebuild can take out what can no longer be read.
            update.mark_broken("a game that it has counted cannot be read")
            return False
        place = ("journal", page.cursor.to_text())
        # The entries' games were read to their ends, which may be ahead of the cursor.
        seen = self._feed.end_after_reading() if update.projection.handles else before.seen
        with update.isolated():
            return changes.commit(before, before.cursor, seen, ("HSET", keys.CHECKPOINT, place))
        return False

    def recover(self, start: JournalCursor, expired: CursorExpired) -> None:
        self._update.mark_broken("it may count rulings that Redis has lost")
