"""The JSON Schema of each event type's `data`, for its route and for the OpenAPI document."""

from typing import Any

import msgspec
from msgspec.structs import fields

from events.errors import Refused
from events.schema.cards import DECK
from events.schema.event_types import EVENT_TYPES, Rules
from events.schema.formats import FORMATS, types_of
from service.api.http.routing import JsonSchema, Routes

routes = Routes("Feed")

_DIALECT = "https://json-schema.org/draft/2020-12/schema"

_MEANINGS = {
    "game_created": "A game's first event. `commitment` binds the service to its secret seed.",
    "player_joined": "A seat is taken. The name lies beside the event, and only its digest in it.",
    "entropy_revealed": "A player opens their commitment, and so adds to the shuffle.",
    "cards_dealt": "Each seat gets `counts` cards. `aside_count` are left over.",
    "card_flipped": "A seat turns its top card face up.",
    "war_declared": "Cards have tied, and the seats in `fighters` go to war.",
    "cards_placed": "A seat lays cards face down in a war.",
    "pile_collected": "A seat wins the cards on the table.",
    "pile_reshuffled": "A seat's hand has run out, and its winnings become its hand.",
    "player_eliminated": "A seat is out.",
    "game_ended": "A game's last event. It reveals the seed and the hands that were dealt.",
}
_CARD = {"type": "string", "enum": list(DECK)}


@routes.add("GET", "/v1/schemas/<type>", refusals=[404], cost=100)
def show_schema(type: str) -> JsonSchema:
    """The JSON Schema (2020-12) of one event type's `data`. It holds for every format."""
    # A CloudEvent's type has this in front.
    type = type.strip().lower().removeprefix("war.")
    if type not in EVENT_TYPES:
        raise Refused("schema_not_found", f"The event types are {', '.join(EVENT_TYPES)}.")
    return {"$schema": _DIALECT, "title": type, **of_data(type)}


def of_data(type: str) -> JsonSchema:
    """Returns a schema that holds for every format. What an older one lacks is not required."""
    forms = {n: form for n in sorted(FORMATS) for form in types_of(n) if form.type == type}
    properties = _properties(EVENT_TYPES[type])
    required = []
    for name, schema in properties.items():
        having = [n for n, form in forms.items() if name in form.__struct_fields__]
        if len(having) == len(FORMATS):
            required.append(name)
        elif having[0] > 1:
            schema["description"] = f"From format {having[0]} on."
    meaning = {"description": _MEANINGS[type]} if type in _MEANINGS else {}
    return {"type": "object", **meaning, "properties": properties, "required": required}


def _properties(struct: type[msgspec.Struct]) -> dict[str, JsonSchema]:
    return {field.name: _of_field(field.name, field.type) for field in fields(struct)}


def _of_field(name: str, kind: Any) -> JsonSchema:
    if kind is Rules:
        rules = _properties(Rules)
        return {"type": "object", "properties": rules, "required": list(rules)}
    return dict(_CARD) if name == "card" else msgspec.json.schema(kind)
