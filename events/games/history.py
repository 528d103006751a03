"""One game's events, as far as the game had gone when it was read."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import TypeAlias

from events.errors import Damaged
from events.schema.event_types import GameEnded
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from events.turns import taking_turns

PAGE = 1000
"""The most events that are read, or shown, at once."""

OnRead: TypeAlias = Callable[[int], None]
"""Told how many events are about to be decoded. It may raise, to refuse the work."""

_WORK_SECONDS = 0.006


class History(ABC):
    game: str
    version: int
    people: People
    snapshot: bytes | None = None
    request: bytes | None = None
    """The record of the request that it was read for, if that has written before."""
    is_archived = False

    @property
    @abstractmethod
    def format(self) -> int: ...

    @cached_property
    def head(self) -> RecordedEvent:
        """The newest event."""
        return self.event(self.version)

    @property
    def ended(self) -> bool:
        return self.is_archived or isinstance(self.head.data, GameEnded)

    def event(self, version: int) -> RecordedEvent:
        for event in self.events(version - 1, version):
            return event
        raise Damaged(self.game, version, "the event is missing")

    def events(self, after: int = 0, until: int | None = None) -> Iterator[RecordedEvent]:
        """Yields the events after one version, up to another.

        It lets other requests in meanwhile.
        """
        until = self.version if until is None else min(until, self.version)
        return taking_turns(self._events(after, until), _WORK_SECONDS)

    def _events(self, after: int, until: int) -> Iterator[RecordedEvent]:
        while after < until:
            start = after
            for event in self._page(after, until):
                yield event
                after = event.version
            if after == start:
                raise Damaged(self.game, after + 1, "the event is missing")

    @abstractmethod
    def deleted_end(self) -> int | None:
        """The highest version ever appended, if the store knows that it has been deleted."""

    @abstractmethod
    def _page(self, after: int, until: int) -> Iterable[RecordedEvent]:
        """Some of the events after one version and up to another, from the first on."""


class CachedHistory(History):
    """Keeps each page that it has read, for a caller who goes through the events several times."""

    def __init__(self, source: History) -> None:
        self._source = source
        self._pages: dict[tuple[int, int], list[RecordedEvent]] = {}
        self.game, self.version, self.people = source.game, source.version, source.people
        self.is_archived = source.is_archived

    @property
    def format(self) -> int:
        return self._source.format

    @cached_property
    def head(self) -> RecordedEvent:
        return self._source.head

    def deleted_end(self) -> int | None:
        return self._source.deleted_end()

    def _page(self, after: int, until: int) -> Iterable[RecordedEvent]:
        if (after, until) not in self._pages:
            self._pages[after, until] = list(self._source._page(after, until))
        return self._pages[after, until]
