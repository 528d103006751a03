"""A game as a `Decider`: the rules, behind the check of who may act for which seat."""

from typing import NamedTuple, TypeAlias

from msgspec import Struct

from events.errors import NoSuchGame, Refused, Unavailable
from events.schema.event_types import PlayerJoined
from events.schema.people import People
from events.schema.recorded import RecordedEvent
from projections.game import replay
from service.accounts.tokens import Caller
from service.games.actions import Action, command_for
from service.games.cache import Loaded
from service.games.rules import commands
from service.games.rules import decide as rules
from service.handling.decider import Decider


class IdTaken(Unavailable):
    def __init__(self) -> None:
        super().__init__("The new game's id is taken.", "game_busy")


class Creation(NamedTuple):
    game: str
    command: commands.Create
    people: People
    now: int
    payer: str | None


class Attempt(NamedTuple):
    """A caller's action. For a join, it has the new name's salt and the new token's digest."""

    action: Action
    caller: Caller
    now: int
    salt: str = ""
    token_digest: str = ""


class Automatic(NamedTuple):
    """What the service does by itself, for the clock, a tournament or the rest of a long action."""

    command: commands.Command
    now: int
    only_at: int | None = None
    """If given, nothing is done once the game has moved past this version."""


GameCommand: TypeAlias = Creation | Attempt | Automatic


class Plan(Struct, frozen=True):
    """A decision's events, and what is to be stored with them."""

    decision: rules.Decision
    time: int
    newcomers: People | None = None
    payer: str | None = None

    def __len__(self) -> int:
        return len(self.decision.events)


def decide(game: Loaded | None, command: GameCommand) -> Plan:
    if isinstance(command, Creation):
        if game:
            raise IdTaken
        decision = rules.create(command.game, command.command, command.now)
        return Plan(decision, command.now, command.people, command.payer)
    if game is None:
        raise NoSuchGame
    # A game's time never goes back, whatever the nodes' clocks say.
    state, version, now = (
        game.snapshot.state,
        game.snapshot.version,
        max(command.now, game.snapshot.time),
    )
    if isinstance(command, Automatic):
        is_due = command.only_at in (None, version)
        return Plan(
            rules.decide(state, command.command, now) if is_due else rules.Decision([], state), now
        )
    action = command.action
    move, newcomer = command_for(action, command.caller, game, command.salt)
    if action.expected_version not in (None, version):
        raise Refused(
            "version_conflict",
            f"The game is at version {version}, not {action.expected_version}. "
            "Read it again, and decide whether to act.",
        )
    decision = rules.decide(state, move, now)
    if newcomer and isinstance(joined := decision.events[0][0], PlayerJoined):
        tokens = {} if action.bot else {command.token_digest: joined.seat}
        return Plan(decision, now, People({joined.seat: newcomer}, tokens))
    return Plan(decision, now)


def evolve(game: Loaded | None, event: RecordedEvent) -> Loaded:
    """No event holds a name or a token, so the repository adds the people."""
    return Loaded(replay.step(game.snapshot if game else None, event), _NOBODY)


_NOBODY = People()
GAME: Decider[Loaded | None, GameCommand, Plan] = Decider(None, decide, evolve)
