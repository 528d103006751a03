"""What HTTP callers need around a tournament's decider: who may act, repeats, and limits."""

import secrets
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, Protocol, assert_never

from msgspec import Struct
from msgspec.structs import replace

from events.errors import Refused
from events.games.history import OnRead
from events.redis.upgrade import Upgrade
from events.schema.event_types import Rules
from events.schema.ids import random_id
from events.schema.people import Personal
from events.schema.tournament_events import Kind, TournamentCreated
from events.store.redis_store import KeyCommand
from service.accounts import tokens
from service.accounts.tokens import Caller
from service.games.rules.shuffle import game_commitment
from service.handling.idempotency import UNKEYED, Repeated, Request, RequestRecord
from service.limits.rate_limit import RateLimiter
from service.tournaments import commands
from service.tournaments.manager import Manager
from service.tournaments.repository import TournamentRepository
from service.tournaments.state import Tournament
from service.tournaments.store import Secrets, TournamentStore, beside

ActionType = Literal["enter", "withdraw", "start", "close", "cancel"]

# What each takes of Redis's memory for good, which the limiter charges.
_STREAM_BYTES, _EVENT_BYTES, _PLAYER_BYTES, _MATCH_BYTES = 8000, 800, 250, 1500


class NewTournament(Struct, frozen=True):
    name: str
    kind: Kind
    players: list[str] | None = None
    rules: Rules = Rules()
    turn_seconds: int | None = None
    listed: bool = False
    tags: dict[str, str] = {}
    match_seconds: int = 900
    dispute_seconds: int = 0


class Action(Struct, frozen=True):
    type: ActionType
    entropy: str | None = None
    player: str | None = None


class Repositories(Protocol):
    def __call__(
        self, id: str, request: Request = UNKEYED, on_read: OnRead | None = None
    ) -> TournamentRepository: ...


@dataclass(frozen=True)
class TournamentHandler:
    repository: Repositories
    store: TournamentStore
    manager: Manager
    upgrade: Upgrade
    partitions: int

    def create(
        self, order: NewTournament, caller: Caller, request: Request, limiter: RateLimiter
    ) -> RequestRecord:
        id, seed, name = random_id(), secrets.token_hex(32), Personal.salted(order.name)
        repository = self.repository(id, request)
        own = Secrets(seed, tokens.digest_of(token_of(repository.record, request)), self.partitions)

        def admit(after: Tournament) -> list[KeyCommand]:
            limiter.create(_STREAM_BYTES + len(after.players) * _PLAYER_BYTES)
            self.upgrade.require_newest_format()
            return beside(id, name, own, limiter.payer)

        repository.before_append = admit
        setup = TournamentCreated(
            kind=order.kind,
            name_digest=name.digest,
            organiser=caller.player,
            commitment=game_commitment(seed),
            invited=order.players,
            rules=order.rules,
            turn_seconds=order.turn_seconds,
            listed=order.listed,
            tags=order.tags,
            match_seconds=order.match_seconds,
            dispute_seconds=order.dispute_seconds,
        )
        with suppress(Repeated):
            repository.send(commands.Create(setup))
        return repository.record

    def act(
        self, id: str, action: Action, caller: Caller, request: Request, limiter: RateLimiter
    ) -> RequestRecord:
        """Returns once the manager has done what follows at once, such as opening a round."""
        command = self._command(action, caller, self.store.secrets_of(id))
        repository = self.repository(id, request, limiter.on_read)

        def admit(after: Tournament) -> list[KeyCommand]:
            # A player's tournament pays for all of its games now. An app's games are free.
            if isinstance(command, commands.Start) and after.setup.organiser:
                limiter.create(len(after.matches) * _MATCH_BYTES, after.undecided)
            elif isinstance(command, commands.Enter):
                # Someone who enters and leaves again and again is stopped like one who registers.
                limiter.create()
            limiter.before_writing(1, bool(request.id), _EVENT_BYTES)
            return []

        repository.before_append = admit
        if isinstance(command, commands.Close):
            # A void that the manager has not yet heard of must not be closed over.
            self.manager.take_in_voids(repository.current())
        with suppress(Repeated):
            repository.send(command)
        record = repository.record
        if not record.done and isinstance(command, commands.Start | commands.Withdraw):
            self.manager.attend(id)
            record = replace(record, last=repository.current().version, done=True)
            self.store.update_record(request, record)
        return record

    def _command(self, action: Action, caller: Caller, own: Secrets) -> commands.Command:
        if caller.role == "anyone":
            raise Refused("token_required", "Send a player's token, or the organiser's.")
        if action.type == "enter":
            if not caller.player:
                raise Refused("forbidden", "`enter` takes a registered player's token.")
            return commands.Enter(caller.player, action.entropy)
        if action.type == "withdraw" and caller.player and action.player in (None, caller.player):
            return commands.Withdraw(caller.player, "player")
        if caller.role not in ("app", "admin") and caller.token_digest != own.token_digest:
            raise Refused("forbidden", "This takes the organiser's token, or an app's or admin's.")
        match action.type:
            case "withdraw":
                if action.player is None:
                    raise Refused("invalid_input", "player: Say who is to be withdrawn.")
                return commands.Withdraw(action.player, "organiser")
            case "start":
                return commands.Start(own.seed)
            case "close":
                return commands.Close()
            case "cancel":
                return commands.Cancel()
        assert_never(action.type)


def token_of(record: RequestRecord, request: Request) -> str:
    """Returns the organiser's token that a request gives out. A repeat gets the same."""
    return tokens.make(record.subject, record.secret(request))
