"""Writes to the journal, through the same `handle` as games."""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Generic, cast

from events.errors import Unavailable
from events.journal import Journal, NewEntry, Part
from events.redis.keys import REQUEST_SECONDS
from events.schema import timestamps
from events.schema.journal import Actor, JournalEntry
from events.schema.journal_events import JournalEvent
from service.handling.decider import Command, Decider, State, handle
from service.handling.idempotency import UNKEYED, KeyReused, Repeated, Request
from service.handling.traced import Handle

_QUEUE_SECONDS = 20
_RECORDING: Decider[None, NewEntry, list[NewEntry]] = Decider(
    None, lambda state, entry: [entry], lambda state, entry: state
)
"""For an entry that depends on no earlier one."""


@dataclass
class JournalRepository(Generic[State]):
    """Loads the entries of some types about one game. `evolve` gets each with its text."""

    journal: Journal
    now: Callable[[], int]
    request: Request
    types: Collection[str] = ()
    about: str = ""
    head: JournalEntry | None = None
    """The journal's newest entry when it was loaded. In the end, the request's own."""

    def load(self, decider: Decider[State, Any, list[NewEntry]]) -> State:
        self.head = self.journal.head()
        if self.request.id and (earlier := self.journal.written_by(self.request.id)):
            self._refuse_repeat(*earlier)
        entries = list(self.journal.read(self.types, self.about)) if self.types else []
        texts = self.journal.texts("text", [entry.version for entry in entries])
        return reduce(decider.evolve, zip(entries, texts, strict=True), decider.initial_state)

    def append(self, events: list[NewEntry]) -> None:
        request = self.request.id and f"{self.request.id}:{self.request.body.hex()}"
        self.head = self.journal.append(self.head, events, timestamps.to_text(self.now()), request)

    def _refuse_repeat(self, entry: JournalEntry, body: str) -> None:
        if self.now() - timestamps.from_text(entry.time) <= REQUEST_SECONDS * 1000:
            self.head = entry
            raise Repeated if body == self.request.body.hex() else KeyReused


class Recorder:
    def __init__(self, journal: Journal, now: Callable[[], int], handle: Handle = handle) -> None:
        self._handle = handle
        self.repository = partial(JournalRepository[Any], journal, now)
        self._turn = threading.Lock()

    def record(
        self, event: JournalEvent, actor: Actor, request: Request = UNKEYED, **beside: str
    ) -> JournalEntry:
        """Appends an entry whatever came before it. A repeat of the request gets the first."""
        entry = NewEntry(event, actor, cast(Mapping[Part, str], beside))
        return self.handle(_RECORDING, self.repository(request), entry)

    def handle(
        self,
        decider: Decider[State, Command, list[NewEntry]],
        repository: JournalRepository[State],
        command: Command,
    ) -> JournalEntry:
        """Returns the last entry that the command wrote, now or in an earlier try.

        All writers want the journal's next version, so a worker's requests queue here. If they
        raced, each append would have all the others decide again.
        """
        if not self._turn.acquire(timeout=_QUEUE_SECONDS):
            raise Unavailable("Too many requests are waiting to write to the journal.")
        try:
            with suppress(Repeated):
                self._handle(decider, repository, command)
        finally:
            self._turn.release()
        return cast(JournalEntry, repository.head)
