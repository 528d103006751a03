"""Turns what a caller asks for into a command of the rules: who may do it, and for which seat."""

import secrets
from collections.abc import Callable
from typing import Literal, TypeAlias, assert_never

from msgspec import UNSET, Struct, UnsetType

from events.errors import Refused
from events.schema.cards import Card
from events.schema.event_types import Rules
from events.schema.people import HOST, People, Personal
from service.accounts import tokens
from service.accounts.tokens import Caller, digest_of
from service.games.cache import Loaded
from service.games.rules import commands, lobby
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


def seat_label(seat: int) -> str:
    return f"seat {seat}"


def token_of(record: RequestRecord, request: Request, label: str) -> str:
    """Returns the host's or a seat's token that a request gives out."""
    return tokens.make(record.subject, record.secret(request, label))


def seating(order: NewGame, mint: Mint) -> tuple[commands.Create, People]:
    """Returns the command that creates the game, with a new seed, and its names and tokens."""
    people = People({}, {digest_of(mint(HOST_LABEL)): HOST})
    joins: list[commands.Join | None] = [None] * len(order.seats)
    for seat, wish in enumerate(order.seats):
        if wish and not wish.player:
            people.names[seat] = personal = Personal.salted(wish.name or _bots_name(seat))
            joins[seat] = commands.Join("guest" if wish.name else "bot", personal.digest)
            if wish.name:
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
    return command, people


def command_for(
    action: Action, caller: Caller, game: Loaded, salt: str
) -> tuple[commands.Command, Personal | None]:
    """Returns the rules' command, with the name of whoever joins. Refuses a caller who may not."""
    if action.type == "join":
        return _join(action, caller, game, salt)
    seat = holder(caller, game)
    if action.type in ("play", "cancel"):
        _require_host(action, seat)
    elif action.type != "deal" and seat == HOST:
        raise Refused("forbidden", f"`{action.type}` takes a seat's token.")
    match action.type:
        case "flip":
            return commands.Flip(seat), None
        case "reveal":
            return commands.Reveal(seat, action.entropy or ""), None
        case "resign":
            return commands.Resign(seat, action.secret or None), None
        case "deal":
            return commands.Deal(), None
        case "play":
            return commands.Play(action.rounds), None
        case "cancel":
            return commands.Cancel(), None
    assert_never(action.type)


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


def _join(
    action: Action, caller: Caller, loaded: Loaded, salt: str
) -> tuple[commands.Join, Personal]:
    if action.bot:
        state = loaded.snapshot.state
        lobby.require_format_2(state, "bot")
        _require_host(action, holder(caller, loaded))
        personal = Personal(_bots_name(min(state.seats_open_to(None), default=0)), salt)
        return commands.Join("bot", personal.digest), personal
    if caller.role not in ("anyone", "player"):
        raise Refused("forbidden", "Join with no token, or with a registered player's.")
    personal = Personal(caller.name or action.name or "", salt)
    return commands.Join(
        "player" if caller.player else "guest",
        personal.digest,
        caller.player,
        action.entropy,
        action.commitment,
        action.resign_commitment or None,
    ), personal


def _require_host(action: Action, seat: int) -> None:
    if seat != HOST:
        what = "Seating a bot" if action.bot else f"`{action.type}`"
        raise Refused("forbidden", f"{what} takes the host's token.")


def _bots_name(seat: int) -> str:
    return f"Bot {seat + 1}"
