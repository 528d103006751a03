"""Puts each result and ruling into the log, once. Every worker runs it.

It follows each source like any consumer, and its cursor is committed together with the entries.
What a source no longer has, the backfill finds among all games. The two may meet the same game, and
the log's index lets its entries in only once.
"""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from more_itertools import chunked

from events.consumers.following import CursorExpired, Page, follow
from events.schema.ids import random_id
from events.turns import taking_turns
from service.results_log.entries import Entry, reference
from service.results_log.sources import Source
from service.results_log.store import LogStore, Recent, Subject

_AT_ONCE = 100
_SECONDS_FOR_A_SOURCE = 1
"""After this long, a source that is far behind lets the others and the next checkpoint go first."""
_LEASE_SECONDS = 5

logger = logging.getLogger(__name__)


class Sequencer:
    def __init__(
        self, store: LogStore, sources: Sequence[Source], require_no_failover: Callable[[], None]
    ) -> None:
        self._store, self._require_no_failover = store, require_no_failover
        self._sources = {source.name: source for source in sources}
        self._holder, self._renew_lease_at = random_id(), 0.0

    def follow(self) -> None:
        for source in self._sources.values():
            consumer = _Consumer(self._store, source, self._drop_what_was_lost)
            until = time.monotonic() + _SECONDS_FOR_A_SOURCE
            while not follow(source, consumer, pages=1) and time.monotonic() < until:
                pass

    def backfill(self) -> None:
        """Goes on with each backfill that is due, unless another worker is at it."""
        for source in self._sources.values():
            if (cursor := self._store.cursor(_backfill_of(source))) and self._holds_lease():
                self._backfill(source, cursor)

    def is_backfilling(self) -> bool:
        return any(self._store.cursor(_backfill_of(source)) for source in self._sources.values())

    def rebuild(self) -> None:
        """Makes the index again, and has the service look through all games for missing entries."""
        self._store.rebuild_index()
        for source in self._sources.values():
            self._store.append([], {}, {_backfill_of(source): _new_backfill()})

    def _backfill(self, source: Source, cursor: str) -> None:
        """Takes subjects in the order of their ids' last two letters, which make the cursor."""
        name, (run, _, reached) = _backfill_of(source), cursor.partition(" ")
        for ids in chunked(self._by_ending(source.earlier(), reached), _AT_ONCE):
            logged = self._store.find(list(map(reference, ids)))
            new = _entries_of(source, (id for id in ids if reference(id) not in logged))
            start, cursor = cursor, f"{run} {ids[-1][-2:]}"
            if not (self._holds_lease() and self._store.append(new, {name: start}, {name: cursor})):
                return
        self._store.append([], {name: cursor}, {name: ""})

    def _by_ending(self, ids: Iterable[str], first: str) -> Iterator[str]:
        # As text, a million ids take 23 MB. As a list they would take three times that.
        groups: dict[str, bytearray] = defaultdict(bytearray)
        for id in taking_turns(ids):
            self._holds_lease()  # Renews the lease, which a long listing would outlast.
            if id[-2:] >= first:
                groups[id[-2:]] += f"{id} ".encode()
        for ending in sorted(groups):
            yield from groups.pop(ending).decode().split()

    def _holds_lease(self) -> bool:
        if time.monotonic() >= self._renew_lease_at:
            if not self._store.take_lease(self._holder, _LEASE_SECONDS):
                return False
            self._renew_lease_at = time.monotonic() + 1
        return True

    def _drop_what_was_lost(self) -> None:
        """Cuts the log before its first entry that the store no longer bears out.

        On a Cluster, a failover can lose a game's end or a ruling, and leave the log as it was. The
        log would then give another table than the standings for ever.
        """
        while True:
            head = self._store.head()
            recent = [r for r in self._store.recent(head) if r.subject.source in self._sources]
            lost = (each.place for each in taking_turns(recent) if self._is_lost(each))
            if (size := next(lost, None)) is None:
                return
            self._require_no_failover()
            if self._store.cut(head, size, "a failover that lost a logged game or ruling"):
                break
        logger.warning("the store has lost what entry %d of the results log stands for", size)
        # The backfill would find these too, but only after it has listed every game.
        for subject in (each.subject for each in recent if each.place >= size):
            self._store.append(_entries_of(self._sources[subject.source], [subject.id]), {}, {})

    def _is_lost(self, logged: Recent) -> bool:
        now = self._sources[logged.subject.source].entries(logged.subject.id)
        return now is not None and logged.entry not in now


class _Consumer:
    """The log as a consumer of one source."""

    limit = _AT_ONCE

    def __init__(self, store: LogStore, source: Source, on_loss: Callable[[], None]) -> None:
        self._store, self._source, self._on_loss = store, source, on_loss
        self.types = source.types

    def checkpoint(self) -> str:
        while not (cursor := self._store.cursor(self._source.name)):
            self._start_anew(cursor)
        return cursor

    def commit(self, start: str, page: Page[str, str]) -> bool:
        name = self._source.name
        new = _entries_of(self._source, page.entries)
        return self._store.append(new, {name: start}, {name: page.cursor})

    def recover(self, start: str, expired: CursorExpired) -> None:
        if expired.lost:
            self._on_loss()
        self._start_anew(start)

    def _start_anew(self, cursor: str) -> None:
        """The backfill begins after the new cursor is taken, so nothing falls between the two."""
        source = self._source
        end = {source.name: source.start(), _backfill_of(source): _new_backfill()}
        self._store.append([], {source.name: cursor}, end)


def _entries_of(source: Source, ids: Iterable[str]) -> list[tuple[Subject, Entry]]:
    return [
        (Subject(source.name, id), entry)
        for id in taking_turns(ids)
        for entry in source.entries(id) or ()
    ]


def _backfill_of(source: Source) -> str:
    return f"{source.name}:backfill"


def _new_backfill() -> str:
    """Returns a first cursor. It is random, so a backfill that began earlier cannot commit."""
    return random_id()
