"""A game at any point of its history, rebuilt from its events."""

from collections.abc import Iterable
from functools import reduce

from msgspec import DecodeError, Raw, Struct, msgpack
from msgspec.structs import replace

from events.errors import Damaged, Refused, UnknownFormat
from events.games.history import History
from events.schema.event_types import GameCreated, GameEnded
from events.schema.formats import FORMATS, upcast
from events.schema.options import MAX_SEATS
from events.schema.recorded import RecordedEvent
from projections.game.evolve import evolve, initial_state
from projections.game.state import GameState


class Snapshot(Struct, array_like=True, tag=2, gc=False):
    """A game's state, and the event that it stands at.

    The newest is stored beside the stream. Raise the tag when GameState or an event in it changes:
    older snapshots are then passed over, and their games replayed.
    """

    state: GameState
    version: int
    hash: str
    time: int

    @classmethod
    def at(cls, state: GameState, event: RecordedEvent) -> "Snapshot":
        return cls(state, event.version, event.hash, event.time)


to_bytes = msgpack.Encoder().encode
_decode_snapshot = msgpack.Decoder(Snapshot).decode
_decode_any_snapshot = msgpack.Decoder(tuple[int, Raw, int, str, int]).decode


def step(game: Snapshot | None, event: RecordedEvent) -> Snapshot:
    """Evolves a game by its next event, in place. Before its first event, a game is None."""
    version, data = game.version + 1 if game else 1, upcast(event.stored)
    if event.version != version:
        raise Damaged(event.game, version, "the event is missing")
    try:
        if game is not None:
            evolve(game.state, data, event.hidden, event.time)
            game.version, game.hash, game.time = version, event.hash, event.time
            return game
        if not isinstance(data, GameCreated):
            raise Damaged(event.game, version, "it does not begin with game_created")
        if data.format not in FORMATS:
            raise UnknownFormat(event.game, data.format)
        return Snapshot.at(initial_state(event.game, data, event.hidden, event.time), event)
    except (LookupError, TypeError, ValueError):
        raise Damaged(event.game, version, "the event does not fit the table") from None


def fold(events: Iterable[RecordedEvent], start: Snapshot | None = None) -> Snapshot:
    """Evolves a copy of `start` by the events, or a new state if they begin with the first."""
    game = reduce(step, events, start and replace(start, state=start.state.copy()))
    if game is None:
        raise ValueError("a game has at least one event")
    return game


def current(history: History) -> Snapshot:
    return from_snapshot(history) or at_version(history, history.version)


def from_snapshot(history: History) -> Snapshot | None:
    """The stored snapshot, if there is one that stands at the stream's newest event."""
    try:
        snapshot = _decode_snapshot(history.snapshot or b"")
        head, state = history.head, snapshot.state
        result = head.data if isinstance(head.data, GameEnded) else None
        fits = snapshot.hash == head.hash and state.result == result
        return snapshot if fits and state.setup.format == history.format else None
    except (DecodeError, Damaged):
        return None


def has_stray_snapshot(history: History) -> bool:
    """Whether the snapshot stands at another event than the newest. One script writes both."""
    try:
        return _decode_any_snapshot(history.snapshot or b"")[3] != history.head.hash
    except DecodeError:
        return False


def at_version(history: History, version: int) -> Snapshot:
    if not 1 <= version <= history.version:
        raise Refused("version_not_found", f"This game has versions 1 to {history.version}.")
    return fold(history.events(until=version))


def at_lobby(history: History) -> Snapshot:
    """The game once everyone who has joined it has, which is all among its first few events."""
    return at_version(history, min(history.version, 1 + MAX_SEATS))
