"""From what a caller asks to an action of the rules: who may do it, and for which seat."""

import secrets
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from events.errors import Refused
from events.schema.cards import Card
from events.schema.options import Rules
from events.schema.people import HOST, People, Personal
from service.accounts.idempotency import RequestRecord
from service.accounts.tokens import Caller, digest_of
from service.games.loader import Loaded
from service.rules import commands, lobby
from service.rules.decide import Decision, create, decide

Mint: TypeAlias = Callable[[str], str]
"""Gives the request's token for a label."""

HOST_LABEL, JOIN_LABEL = "host", "join"


class Seating(Struct, frozen=True):
    """A seat that is filled when the game is created. With no name, it is a bot's."""

    name: str | None = None


class NewGame(Struct, frozen=True):
    seats: list[Seating | None]
    rules: Rules = Rules()
    hands: list[list[Card]] | None = None
    listed: bool = False
    turn_seconds: int | None = None


class Action(Struct, frozen=True):
    type: str
    expected_version: int | None = None
    name: str | None = None
    entropy: str | None = None
    commitment: str | None = None
    rounds: int | None = None


class Plan(NamedTuple):
    decision: Decision
    newcomers: People | None = None
    payer: str | None = None


def seat_label(seat: int) -> str:
    return f"seat {seat}"


def plan_game(game: str, order: NewGame, mint: Mint, now: int) -> Plan:
    people = People({}, {digest_of(mint(HOST_LABEL)): HOST})
    joins: list[commands.Join | None] = [None] * len(order.seats)
    for seat, seating in enumerate(order.seats):
        if seating:
            people.names[seat] = personal = Personal.salted(seating.name or f"Bot {seat + 1}")
            joins[seat] = commands.Join("guest" if seating.name else "bot", personal.digest)
            if seating.name:
                people.tokens[digest_of(mint(seat_label(seat)))] = seat
    seed = secrets.token_hex(32)
    command = commands.Create(
        seed, joins, order.rules, order.hands, order.listed, order.turn_seconds
    )
    return Plan(create(game, command, now), people)


def plan_action(action: Action, caller: Caller, loaded: Loaded, mint: Mint, now: int) -> Plan:
    game, personal = loaded.game, None
    command: commands.Command
    if action.type == "join":
        personal, command = _join(action, caller)
    else:
        command = _command(action, holder(caller, loaded))
    if action.expected_version not in (None, game.version):
        raise Refused(
            "version_conflict",
            f"The game is at version {game.version}, not {action.expected_version}. "
            "Read it again, and decide whether to act.",
        )
    decision = decide(game.state, command, now)
    if personal is None:
        return Plan(decision)
    seat = game.state.open_seats()[0]
    return Plan(decision, People({seat: personal}, {digest_of(mint(JOIN_LABEL)): seat}))


def plan_rest(record: RequestRecord, loaded: Loaded, now: int) -> Plan | None:
    """The next batch of a long action, if it has one."""
    if record.done or record.rest is None:
        return None
    decision = decide(loaded.game.state, record.rest, now)
    return Plan(decision) if decision.events else None


def holder(caller: Caller, loaded: Loaded) -> int:
    """The seat that the caller acts for in this game, or HOST."""
    if caller.role == "anyone":
        raise Refused("token_required", "Send the game's token as `Authorization: Bearer <token>`.")
    if caller.player:
        seat = lobby.seat_of(loaded.game.state, caller.player)
    else:
        seat = loaded.people.tokens.get(caller.token_digest)
    if seat is None:
        raise Refused("forbidden", "This token has no seat in this game, and is not its host's.")
    return seat


def _join(action: Action, caller: Caller) -> tuple[Personal, commands.Join]:
    if caller.role not in ("anyone", "player"):
        raise Refused("forbidden", "Join with no token, or with a registered player's.")
    personal = Personal.salted(caller.name or action.name or "")
    return personal, commands.Join(
        "player" if caller.player else "guest",
        personal.digest,
        caller.player,
        action.entropy,
        action.commitment,
    )


def _command(action: Action, seat: int) -> commands.Command:
    match action.type, seat == HOST:
        case "flip", False:
            return commands.Flip(seat)
        case "reveal", False:
            return commands.Reveal(seat, action.entropy or "")
        case "resign", False:
            return commands.Resign(seat)
        case "deal", _:
            return commands.Deal()
        case "play", True:
            return commands.Play(action.rounds)
        case "cancel", True:
            return commands.Cancel()
    needed = "a seat's" if seat == HOST else "the host's"
    raise Refused("forbidden", f"`{action.type}` takes {needed} token.")
