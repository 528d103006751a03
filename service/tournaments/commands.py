"""What can be asked of a tournament. Whatever is random, or known only to a game, comes with it."""

from typing import Literal, NamedTuple, TypeAlias

from events.schema.tournament_events import Pair, Sighting, TournamentCreated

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
    """The games that have been made, each with its match's number and its players."""

    games: list[tuple[int, Pair, str]]


class Settle(NamedTuple):
    match: int
    game: str
    seen: Sighting
    is_overdue: bool
    """False after the deadline too, while the players are given time back after an outage."""


class Void(NamedTuple):
    game: str


class Finish(NamedTuple):
    version: int
    """The version at which no game was void or disputed."""


Command: TypeAlias = (
    Create | Enter | Withdraw | Start | Close | Cancel | Open | Settle | Void | Finish
)


class Timed(NamedTuple):
    command: Command
    now: int
