"""Tells the process manager when to look: at an event that bears on a tournament, or a deadline.

A checkpoint is saved only after the manager has acted, so a crash repeats a look and skips none.
"""

import logging
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic

from more_itertools import map_reduce
from msgspec import json

from events.consumers.cursor import Cursor
from events.consumers.feed import Entry, Feed
from events.consumers.following import CursorExpired, Item, Page, Place, Source, follow
from events.consumers.journal_source import JournalCursor, JournalSource
from events.errors import Refused, Unavailable
from events.journal import Journal
from events.redis.keys import TOURNAMENTS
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
_RETRY_UNAVAILABLE, _RETRY_OTHERWISE = 1000, 60_000
"""Milliseconds until a tournament that met an error is looked at again."""

logger = logging.getLogger(__name__)


@dataclass
class _Consumer(Generic[Item, Place]):
    """Hands the entries of one source to `react`, and keeps its checkpoint in the agenda."""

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
        self.agenda.review_all()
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
        self._follow_tournaments()
        if self.agenda.running():
            self._follow_games()
            self._follow_rulings()
        else:
            # With no tournament running, games cost nothing here.
            self.agenda.drop_checkpoints("games", "journal")
        for id in self.agenda.to_review(self.manager.now()):
            with self._isolated(id):
                self.manager.review(id)
                self.agenda.reviewed(id)
        for id in self.agenda.due(self.manager.now()):
            with self._isolated(id):
                self.manager.attend(id)

    def _follow_tournaments(self) -> None:
        def react(entries: list[Entry]) -> None:
            recorded = (json.decode(entry.event, type=Recorded) for entry in entries)
            for id, own in map_reduce(recorded, lambda each: each.tournament).items():
                with self._isolated(id):
                    self.manager.follow_up(id, [each.event for each in own])

        def oldest() -> str:
            return self.feed.bounds(TOURNAMENTS)[0]

        self._follow(self.feed.tournaments, _Consumer(self.agenda, "own", str, oldest, (), react))

    def _follow_games(self) -> None:
        def react(entries: list[Entry]) -> None:
            for id, games in self.agenda.by_tournament([entry.game for entry in entries]).items():
                with self._isolated(id):
                    self.manager.attend(id, games)

        consumer = _Consumer(self.agenda, "games", Cursor, self.feed.end, _NEWS_OF_A_GAME, react)
        self._follow(self.feed, consumer)

    def _follow_rulings(self) -> None:
        def react(entries: list[JournalEntry]) -> None:
            ruled = self.agenda.by_tournament([entry.data["game"] for entry in entries])
            self.agenda.ask_for_review(list(ruled))

        def end() -> JournalCursor:
            head = self.journal.head()
            return JournalCursor(head.version, head.hash) if head else JournalCursor(0)

        consumer = _Consumer(self.agenda, "journal", JournalCursor, end, [DisputeRuled.type], react)
        self._follow(JournalSource(self.journal), consumer)

    def _follow(self, source: Source[Item, Place], consumer: _Consumer[Item, Place]) -> None:
        """A source that is away holds up neither the others nor the deadlines."""
        try:
            follow(source, consumer, _PAGES_AT_ONCE)
        except Unavailable as failure:
            self.report(failure)

    @contextmanager
    def _isolated(self, id: str) -> Iterator[None]:
        """An error in one tournament holds up no other. The tournament is reviewed a bit later."""
        try:
            yield
        except NoSuchTournament:
            self.agenda.forget(id)
        except Unavailable as failure:
            self.report(failure)
            self._retry(id, _RETRY_UNAVAILABLE)
        except Refused as refusal:
            logger.error("tournament %s is held up: %s", log_reference(id), refusal.detail)
            self._retry(id, _RETRY_OTHERWISE)
        except Exception:
            logger.exception("tournament %s is held up: see the trace", log_reference(id))
            self._retry(id, _RETRY_OTHERWISE)

    def _retry(self, id: str, milliseconds: int) -> None:
        later = self.manager.now() + milliseconds
        self.agenda.postpone(id, later)
        self.agenda.ask_for_review([id], later)
