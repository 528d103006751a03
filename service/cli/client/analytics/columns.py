"""An event as one flat row. Each field of its `data` has a column of that name."""

from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, Literal, TypeAlias

from msgspec import Raw, defstruct, json

from events.schema.event_types import GameCreated

Kind = Literal["text", "integer", "boolean", "time", "json"]
Columns = dict[str, Kind]
Row: TypeAlias = Any
"""An instance of a `row_type`."""

COLUMNS: Columns = {
    "game": "text",
    "version": "integer",
    "type": "text",
    "time": "time",
    "round": "integer",
    "seat": "integer",
    "card": "text",
    "by": "text",
    "count": "integer",
    "depth": "integer",
    "fighters": "json",
    "reason": "text",
    "winner": "integer",
    "drawn": "json",
    "rounds": "integer",
    "places": "json",
    "hands": "json",
    "seed": "text",
    "counts": "json",
    "aside_count": "integer",
    "kind": "text",
    "player": "text",
    "name_digest": "text",
    "entropy": "text",
    "commitment": "text",
    "format": "integer",
    "seat_count": "integer",
    "listed": "boolean",
    "turn_seconds": "integer",
    "war_cards": "integer",
    "war": "text",
    "short_war": "text",
    "reshuffle": "boolean",
    "ace": "text",
    "max_rounds": "integer",
    "hash": "text",
}
"""Format 1's fields. Programs rely on there being exactly these, unless they ask for more."""
LATER_COLUMNS: Columns = {
    "tags": "json",
    "reserved": "json",
    "resign_commitment": "text",
    "secret": "text",
}
NAME: Columns = {"name": "text"}


def event_columns(later: bool = False, names: bool = False) -> Columns:
    return COLUMNS | (LATER_COLUMNS if later else {}) | (NAME if names else {})


@cache
def row_type(*columns: str) -> Any:
    """Returns a struct with an attribute for each column, which is None until it is set."""
    return defstruct("Row", [(name, Any, None) for name in columns], gc=False)


def event_rows(events: Iterable[Raw], columns: Columns) -> list[Row]:
    """Each event's `data` is decoded straight into a row, and the rest of the event is added."""
    decode, has_names, rows = _decoder(*columns), "name" in columns, []
    for text in events:
        event = decode(text)
        row = event.data
        row.game, row.version, row.type = event.game, event.version, event.type
        row.time, row.hash = event.time, event.hash
        if event.type == GameCreated.type:
            for name, value in json.decode(text)["data"]["rules"].items():
                setattr(row, name, value)
        elif has_names and event.personal:
            row.name = event.personal["name"]
        rows.append(row)
    return rows


@cache
def _decoder(*columns: str) -> Callable[[Raw], Any]:
    envelope = ["game", "version", "type", "time", "hash"]
    fields: list[Any] = [*envelope, ("data", row_type(*columns)), ("personal", Any, None)]
    return json.Decoder(defstruct("Event", fields, gc=False)).decode
