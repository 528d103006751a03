"""A decider, and the one way that any stream changes: load, decide, append."""

from collections.abc import Callable, Sized
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from events.errors import Unavailable
from events.store.event_store import Conflict

MAX_CONFLICTS = 200

State = TypeVar("State")
Command = TypeVar("Command")
Events = TypeVar("Events", bound=Sized)


@dataclass(frozen=True)
class Decider(Generic[State, Command, Events]):
    """All the logic of one kind of stream. It reads no clock, no store and no random number."""

    initial_state: State
    decide: Callable[[State, Command], Events]
    """Returns the events that a command causes. Raises Refused if the state does not allow it."""
    evolve: Callable[[State, Any], State]
    """Returns the state after one stored event."""


class Repository(Protocol[State, Events]):
    """One stream, on behalf of one command."""

    def load(self, decider: Decider[State, Any, Events]) -> State:
        """Returns the state after the stream's events."""

    def append(self, events: Events) -> None:
        """Stores events after those that were loaded. Raises Conflict if others came first."""


def handle(
    decider: Decider[State, Command, Events],
    repository: Repository[State, Events],
    command: Command,
) -> Events:
    """Stores and returns the command's events. If another writer comes first, it decides again."""
    for _ in range(MAX_CONFLICTS):
        events = decider.decide(repository.load(decider), command)
        try:
            if events:
                repository.append(events)
        except Conflict:
            continue
        return events
    raise Unavailable("The stream kept changing while this request was decided.", "game_busy")
