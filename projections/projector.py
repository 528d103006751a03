"""Keeps the finder, the standings and the statistics current.

The feed only says which games to look at. What is recorded comes from the games' own streams,
so following the feed and rebuilding from nothing are the same code, and agree.
"""

import logging
from collections.abc import Collection, Iterable, Iterator

from more_itertools import chunked

from events.errors import Damaged, NoSuchGame, Unavailable
from events.store import cursor as cursors
from events.store.cursor import Cursor
from events.store.feed import CursorExpired, Feed, HistoryLost
from events.store.redis_store import Log
from projections import game_index, standings, statistics
from projections.game import replay
from projections.game.state import GameState
from projections.game.views import View
from projections.game_index import Listing
from projections.shelf import Change, Checkpoint, Draft, Interrupted, Rebuilding, Shelf

_MILESTONES = ("game_created", "player_joined", "cards_dealt", "game_ended")
_GAMES_AT_ONCE = 200

logger = logging.getLogger(__name__)


class Projector:
    def __init__(self, log: Log, feed: Feed, shelf: Shelf) -> None:
        self._log = log
        self._feed = feed
        self._shelf = shelf
        self._damaged: set[str] = set()

    def catch_up(self) -> None:
        """Read on to where the feed ends now. Any number of projectors may do so at once."""
        end = None
        while True:
            start = self._shelf.checkpoint()
            if start.torn:
                self._start_over(start, "a command failed while they were written")
                continue
            try:
                if start.cursor is None:
                    raise CursorExpired
                if start.seen and start.seen != start.cursor:
                    self._feed.require_readable(start.seen)
                page = self._feed.read(start.cursor, _GAMES_AT_ONCE, _MILESTONES)
            except HistoryLost:
                self._start_over(start, "they may count history that Redis has lost")
                continue
            except CursorExpired:
                self.read_all(self._log.games())
                continue
            if page.cursor == start.cursor:
                return
            games = list(self._read({entry.game for entry in page.entries}))
            if self._commit(start, page.cursor, games):
                end = end or (self._feed.end() if page.more else page.cursor)
                if not cursors.distance(page.cursor, end):
                    return

    def read_all(self, games: Iterable[str]) -> None:
        """Record every game, and go on from where the feed ended before the first was read."""
        cursor = self._feed.end()
        for some in chunked(games, _GAMES_AT_ONCE):
            self.record(some)
        while not self._commit(self._shelf.checkpoint(), cursor, []):
            pass

    def record(self, games: Iterable[str]) -> None:
        """Record these games as they are now, and leave the cursor where it is."""
        read = list(self._read(games))
        while not self._commit(start := self._shelf.checkpoint(), start.cursor, read):
            pass

    def blank_names(self, game: str, seats: Collection[int]) -> None:
        """Take names out of a listing, even if its game can no longer be read."""
        while True:
            start = self._shelf.checkpoint()
            (old,) = game_index.listings(self._shelf, [game])
            if old is None or self._shelf.commit(
                start, start.cursor, game_index.changes(old, old.without_names(seats))
            ):
                return

    def leave_out(self, game: str, damage: Damaged) -> None:
        logger.warning("left out of the projections: %s", damage.detail)
        self._damaged.add(game)

    def progress(self) -> View:
        _, cursor, _, torn = self._shelf.checkpoint()
        return {
            "cursor": cursors.to_text(cursor) if cursor else None,
            "lag": max(cursors.distance(cursor or (), self._feed.end()), int(torn)),
        }

    def _start_over(self, start: Checkpoint, why: str) -> None:
        """Rebuilds beside the live projections, which answer meanwhile. One worker does it."""
        if isinstance(self._shelf, Draft):
            raise Interrupted
        draft = Draft(self._shelf.redis)
        if not draft.take_lease():
            raise Rebuilding
        if self._shelf.checkpoint().stamp != start.stamp:
            # Another worker has just finished.
            draft.drop_lease()
            return
        logger.warning("the projections are rebuilt, since %s", why)
        draft.begin()
        Projector(self._log, self._feed, draft).catch_up()
        draft.promote()

    def _read(self, games: Iterable[str]) -> Iterator[tuple[GameState, Listing]]:
        for game in games:
            self._shelf.keep_lease()
            try:
                history = self._log.open(game)
                # What is counted is folded from the events. A snapshot will do for a listing.
                game_now = (
                    replay.at_version(history, history.version)
                    if history.ended
                    else replay.current(history)
                )
            except NoSuchGame:
                self.leave_out(game, Damaged(game, 1, "it is neither in Redis nor in the archive"))
            except Damaged as damage:
                self.leave_out(game, damage)
            except Unavailable as failure:
                if failure.cause != "wrong_type":
                    raise
                self.leave_out(game, Damaged(game, 1, "one of its keys has the wrong type"))
            else:
                yield game_now.state, Listing.of(game_now.state, history.people)

    def _commit(
        self, start: Checkpoint, cursor: Cursor | None, games: list[tuple[GameState, Listing]]
    ) -> bool:
        changes: list[Change] = []
        counted = []
        known = game_index.listings(self._shelf, [state.game for state, _ in games])
        for (state, new), old in zip(games, known, strict=True):
            if old is None or old.revision < new.revision:
                changes += game_index.changes(old, new)
                # A game is counted in the commit that first lists it as ended, and so only once.
                if _counts(state) and not (old and old.result):
                    counted.append(state)
        changes += standings.changes(self._shelf, counted)
        changes += statistics.changes(counted)
        damaged = set(self._damaged)
        changes += [("SADD", "damaged", [game]) for game in damaged]
        if self._shelf.commit(start, cursor, changes, seen=self._feed.end()) is None:
            return False
        self._damaged -= damaged
        return True


def _counts(state: GameState) -> bool:
    """Only games that were shuffled, dealt and finished go into standings and statistics."""
    return state.result is not None and state.round > 0 and state.setup.hands is None
