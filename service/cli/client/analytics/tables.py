"""The tables' columns, and a game's rows in `games`, `players` and `rounds`, made with `evolve`."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import asdict

from events.schema.event_types import EVENT_TYPES, GameCreated, Rules
from events.schema.formats import upcast
from projections.game.evolve import evolve, initial_state
from projections.game.state import GameState
from service.audit.record import parse_event_data
from service.cli.client.analytics.columns import COLUMNS, NAME, Columns, Row, row_type

_SETUP = ("format", "seat_count", "listed", "turn_seconds", *Rules.__struct_fields__)
_RULED: Columns = {"voided": "boolean", "counted": "boolean", "revision": "integer"}
_FIELDS_OF = {name: attrgetter(*kind.__struct_fields__) for name, kind in EVENT_TYPES.items()}
"""Takes the fields of an event from its row. One that an older format lacks is None there."""

GAMES: Columns = {
    "game": "text",
    "status": "text",
    "created_at": "time",
    "dealt_at": "time",
    "ended_at": "time",
    "reason": "text",
    "winner": "integer",
    "drawn": "json",
    "rounds": "integer",
    "war_rounds": "integer",
    "preset": "boolean",
    **_RULED,
    "tags": "json",
    **{name: COLUMNS[name] for name in _SETUP},
    "version": "integer",
    "hash": "text",
}
PLAYERS: Columns = {
    "game": "text",
    "seat": "integer",
    "kind": "text",
    "player": "text",
    "joined_at": "time",
    "outcome": "text",
    "place": "integer",
    "hand": "json",
    "aces": "integer",
    "flips": "integer",
    "rounds_won": "integer",
    "wars_won": "integer",
    "out_round": "integer",
    "out_reason": "text",
    **_RULED,
}
ROUNDS: Columns = {
    "game": "text",
    "round": "integer",
    "started_at": "time",
    "ended_at": "time",
    "cards": "json",
    "flips": "integer",
    "wars": "integer",
    "winner": "integer",
    "pile": "integer",
    "counts": "json",
}
RULINGS: Columns = {
    "version": "integer",
    "time": "time",
    "game": "text",
    "dispute": "text",
    "outcome": "text",
    "voided": "boolean",
    "actor_role": "text",
    "actor_id": "text",
    "hash": "text",
}
MATCHES: Columns = {
    "tournament": "text",
    "match": "integer",
    "round": "integer",
    "kind": "text",
    "tournament_status": "text",
    "status": "text",
    "player_0": "text",
    "player_1": "text",
    "winner": "text",
    "reason": "text",
    "deadline": "time",
    "game": "text",
    "games": "json",
    "voided": "boolean",
    "revision": "integer",
}
_NAMES_IN_A_MATCH: Columns = {"tournament_name": "text", "name_0": "text", "name_1": "text"}


class Ruled(NamedTuple):
    """What rulings have made of a game."""

    voided: bool = False
    revision: int = 0
    """The version of the journal's entry that last changed `voided`."""


def columns_of(table: str, names: bool) -> Columns:
    return {
        "games": GAMES,
        "players": PLAYERS | NAME if names else PLAYERS,
        "rounds": ROUNDS,
        "rulings": RULINGS,
        "matches": MATCHES | _NAMES_IN_A_MATCH if names else MATCHES,
    }[table]


def tables_of(events: Sequence[Row], ruled: Ruled, names: bool) -> dict[str, list[Row]]:
    """Returns one game's rows in each table, given the rows of all its events with every column.

    Raises LookupError, TypeError or ValueError if the events are not a whole game.
    """
    state = _first_state(events[0])
    if events[-1].version != len(events):
        raise ValueError("an event is missing")
    rounds = _replay(state, events[1:])
    game = _game(state, events, len(rounds), ruled)
    players = _players(state, events, rounds, game, names)
    return {"games": [game], "players": players, "rounds": rounds}


def _first_state(row: Row) -> GameState:
    rules = {name: getattr(row, name) for name in Rules.__struct_fields__}
    data = {**asdict(row), "rules": rules}
    created = upcast(parse_event_data({"type": row.type, "data": data}, row.format))
    if not isinstance(created, GameCreated):
        raise ValueError("the game does not begin with game_created")
    return initial_state(row.game, created, hidden=None, time=0)


def _replay(state: GameState, events: Sequence[Row]) -> list[Row]:
    """Evolves the state, and returns a row for each round. Times are copied from the rows."""
    new_row = row_type(*ROUNDS)
    rounds: dict[int, Row] = {}
    for event in events:
        evolve(state, EVENT_TYPES[event.type](*_FIELDS_OF[event.type](event)), None, 0)
        row = rounds.get(event.round)
        match event.type:
            case "card_flipped":
                if row is None:
                    row = rounds[event.round] = new_row(event.game, event.round, event.time)
                    row.cards, row.flips, row.wars = [None] * len(state.seats), 0, 0
                if not state.war_depth:
                    row.cards[event.seat] = event.card
                row.flips += 1
            case "pile_collected" if row:
                row.ended_at, row.winner, row.pile = event.time, event.seat, event.count
                row.counts = [seat.held for seat in state.seats]
            case "war_declared" if row:
                row.wars = state.war_depth
    return list(rounds.values())


def _game(state: GameState, events: Sequence[Row], rounds: int, ruled: Ruled) -> Row:
    created, last = events[0], events[-1]
    row = row_type(*GAMES)(
        game=state.game,
        status=state.status,
        created_at=created.time,
        dealt_at=next((event.time for event in events if event.type == "cards_dealt"), None),
        rounds=rounds,
        war_rounds=state.war_rounds,
        preset=state.setup.hands is not None,
        counted=state.counts and not ruled.voided,
        tags=state.setup.tags,
        version=last.version,
        hash=last.hash,
        **ruled._asdict(),
        **{name: getattr(created, name) for name in _SETUP},
    )
    if result := state.result:
        row.reason, row.winner, row.drawn = result.reason, result.winner, result.drawn
        row.ended_at = last.time
    return row


def _players(
    state: GameState, events: Sequence[Row], rounds: Sequence[Row], game: Row, names: bool
) -> list[Row]:
    new_row = row_type(*columns_of("players", names))
    flips = Counter([event.seat for event in events if event.type == "card_flipped"])
    won = Counter([each.winner for each in rounds])
    reasons = {event.seat: event.reason for event in events if event.type == "player_eliminated"}
    joins = {event.seat: event for event in events if event.type == "player_joined"}
    rows = []
    for number, joined in sorted(joins.items()):
        seat, result = state.seats[number], state.result
        row = new_row(state.game, number, joined.kind, joined.player, joined.time)
        row.flips, row.rounds_won, row.wars_won = flips[number], won[number], seat.wars_won
        row.out_round, row.out_reason = seat.out_in_round, reasons.get(number)
        row.voided, row.counted, row.revision = game.voided, game.counted, game.revision
        if names:
            row.name = joined.name
        if result and result.places and result.hands:
            row.place, row.hand = result.places[number], result.hands[number]
            row.aces = sum(card.startswith("A") for card in row.hand)
            row.outcome = (
                "win" if number == result.winner else "draw" if number in result.drawn else "loss"
            )
        rows.append(row)
    return rows
