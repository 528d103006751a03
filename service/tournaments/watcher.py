"""Tells the process manager when to look: at an event that bears on a tournament, or a deadline.

A checkpoint is saved only after the manager has acted, so a crash repeats a look and skips none.
"""

import logging
from collections.abc import Callable, Collection, Container, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Generic

from msgspec import json

from events.consumers.cursor import Cursor
from events.consumers.feed import Entry, Feed
from events.consumers.following import CursorExpired, Item, Page, Place, follow
from events.consumers.journal_source import JournalCursor, JournalSource
from events.errors import Refused, Unavailable
from events.journal import Journal
from events.redis.keys import TOURNAMENTS
from events.schema import tournament_events as events
from events.schema.ids import log_reference
from events.schema.journal import JournalEntry
from events.schema.journal_events import DisputeRuled
from events.schema.tournament_events import Recorded
from events.store.event_store import PAGE
from service.tournaments.agenda import Agenda
from service.tournaments.decider import NoSuchTournament
from service.tournaments.manager import Manager

_NEWS_OF_A_GAME = ("player_joined", "entropy_revealed", "game_ended")
_PAGES_AT_ONCE = 20

logger = logging.getLogger(__name__)


@dataclass
class _Reader(Generic[Item, Place]):
    """The manager as a consumer of one source."""

    agenda: Agenda
    name: str
    place_type: type[Place]
    fresh_start: Callable[[], Place]
    """Where to go on from, if there is no checkpoint that the source still has."""
    types: Collection[str]
    react: Callable[[list[Item]], None]
    limit = PAGE

    def checkpoint(self) -> Place:
        place = self.agenda.checkpoint(self.name, self.place_type)
        return self._start_afresh() if place is None else place

    def commit(self, start: Place, page: Page[Item, Place]) -> bool:
        self.react(page.entries)
        self.agenda.save_checkpoint(self.name, page.cursor)
        return True

    def recover(self, start: Place, expired: CursorExpired) -> None:
        self._start_afresh()

    def _start_afresh(self) -> Place:
        """Whatever is skipped, a review of every running tournament finds."""
        place = self.fresh_start()
        self.agenda.review_all(0)
        self.agenda.save_checkpoint(self.name, place)
        return place


@dataclass(frozen=True)
class Watcher:
    manager: Manager
    agenda: Agenda
    feed: Feed
    journal: Journal
    report: Callable[[Unavailable], None]

    def run_in_turn(self) -> None:
        if self.agenda.has_the_turn():
            self.run()

    def run(self) -> None:
        agenda, feed, now = self.agenda, self.feed, self.manager.now
        own = _Reader(agenda, "own", str, lambda: feed.bounds(TOURNAMENTS)[0], (), self._on_own)
        self._follow(feed.tournaments, own)
        if agenda.running():
            self._follow(
                feed, _Reader(agenda, "games", Cursor, feed.end, _NEWS_OF_A_GAME, self._on_games)
            )
            rulings = _Reader(
                agenda,
                "journal",
                JournalCursor,
                self._journals_end,
                [DisputeRuled.type],
                self._on_rulings,
            )
            self._follow(JournalSource(self.journal), rulings)
        else:
            # With no tournament running, games cost nothing here.
            agenda.drop_checkpoints("games", "journal")
        for id in agenda.to_review(now()):
            with self._isolated(id):
                self._review(id)
                agenda.reviewed(id)
        for id in agenda.due(now()):
            self._attend(id, ())

    def _on_own(self, entries: list[Entry]) -> None:
        for id, own in groupby(sorted(entries, key=lambda e: e.game), lambda e: e.game):
            happened = [json.decode(entry.event, type=Recorded).event for entry in own]
            with self._isolated(id):
                state = self.manager.repository(id).current()
                named = (
                    state.games() if state.result else (getattr(e, "game", "") for e in happened)
                )
                self.manager.call_off(state, set(named))
            # Someone may have joined a listed game before its match was opened.
            self._attend(id, {e.game for e in happened if isinstance(e, events.MatchOpened)})

    def _on_games(self, entries: list[Entry]) -> None:
        for id, games in self.agenda.by_tournament([entry.game for entry in entries]).items():
            self._attend(id, games)

    def _on_rulings(self, entries: list[JournalEntry]) -> None:
        ruled = self.agenda.by_tournament([entry.data["game"] for entry in entries])
        self.agenda.ask_for_review(list(ruled), 0)

    def _attend(self, id: str, news: Container[str]) -> None:
        with self._isolated(id):
            self.manager.attend(id, news)

    def _review(self, id: str) -> None:
        state = self.manager.repository(id).current()
        self.manager.take_in_voids(state)
        self.manager.call_off(state, set(state.games()))
        self.manager.attend(id, set(state.games()))

    def _journals_end(self) -> JournalCursor:
        head = self.journal.head()
        return JournalCursor(head.version, head.hash) if head else JournalCursor(0)

    def _follow(self, source: Any, reader: _Reader[Any, Any]) -> None:
        """A source that is away holds up neither the others nor the deadlines."""
        try:
            follow(source, reader, _PAGES_AT_ONCE)
        except Unavailable as failure:
            self.report(failure)

    @contextmanager
    def _isolated(self, id: str) -> Iterator[None]:
        """Keeps one tournament's trouble from the others. That one is reviewed a little later."""
        try:
            yield
        except NoSuchTournament:
            self.agenda.forget(id)
        except Exception as error:
            if isinstance(error, Unavailable):
                self.report(error)
            else:
                cause = error.detail if isinstance(error, Refused) else "see the trace"
                trace = not isinstance(error, Refused)
                logger.error(
                    "tournament %s is held up: %s", log_reference(id), cause, exc_info=trace
                )
            later = self.manager.now() + (1000 if isinstance(error, Unavailable) else 60_000)
            self.agenda.postpone(id, later)
            self.agenda.ask_for_review([id], later)
