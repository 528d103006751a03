"""A game and its events as they are shown, built by listing what may be shown.

Apart from a round's account, no other code that replies to a caller touches a hand or a `hidden`
value. Each view's type is also its schema in the OpenAPI document: `GameView` is `Game` there.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NotRequired, TypeAlias, TypedDict, cast

from msgspec import Meta
from msgspec.structs import asdict

from events.schema import timestamps
from events.schema.event_types import EVENT_TYPES, Ending, GameEnded, Kind, PlayerJoined, Rules
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game.replay import Snapshot
from projections.game.state import GameState

STATUSES = ("open", "ready", "playing", "ended")


def one_of(choices: Iterable[str]) -> Meta:
    """Tells the OpenAPI document which values a text can have."""
    return Meta(extra_json_schema={"enum": list(choices)})


View: TypeAlias = Mapping[str, Any]
"""Any view, or a JSON object from outside that should be one."""
Time: TypeAlias = Annotated[str, Meta(extra_json_schema={"format": "date-time"})]
EventType: TypeAlias = Annotated[str, one_of(EVENT_TYPES)]
ExternalId: TypeAlias = Annotated[
    str | None, Meta(description="Only for an app, support or admin token.")
]


PersonalView = TypedDict("PersonalView", {"name": str, "salt": str})


class EventView(TypedDict):
    game: str
    version: int
    type: EventType
    time: Time
    data: dict[str, Any]
    hash: str
    hidden: NotRequired[
        Annotated[dict[str, Any], Meta(description="Only once the game has ended, or to an admin.")]
    ]
    personal: NotRequired[PersonalView]


PlayedOutView = TypedDict(
    "PlayedOutView", {"winner": int | None, "drawn": list[int], "rounds": int}
)


class ResultView(PlayedOutView):
    reason: Ending


class ListedSeatView(TypedDict):
    seat: int
    name: str | None
    kind: Kind | None
    player: str | None
    reserved: str | None
    external_id: NotRequired[ExternalId]


class SeatView(ListedSeatView):
    hand_count: int
    discard_count: int
    table: Sequence[str | None]
    out: bool
    place: int | None
    hand: NotRequired[list[str]]
    discard: NotRequired[list[str]]


class GameOutline(TypedDict):
    """What a game shows both in a list and by itself."""

    id: str
    status: Annotated[str, one_of(STATUSES)]
    listed: bool
    format: int
    tags: dict[str, str]
    preset: bool
    voided: bool
    rules: Rules
    turn_seconds: int | None
    result: ResultView | None
    created_at: Time
    ended_at: Time | None


class ListedGameView(GameOutline):
    seats: list[ListedSeatView]


class GameView(GameOutline):
    version: int
    commitment: str
    round: int
    war_depth: int
    waiting: Sequence[int]
    aside_count: int
    seats: list[SeatView]


def event_view(event: RecordedEvent, people: People, secrets: bool) -> EventView:
    """An event in the form of its own format, with `hidden` only if `secrets` may be seen."""
    data = event.stored
    view: EventView = {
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
        personal = people.names[joined.seat]
        view["personal"] = {"name": personal.name, "salt": personal.salt}
    return view


def game_view(game: Snapshot, people: People, secrets: bool, voided: bool = False) -> GameView:
    state, result = game.state, game.state.result
    status = state.status
    seats = []
    for number, (seat, place) in enumerate(zip(state.seats, _places(state), strict=True)):
        view: SeatView = {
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
            # Where secrets are known, no card is None.
            view["hand"], view["discard"] = cast(list[list[str]], [seat.hand, seat.discard])
        seats.append(view)
    return {
        "id": state.game,
        "version": game.version,
        "status": status,
        "format": state.setup.format,
        "tags": state.setup.tags,
        "preset": state.is_preset,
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


def result_view(result: GameEnded) -> ResultView:
    return {
        "reason": result.reason,
        "winner": result.winner,
        "drawn": result.drawn,
        "rounds": result.rounds,
    }


def _places(state: GameState) -> list[int] | list[None]:
    if not state.round:
        return [None] * len(state.seats)
    return state.result.places if state.result and state.result.places else state.places()
