"""Turns what a caller asks for into a command of the rules: who may do it, and for which seat."""

import secrets
from collections.abc import Callable
from typing import Literal, NamedTuple, TypeAlias, assert_never

from msgspec import UNSET, Struct, UnsetType, convert

from events.errors import Refused
from events.schema.cards import Card
from events.schema.event_types import PlayerJoined, Rules
from events.schema.people import HOST, People, Personal
from service.accounts import tokens
from service.accounts.tokens import Caller, digest_of
from service.games.cache import Loaded
from service.games.rules import commands, lobby
from service.games.rules.decide import Decision, create, decide
from service.handling.idempotency import Request, RequestRecord

Mint: TypeAlias = Callable[[str], str]
"""Gives the request's token for a label."""
ActionType = Literal["join", "reveal", "deal", "flip", "play", "resign", "cancel"]

HOST_LABEL, JOIN_LABEL = "host", "join"

# A repeat is recognised by a digest of these structs. So a field that is added to one must default
# to UNSET, which is left out, or a request from before an upgrade would no longer match.


class Seating(Struct, frozen=True):
    """A seat of a new game: a guest's by `name`, reserved for a `player`, or else a bot's."""

    name: str | None = None
    player: str | UnsetType = UNSET


class NewGame(Struct, frozen=True):
    seats: list[Seating | None]
    rules: Rules = Rules()
    hands: list[list[Card]] | None = None
    listed: bool = False
    turn_seconds: int | None = None
    format: int | UnsetType = UNSET
    tags: dict[str, str] | UnsetType = UNSET

    def reserved(self) -> list[str | None]:
        return [seat.player or None if seat else None for seat in self.seats]

    def needs_format_2(self) -> bool:
        return self.tags is not UNSET or any(self.reserved())


class Action(Struct, frozen=True):
    type: ActionType
    expected_version: int | None = None
    name: str | None = None
    entropy: str | None = None
    commitment: str | None = None
    rounds: int | None = None
    bot: bool | UnsetType = UNSET
    resign_commitment: str | UnsetType = UNSET
    secret: str | UnsetType = UNSET


class Plan(NamedTuple):
    """A decision, and what is to be stored with it."""

    decision: Decision
    time: int
    newcomers: People | None = None
    payer: str | None = None


def seat_label(seat: int) -> str:
    return f"seat {seat}"


def token_of(record: RequestRecord, request: Request, label: str) -> str:
    """Returns the host's or a seat's token that a request gives out."""
    return tokens.make(record.subject, record.secret(request, label))


def plan_game(game: str, order: NewGame, mint: Mint, now: int) -> Plan:
    people = People({}, {digest_of(mint(HOST_LABEL)): HOST})
    joins: list[commands.Join | None] = [None] * len(order.seats)
    for seat, seating in enumerate(order.seats):
        if seating and not seating.player:
            people.names[seat] = personal = Personal.salted(seating.name or _bots_name(seat))
            joins[seat] = commands.Join("guest" if seating.name else "bot", personal.digest)
            if seating.name:
                people.tokens[digest_of(mint(seat_label(seat)))] = seat
    command = commands.Create(
        seed=secrets.token_hex(32),
        seats=joins,
        rules=order.rules,
        hands=order.hands,
        listed=order.listed,
        turn_seconds=order.turn_seconds,
        format=order.format or (2 if order.needs_format_2() else 1),
        tags=order.tags or {},
        reserved=order.reserved(),
    )
    return Plan(create(game, command, now), now, people)


def plan_action(action: Action, caller: Caller, loaded: Loaded, mint: Mint, now: int) -> Plan:
    snapshot, personal = loaded.snapshot, None
    command: commands.Command
    if action.type == "join":
        personal, command = _join(action, caller, loaded)
    else:
        command = _command(action.type, action, holder(caller, loaded))
    if action.expected_version not in (None, snapshot.version):
        raise Refused(
            "version_conflict",
            f"The game is at version {snapshot.version}, not {action.expected_version}. "
            "Read it again, and decide whether to act.",
        )
    decision = decide(snapshot.state, command, now)
    joined = decision.events[0][0] if decision.events else None
    if personal is None or not isinstance(joined, PlayerJoined):
        return Plan(decision, now)
    digests = {} if action.bot else {digest_of(mint(JOIN_LABEL)): joined.seat}
    return Plan(decision, now, People({joined.seat: personal}, digests))


def plan_rest(record: RequestRecord, loaded: Loaded, now: int) -> Plan | None:
    """The next batch of a long action, if it has one."""
    if record.done or record.rest is None:
        return None
    decision = decide(loaded.snapshot.state, convert(record.rest, commands.Resume), now)
    return Plan(decision, now) if decision.events else None


def holder(caller: Caller, loaded: Loaded) -> int:
    """The seat that the caller acts for in this game, or HOST."""
    if caller.role == "anyone":
        raise Refused("token_required", "Send the game's token as `Authorization: Bearer <token>`.")
    if caller.player:
        seat = lobby.seat_of(loaded.snapshot.state, caller.player)
    else:
        seat = loaded.people.tokens.get(caller.token_digest)
    if seat is None:
        raise Refused("forbidden", "This token has no seat in this game, and is not its host's.")
    return seat


def _join(action: Action, caller: Caller, loaded: Loaded) -> tuple[Personal, commands.Join]:
    if action.bot:
        state = loaded.snapshot.state
        lobby.require_format_2(state, "bot")
        _require_host(action, holder(caller, loaded))
        personal = Personal.salted(_bots_name(min(state.seats_open_to(None), default=0)))
        return personal, commands.Join("bot", personal.digest)
    if caller.role not in ("anyone", "player"):
        raise Refused("forbidden", "Join with no token, or with a registered player's.")
    personal = Personal.salted(caller.name or action.name or "")
    return personal, commands.Join(
        "player" if caller.player else "guest",
        personal.digest,
        caller.player,
        action.entropy,
        action.commitment,
        action.resign_commitment or None,
    )


def _command(
    type: Literal["reveal", "deal", "flip", "play", "resign", "cancel"], action: Action, seat: int
) -> commands.Command:
    match type:
        case "flip":
            return commands.Flip(_require_seat(action, seat))
        case "reveal":
            return commands.Reveal(_require_seat(action, seat), action.entropy or "")
        case "resign":
            return commands.Resign(_require_seat(action, seat), action.secret or None)
        case "deal":
            return commands.Deal()
        case "play":
            _require_host(action, seat)
            return commands.Play(action.rounds)
        case "cancel":
            _require_host(action, seat)
            return commands.Cancel()
    assert_never(type)


def _require_seat(action: Action, seat: int) -> int:
    if seat == HOST:
        raise Refused("forbidden", f"`{action.type}` takes a seat's token.")
    return seat


def _require_host(action: Action, seat: int) -> None:
    if seat != HOST:
        what = "Seating a bot" if action.bot else f"`{action.type}`"
        raise Refused("forbidden", f"{what} takes the host's token.")


def _bots_name(seat: int) -> str:
    return f"Bot {seat + 1}"
