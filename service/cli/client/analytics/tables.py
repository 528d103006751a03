"""The tables `games`, `players` and `rounds`, worked out from one game's rows of events."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from events.schema.event_types import Rules
from service.cli.client.analytics.columns import COLUMNS, NAME, Columns, Row, row_type

_SETUP = ("format", "seat_count", "listed", "turn_seconds", *Rules.__struct_fields__)
_RULED: Columns = {"voided": "boolean", "counted": "boolean", "revision": "integer"}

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


class Ruled(NamedTuple):
    """What rulings have made of a game."""

    voided: bool = False
    revision: int = 0
    """The version of the journal's entry that last changed `voided`."""


def columns_of(table: str, names: bool) -> Columns:
    return {"games": GAMES, "players": PLAYERS | NAME if names else PLAYERS, "rounds": ROUNDS}[
        table
    ]


def tables_of(events: Sequence[Row], ruled: Ruled, names: bool) -> dict[str, list[Row]]:
    """Returns one game's rows in each table. `events` are all that it has, with every column."""
    rounds = _rounds(events)
    game = _game(events, rounds, ruled)
    return {"games": [game], "players": _players(events, rounds, game, names), "rounds": rounds}


def _rounds(events: Sequence[Row]) -> list[Row]:
    new_row, seats = row_type(*ROUNDS), range(events[0].seat_count)
    rounds: dict[int, Row] = {}
    held: Counter[int] = Counter()
    for event in events:
        row = rounds.get(event.round)
        match event.type:
            case "card_flipped":
                if row is None:
                    row = rounds[event.round] = new_row(event.game, event.round, event.time)
                    row.cards, row.flips, row.wars = [None] * len(seats), 0, 0
                if not row.wars and event.seat in seats:
                    row.cards[event.seat] = event.card
                row.flips += 1
                held[event.seat] -= 1
            case "pile_collected" if row:
                held[event.seat] += event.count
                row.ended_at, row.winner, row.pile = event.time, event.seat, event.count
                row.counts = [held[seat] for seat in seats]
            case "war_declared" if row:
                row.wars = event.depth
            case "cards_placed":
                held[event.seat] -= event.count
            case "player_eliminated":
                held[event.seat] = 0
            case "cards_dealt":
                held.update(dict(enumerate(event.counts)))
    return list(rounds.values())


def _game(events: Sequence[Row], rounds: Sequence[Row], ruled: Ruled) -> Row:
    created, last = events[0], events[-1]
    row = row_type(*GAMES)(
        game=created.game,
        created_at=created.time,
        dealt_at=next((event.time for event in events if event.type == "cards_dealt"), None),
        rounds=len(rounds),
        war_rounds=sum(each.wars > 0 for each in rounds),
        preset=created.hands is not None,
        tags=created.tags or {},
        version=last.version,
        hash=last.hash,
        **ruled._asdict(),
        **{name: getattr(created, name) for name in _SETUP},
    )
    if last.type == "game_ended":
        row.status, row.ended_at = "ended", last.time
        row.reason, row.winner, row.drawn = last.reason, last.winner, last.drawn
    elif row.dealt_at:
        row.status = "playing"
    else:
        joined = sum(event.type == "player_joined" for event in events)
        row.status = "ready" if joined == created.seat_count else "open"
    row.counted = bool(row.dealt_at and row.ended_at) and not row.preset and not row.voided
    return row


def _players(events: Sequence[Row], rounds: Sequence[Row], game: Row, names: bool) -> list[Row]:
    new_row = row_type(*columns_of("players", names))
    flips = Counter(event.seat for event in events if event.type == "card_flipped")
    won = Counter(each.winner for each in rounds)
    wars_won = Counter(each.winner for each in rounds if each.wars)
    rows: dict[int, Row] = {}
    for event in events:
        if event.type == "player_joined":
            seat = event.seat
            rows[seat] = row = new_row(event.game, seat, event.kind, event.player, event.time)
            row.flips, row.rounds_won, row.wars_won = flips[seat], won[seat], wars_won[seat]
            row.voided, row.counted, row.revision = game.voided, game.counted, game.revision
            if names:
                row.name = event.name
        elif event.type == "player_eliminated" and (row := rows.get(event.seat)):
            row.out_round, row.out_reason = event.round, event.reason
        elif event.type == "game_ended" and event.places:
            for seat, (place, hand) in enumerate(
                zip(event.places, event.hands or (), strict=False)
            ):
                if row := rows.get(seat):
                    row.place, row.hand = place, hand
                    row.aces = sum(card.startswith("A") for card in hand)
                    row.outcome = (
                        "win" if seat == game.winner else "draw" if seat in game.drawn else "loss"
                    )
    return [rows[seat] for seat in sorted(rows)]
