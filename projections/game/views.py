"""A game and its events as they are shown, built by listing what may be shown.

No other code that replies to a caller touches a hand or a `hidden` value, but a round's account.
"""

from typing import Any, TypeAlias

from msgspec.structs import asdict

from events.schema import timestamps
from events.schema.event_types import GameEnded, PlayerJoined
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game.places import places
from projections.game.replay import Snapshot
from projections.game.state import GameState

View: TypeAlias = dict[str, Any]


def event_view(event: RecordedEvent, people: People, secrets: bool) -> View:
    """An event in the form of its own format, with `hidden` only if `secrets` may be seen."""
    data = event.stored
    view = {
        "game": event.game,
        "version": event.version,
        "type": data.type,
        "time": timestamps.to_text(event.time),
        "data": asdict(data),
        "hash": event.hash,
    }
    if secrets and event.hidden is not None:
        view["hidden"] = event.hidden
    if (
        data.type == PlayerJoined.type
        and isinstance(joined := event.data, PlayerJoined)
        and joined.seat in people.names
    ):
        view["personal"] = asdict(people.names[joined.seat])
    return view


def game_view(game: Snapshot, people: People, secrets: bool, voided: bool = False) -> View:
    state, result = game.state, game.state.result
    status = state.status
    seats = []
    for number, (seat, place) in enumerate(zip(state.seats, _places(state), strict=True)):
        view = {
            "seat": number,
            "name": people.name(number) if seat.joined else None,
            "kind": seat.joined.kind if seat.joined else None,
            "player": seat.joined.player if seat.joined else None,
            "reserved": state.setup.reserved[number],
            "hand_count": len(seat.hand),
            "discard_count": len(seat.discard),
            "table": seat.laid if secrets else seat.faces,
            "out": not seat.is_in,
            "place": place,
        }
        if secrets:
            view["hand"], view["discard"] = seat.hand, seat.discard
        seats.append(view)
    return {
        "id": state.game,
        "version": game.version,
        "status": status,
        "format": state.setup.format,
        "tags": state.setup.tags,
        "preset": state.setup.hands is not None,
        "voided": voided,
        "rules": state.setup.rules,
        "commitment": state.setup.commitment,
        "listed": state.setup.listed,
        "turn_seconds": state.setup.turn_seconds,
        "round": result.rounds if result else state.round,
        "war_depth": state.war_depth,
        "waiting": state.to_reveal() if status == "ready" else state.to_flip,
        "aside_count": len(state.aside),
        "result": result_view(result) if result else None,
        "created_at": timestamps.to_text(state.created_at),
        "ended_at": None if state.ended_at is None else timestamps.to_text(state.ended_at),
        "seats": seats,
    }


def result_view(result: GameEnded) -> View:
    return {
        "reason": result.reason,
        "winner": result.winner,
        "drawn": result.drawn,
        "rounds": result.rounds,
    }


def _places(state: GameState) -> list[int] | list[None]:
    if not state.round:
        return [None] * len(state.seats)
    return state.result.places if state.result and state.result.places else places(state)
