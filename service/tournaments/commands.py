"""What can be asked of a tournament. Whatever is random, or known only to a game, comes with it."""

from typing import Literal, NamedTuple, TypeAlias

from events.schema.tournament_events import Sighting, TournamentCreated

# From people. Each is refused if it is not allowed.


class Create(NamedTuple):
    setup: TournamentCreated


class Enter(NamedTuple):
    player: str
    entropy: str | None = None


class Withdraw(NamedTuple):
    player: str
    by: Literal["player", "organiser"]


class Start(NamedTuple):
    seed: str


class Close(NamedTuple):
    pass


class Cancel(NamedTuple):
    pass


# From the process manager. Each does nothing if it comes twice or too late.


class Open(NamedTuple):
    """Open these matches, each with the game that has been made for it."""

    games: dict[int, str]


class Settle(NamedTuple):
    """Decide the match by what was seen of its game, if that is enough."""

    match: int
    game: str
    seen: Sighting
    is_overdue: bool
    """Whether the deadline has passed, and so has any time that an outage has added to it."""


class Void(NamedTuple):
    """A ruling has voided this game."""

    game: str


class Finish(NamedTuple):
    version: int
    """The version at which the manager found no open dispute. At any other, nothing happens."""


Command: TypeAlias = (
    Create | Enter | Withdraw | Start | Close | Cancel | Open | Settle | Void | Finish
)


class Timed(NamedTuple):
    command: Command
    now: int
