"""A game at any point of its history, rebuilt from its events."""

from collections.abc import Iterable

from msgspec import DecodeError, Struct, msgpack

from events.errors import Damaged, Refused
from events.schema.event_types import GameCreated, GameEnded, RecordedEvent
from events.store.redis_store import History
from projections.game.evolve import evolve, initial_state
from projections.game.state import GameState


class Snapshot(Struct, array_like=True, tag=1, gc=False):
    """A table, and the event that it stands at.

    Encoded, this is a snapshot. Raise the tag when Table changes, and old ones are passed over.
    """

    state: GameState
    version: int
    hash: str
    time: int

    @classmethod
    def at(cls, state: GameState, event: RecordedEvent) -> "Snapshot":
        return cls(state, event.version, event.hash, event.time)


to_snapshot = msgpack.Encoder().encode
_decode_snapshot = msgpack.Decoder(Snapshot).decode


def fold(events: Iterable[RecordedEvent], start: Snapshot | None = None) -> Snapshot:
    """Apply events to a copy of `start`, or from the game's first event."""
    state, version = (start.state.copy(), start.version) if start else (None, 0)
    event = None
    for event in events:
        version += 1
        try:
            if event.version != version:
                raise Damaged(event.game, version, "the event is missing")
            if state is not None:
                evolve(state, event.data, event.hidden, event.time)
            elif isinstance(event.data, GameCreated):
                state = initial_state(event.game, event.data, event.hidden, event.time)
            else:
                raise Damaged(event.game, version, "it does not begin with game_created")
        except (LookupError, TypeError, ValueError):
            raise Damaged(event.game, version, "the event does not fit the table") from None
    if state is not None and event is not None:
        return Snapshot.at(state, event)
    if start is None:
        raise ValueError("a game has at least one event")
    return start


def current(history: History) -> Snapshot:
    return from_snapshot(history) or at_version(history, history.version)


def from_snapshot(history: History) -> Snapshot | None:
    """The snapshot, if there is one that stands at the stream's newest event."""
    try:
        game = _decode_snapshot(history.snapshot or b"")
        head = history.head
        result = head.data if isinstance(head.data, GameEnded) else None
        return game if (game.hash, game.state.result) == (head.hash, result) else None
    except (DecodeError, Damaged):
        return None


def has_stray_snapshot(history: History) -> bool:
    """Whether the snapshot stands at another event than the newest. One script writes both."""
    try:
        return _decode_snapshot(history.snapshot or b"").hash != history.head.hash
    except DecodeError:
        return False


def at_version(history: History, version: int) -> Snapshot:
    if not 1 <= version <= history.version:
        raise Refused("version_not_found", f"This game has versions 1 to {history.version}.")
    return fold(history.events(until=version))
