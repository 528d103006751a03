"""From what a caller asks to an action of the rules: who may do it, and for which seat."""

import secrets
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from events.cards import Card
from events.errors import Refused
from events.options import Rules
from events.people import HOST, People, Personal
from service.accounts.tokens import Caller, digest_of
from service.games.loader import Loaded
from service.games.requests import RequestRecord
from service.rules import actions, lobby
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


class Command(Struct, frozen=True):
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
    joins: list[actions.Join | None] = [None] * len(order.seats)
    for seat, seating in enumerate(order.seats):
        if seating:
            people.names[seat] = personal = Personal.salted(seating.name or f"Bot {seat + 1}")
            joins[seat] = actions.Join("guest" if seating.name else "bot", personal.digest)
            if seating.name:
                people.tokens[digest_of(mint(seat_label(seat)))] = seat
    seed = secrets.token_hex(32)
    action = actions.Create(seed, joins, order.rules, order.hands, order.listed, order.turn_seconds)
    return Plan(create(game, action, now), people)


def plan_action(command: Command, caller: Caller, loaded: Loaded, mint: Mint, now: int) -> Plan:
    game, personal = loaded.game, None
    action: actions.Action
    if command.type == "join":
        personal, action = _join(command, caller)
    else:
        action = _action(command, holder(caller, loaded))
    if command.expected_version not in (None, game.version):
        raise Refused(
            "version_conflict",
            f"The game is at version {game.version}, not {command.expected_version}. "
            "Read it again, and decide whether to act.",
        )
    decision = decide(game.table, action, now)
    if personal is None:
        return Plan(decision)
    seat = game.table.open_seats()[0]
    return Plan(decision, People({seat: personal}, {digest_of(mint(JOIN_LABEL)): seat}))


def plan_rest(record: RequestRecord, loaded: Loaded, now: int) -> Plan | None:
    """The next batch of a long action, if it has one."""
    if record.done or record.rest is None:
        return None
    decision = decide(loaded.game.table, record.rest, now)
    return Plan(decision) if decision.facts else None


def holder(caller: Caller, loaded: Loaded) -> int:
    """The seat that the caller acts for in this game, or HOST."""
    if caller.role == "anyone":
        raise Refused("token_required", "Send the game's token as `Authorization: Bearer <token>`.")
    if caller.player:
        seat = lobby.seat_of(loaded.game.table, caller.player)
    else:
        seat = loaded.people.tokens.get(caller.token_digest)
    if seat is None:
        raise Refused("forbidden", "This token has no seat in this game, and is not its host's.")
    return seat


def _join(command: Command, caller: Caller) -> tuple[Personal, actions.Join]:
    if caller.role not in ("anyone", "player"):
        raise Refused("forbidden", "Join with no token, or with a registered player's.")
    personal = Personal.salted(caller.name or command.name or "")
    return personal, actions.Join(
        "player" if caller.player else "guest",
        personal.digest,
        caller.player,
        command.entropy,
        command.commitment,
    )


def _action(command: Command, seat: int) -> actions.Action:
    match command.type, seat == HOST:
        case "flip", False:
            return actions.Flip(seat)
        case "reveal", False:
            return actions.Reveal(seat, command.entropy or "")
        case "resign", False:
            return actions.Resign(seat)
        case "deal", _:
            return actions.Deal()
        case "play", True:
            return actions.Play(command.rounds)
        case "cancel", True:
            return actions.Cancel()
    needed = "a seat's" if seat == HOST else "the host's"
    raise Refused("forbidden", f"`{command.type}` takes {needed} token.")
