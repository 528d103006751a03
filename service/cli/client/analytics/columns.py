"""An event as one flat row. Every field of format 1's events has a column of its own name."""

from typing import Literal

from projections.game.views import View

Kind = Literal["text", "integer", "boolean", "time", "list"]
Columns = dict[str, Kind]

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
    "fighters": "list",
    "reason": "text",
    "winner": "integer",
    "drawn": "list",
    "rounds": "integer",
    "places": "list",
    "hands": "list",
    "seed": "text",
    "counts": "list",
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
WITH_NAMES: Columns = {**COLUMNS, "name": "text"}


def fields(event: View) -> View:
    """All that the event has, on one level."""
    data = event["data"]
    return {**event, **data, **data.get("rules", {}), **event.get("personal", {})}


def row(event: View, columns: Columns) -> View:
    return dict(zip(columns, map(fields(event).get, columns), strict=True))
