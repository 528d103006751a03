"""What can happen in a tournament. Like a game's events, these types are frozen once released."""

from typing import Annotated, Any, ClassVar, Literal, TypeAlias, get_args

from msgspec import Meta, Struct, convert, to_builtins

from events.schema.chain import link
from events.schema.digests import canonical
from events.schema.event_types import Rules

RECORD_FORMAT = 3
"""The `format` of a tournament's record. Older releases refuse it, since games have 1 or 2."""

Kind = Literal["knockout", "round_robin"]
Reason = Literal["played", "bye", "forfeit", "both_absent"]
Pair: TypeAlias = list[str | None]
"""A match's two players, by seat."""
_Seat: TypeAlias = Annotated[int, Meta(ge=0, le=1)]
_Number: TypeAlias = Annotated[int, Meta(ge=1)]


class Sighting(Struct, frozen=True):
    """A match's game as it was seen at one version, which anyone can check against its record."""

    version: int
    hash: str
    stage: Literal["lobby", "dealt", "played", "abandoned"]
    """`abandoned` is a game that has ended with no deal."""
    winner: _Seat | None
    missing: list[_Seat]
    """The seats that have kept the game from being dealt."""


class Place(Struct, frozen=True):
    player: str
    place: int
    wins: int
    losses: int
    draws: int


class _Event(Struct, frozen=True):
    type: ClassVar[str]


class TournamentCreated(_Event, frozen=True):
    """`commitment` binds the service to the secret seed of the draw."""

    type = "tournament_created"
    kind: Kind
    name_digest: str
    organiser: str | None
    commitment: str
    invited: list[str] | None
    rules: Rules
    turn_seconds: int | None
    listed: bool
    tags: dict[str, str]
    match_seconds: int
    dispute_seconds: int


class PlayerEntered(_Event, frozen=True):
    type = "player_entered"
    player: str
    entropy: str | None


class PlayerWithdrew(_Event, frozen=True):
    type = "player_withdrew"
    player: str
    by: Literal["player", "organiser"]


class TournamentStarted(_Event, frozen=True):
    """Reveals the seed, and gives the players in the order in which they were drawn."""

    type = "tournament_started"
    seed: str
    draw: list[str]


class MatchOpened(_Event, frozen=True):
    """A match has a game, which its players must join by the deadline."""

    type = "match_opened"
    match: _Number
    round: int
    players: Pair
    game: str
    deadline: str


class MatchDecided(_Event, frozen=True):
    """`game` and `seen` are null if the match needed no game."""

    type = "match_decided"
    match: _Number
    round: int
    players: Pair
    winner: str | None
    reason: Reason
    game: str | None
    seen: Sighting | None


class MatchReopened(_Event, frozen=True):
    """A match is to be played again, and `game` no longer counts for it.

    The reason is `annulled` if an earlier match that led to this one was voided, and `unplayed` if
    the game ended with no deal and nobody was to blame.
    """

    type = "match_reopened"
    match: _Number
    reason: Literal["drawn", "unplayed", "void", "annulled"]
    game: str | None
    seen: Sighting | None


class TournamentEnded(_Event, frozen=True):
    """The last event. It is `closed` if the organiser did not wait for disputes."""

    type = "tournament_ended"
    reason: Literal["finished", "closed", "cancelled"]
    places: list[Place]


TournamentEvent: TypeAlias = (
    TournamentCreated
    | PlayerEntered
    | PlayerWithdrew
    | TournamentStarted
    | MatchOpened
    | MatchDecided
    | MatchReopened
    | TournamentEnded
)
TOURNAMENT_EVENTS: dict[str, type[TournamentEvent]] = {
    each.type: each for each in get_args(TournamentEvent)
}
ANNOUNCED = (MatchOpened.type, MatchDecided.type, MatchReopened.type, TournamentEnded.type)
"""The types that a webhook can ask for."""


class Recorded(Struct, frozen=True, forbid_unknown_fields=True):
    """An event with its place in a tournament's stream. It is stored and shown in this one form."""

    tournament: str
    version: int
    type: str
    time: str
    data: dict[str, Any]
    hash: str

    @classmethod
    def sealed(
        cls, tournament: str, version: int, time: str, event: TournamentEvent, previous_hash: str
    ) -> "Recorded":
        body: dict[str, Any] = {"tournament": tournament, "version": version, "time": time}
        body |= {"type": event.type, "data": to_builtins(event)}
        return cls(**body, hash=link(previous_hash, canonical(body)))

    @property
    def event(self) -> TournamentEvent:
        event: TournamentEvent = convert(self.data, TOURNAMENT_EVENTS[self.type])
        return event
