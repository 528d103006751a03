"""Finding games by status, name and time, at a cost that does not grow with their number.

The index is one sorted set that is ordered by text. A game has one member for each way that it
can be asked for: `<audience>|<status>|<name>|<created><id>`. So every query is a few ranges.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import product, zip_longest
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from events.schema import timestamps
from events.schema.digests import digest
from events.schema.event_types import (
    CardsDealt,
    Ending,
    GameCreated,
    GameEnded,
    Kind,
    PlayerJoined,
    Rules,
)
from events.schema.names import name_key
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.changes import Changes
from projections.game.state import GameState
from projections.game.views import View
from projections.projection import GameSoFar, Projection
from projections.read_model import ReadModel

STATUSES = ("open", "ready", "playing", "ended")
LISTED, UNLISTED = "+", "-"
POSITION = r"[0-9]{15}[0-9]{1,4}-[a-z2-7]{20}"

ListedSeat: TypeAlias = tuple[str | None, Kind | None, str | None]
"""A seat's name, kind and registered player."""


class Listing(Struct, array_like=True):
    """What is known of a game without reading it. No flip changes any of it."""

    id: str
    status: str
    listed: bool
    created_at: int
    ended_at: int | None
    rules: Rules
    turn_seconds: int | None
    seats: list[ListedSeat]
    result: tuple[Ending, int | None, list[int], int] | None
    # A row from before these were added reads as a game of format 1, until it is rebuilt.
    format: int = 1
    tags: dict[str, str] = {}
    reserved: list[str | None] = []
    preset: bool = False

    @classmethod
    def of(cls, state: GameState, people: People) -> "Listing":
        setup, end = state.setup, state.result
        seats: list[ListedSeat] = [
            (people.name(n), seat.joined.kind, seat.joined.player) if seat.joined else (None,) * 3
            for n, seat in enumerate(state.seats)
        ]
        return cls(
            id=state.game,
            status=state.status,
            listed=setup.listed,
            created_at=state.created_at,
            ended_at=state.ended_at,
            rules=setup.rules,
            turn_seconds=setup.turn_seconds,
            seats=seats,
            result=(end.reason, end.winner, end.drawn, end.rounds) if end else None,
            format=setup.format,
            tags=setup.tags,
            reserved=setup.reserved,
            preset=setup.hands is not None,
        )

    @property
    def position(self) -> str:
        return f"{self.created_at:015}{self.id}"

    def without_names(self, seats: Collection[int]) -> "Listing":
        return replace(
            self, seats=[(None, s[1], s[2]) if n in seats else s for n, s in enumerate(self.seats)]
        )

    def view(self) -> View:
        result_fields = ("reason", "winner", "drawn", "rounds")
        return {
            "id": self.id,
            "status": self.status,
            "listed": self.listed,
            "format": self.format,
            "tags": self.tags,
            "preset": self.preset,
            "rules": self.rules,
            "turn_seconds": self.turn_seconds,
            "result": self.result and dict(zip(result_fields, self.result, strict=True)),
            "created_at": timestamps.to_text(self.created_at),
            "ended_at": None if self.ended_at is None else timestamps.to_text(self.ended_at),
            "seats": [
                {"seat": number, "name": name, "kind": kind, "player": player, "reserved": reserved}
                for number, ((name, kind, player), reserved) in enumerate(
                    zip_longest(self.seats, self.reserved)
                )
            ],
        }

    def members(self) -> set[str]:
        players = [player for _, _, player in self.seats if player]
        names = [name for name, kind, _ in self.seats if name and kind != "bot"]
        audiences = [LISTED if self.listed else UNLISTED, *players]
        return {
            _prefix(audience, self.status, name) + self.position
            for audience, name in product(audiences, [None, *names])
        }


class GameIndex(Projection):
    name = "game_index"
    handles = (GameCreated, PlayerJoined, CardsDealt, GameEnded)
    keeps_names = True

    def handle(self, event: RecordedEvent, game: GameSoFar, changes: Changes) -> None:
        _replace(Listing.of(game.state, game.people), changes)

    def erase_names(self, game: str, seats: Collection[int], changes: Changes) -> None:
        if listing := changes.get(game, Listing):
            _replace(listing.without_names(seats), changes)

    def show(self, model: ReadModel) -> list[View]:
        return [listing.view() for listing in find(model, [LISTED, UNLISTED], 10)[0]]


def _replace(new: Listing, changes: Changes) -> None:
    if old := changes.get(new.id, Listing):
        changes.unindex(*old.members())
    changes.put(new.id, new)
    changes.index(*new.members())


def find(
    model: ReadModel,
    audiences: Sequence[str],
    limit: int,
    *,
    status: str | None = None,
    name: str | None = None,
    since: int | None = None,
    until: int | None = None,
    before: str | None = None,
) -> tuple[list[Listing], str | None]:
    """A page of games, newest first, and the position to ask `before` for the next."""
    low = "" if since is None else f"{max(since, 0):015}"
    high = min("~" if until is None else f"{max(until + 1, 0):015}", before or "~")
    statuses = [status] if status else STATUSES
    prefixes = (_prefix(audience, each, name) for audience, each in product(audiences, statuses))
    found = model.index_ranges(((prefix + low, prefix + high) for prefix in prefixes), limit + 1)
    positions = {member.rpartition("|")[2] for member in found}
    page = sorted(positions, reverse=True)[:limit]
    games = model.rows([position[15:] for position in page], Listing)
    return [game for game in games if game], page[-1] if len(positions) > limit else None


def everything(model: ReadModel, audiences: Sequence[str], name: str | None) -> Iterator[Listing]:
    before = None
    while True:
        page, before = find(model, audiences, 500, name=name, before=before)
        yield from page
        if before is None:
            return


def _prefix(audience: str, status: str, name: str | None) -> str:
    return f"{audience}|{status[0]}|{digest(name_key(name))[:16] if name else ''}|"
