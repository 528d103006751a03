"""What a projection is: a function from games' events to a read model.

To add one, write a subclass in a file of its own, and list it in `registry.py`.
docs/projections.md has a worked example.
"""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any, ClassVar, NamedTuple

from events.errors import Refused
from events.schema.event_types import EVENT_TYPES, Event
from events.schema.journal import ENTRY_TYPES, JournalEntry
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game.state import GameState
from projections.read_model import ReadModel


class GameSoFar(NamedTuple):
    state: GameState
    """The state just after the event. Read it, and neither change it nor keep it."""
    people: People
    """The players' names. It is empty unless the projection sets `keeps_names`."""


class Projection:
    name: ClassVar[str]
    """Lower-case letters, digits and `_`. It names the read model in Redis."""
    version: ClassVar[int] = 1
    """Raise it when `handle` changes, and the read model is built again from all history."""
    handles: ClassVar[tuple[type[Event], ...]] = ()
    handles_entries: ClassVar[tuple[str, ...]] = ()
    """Types of entry in the journal, such as a ruling."""
    keeps_names: ClassVar[bool] = False
    """A projection that sets this is given names, and must implement `erase_names`."""
    packs_index: ClassVar[bool] = False
    """Whether texts from `index_settled` are kept in `packed_index`, in a fifth of the memory.

    While a node of release 2 may use the store they are not, so a query must look in both places.
    """

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        """Records what one event changes.

        Each event of the handled types takes effect exactly once, in order within its game. Games
        come in any order. This may be called again for an event whose changes were not stored.
        """
        raise NotImplementedError(f"{self.name} lists types in `handles`, so it needs `handle`")

    def handle_entry(self, entry: JournalEntry, state: GameState | None, changes: Changes) -> None:
        """Records what one entry of the journal changes. Each takes effect once, in order.

        If the projection handles events too, it has by now been given all of the entry's game,
        and `state` is that game's newest. It is None if there is no game that can be read.
        """
        raise NotImplementedError(
            f"{self.name} lists `handles_entries`, so it needs `handle_entry`"
        )

    def erase_names(self, game: str, seats: Collection[int], changes: Changes) -> None:
        """Takes these seats' names out of the read model."""
        raise NotImplementedError

    def show(self, model: ReadModel) -> Any:
        """Returns what `war projections NAME` prints, as JSON. By default, the counters."""
        return dict(sorted(model.counters().items()))


def check(projections: Sequence[Projection]) -> None:
    """Raises Refused for a mistake in a declaration, which would otherwise show only later."""
    names = Counter(getattr(projection, "name", "") for projection in projections)
    for projection in projections:
        if mistake := _mistake_in(projection, names):
            raise Refused(
                "bad_projection", f"The projection {type(projection).__name__} {mistake}."
            )


def _mistake_in(projection: Projection, names: Counter[str]) -> str | None:
    name = getattr(projection, "name", "")
    if not re.fullmatch("[a-z0-9_]+", name) or names[name] > 1:
        return "needs a `name` of its own, in lower-case letters, digits and _"
    if type(projection.version) is not int or projection.version < 1:
        return "needs a whole number from 1 as its `version`"
    for field, known in (("handles", EVENT_TYPES.values()), ("handles_entries", ENTRY_TYPES)):
        listed = getattr(projection, field)
        if not isinstance(listed, tuple | list) or any(each not in known for each in listed):
            return f"needs as `{field}` a tuple of known types. A tuple of one ends in a comma"
    if projection.keeps_names and type(projection).erase_names is Projection.erase_names:
        return "keeps names, so it needs `erase_names`"
    return None
