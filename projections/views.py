"""A game and its events as they are shown, built by listing what may be shown.

No other code that replies to a caller touches a hand or a `hidden` value, but a round's account.
"""

from typing import Any, TypeAlias

from msgspec.structs import asdict

from events import timestamps
from events.facts import Event, GameEnded, PlayerJoined
from events.people import People
from projections.places import places
from projections.replay import Game
from projections.table import Table

View: TypeAlias = dict[str, Any]


def event_view(event: Event, people: People, secrets: bool) -> View:
    data = event.data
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
    if type(data) is PlayerJoined and data.seat in people.names:
        view["personal"] = asdict(people.names[data.seat])
    return view


def game_view(game: Game, people: People, secrets: bool) -> View:
    table, result = game.table, game.table.result
    status = table.status
    seats = []
    for number, (seat, place) in enumerate(zip(table.seats, _places(table), strict=True)):
        view = {
            "seat": number,
            "name": people.name(number) if seat.joined else None,
            "kind": seat.joined.kind if seat.joined else None,
            "player": seat.joined.player if seat.joined else None,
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
        "id": table.game,
        "version": game.version,
        "status": status,
        "rules": table.setup.rules,
        "commitment": table.setup.commitment,
        "listed": table.setup.listed,
        "turn_seconds": table.setup.turn_seconds,
        "round": result.rounds if result else table.round,
        "war_depth": table.war_depth,
        "waiting": table.to_reveal() if status == "ready" else table.to_flip,
        "aside_count": len(table.aside),
        "result": result_view(result) if result else None,
        "created_at": timestamps.to_text(table.created_at),
        "ended_at": None if table.ended_at is None else timestamps.to_text(table.ended_at),
        "seats": seats,
    }


def result_view(result: GameEnded) -> View:
    return {
        "reason": result.reason,
        "winner": result.winner,
        "drawn": result.drawn,
        "rounds": result.rounds,
    }


def _places(table: Table) -> list[int] | list[None]:
    if not table.round:
        return [None] * len(table.seats)
    return table.result.places if table.result and table.result.places else places(table)
