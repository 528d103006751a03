"""The parts of the OpenAPI document that no Python type gives: unions, told apart by `type`."""

from typing import Any

from msgspec.structs import fields

from events.schema.event_types import EVENT_TYPES
from events.schema.journal import DISPUTE_TYPES
from events.schema.journal_events import JOURNAL_EVENTS
from events.schema.tournament_events import ANNOUNCED
from service.api.http.routing import JsonSchema, ref
from service.api.routes.actions import ACTIONS
from service.api.routes.schemas import of_data


def add_to(schemas: dict[str, JsonSchema]) -> None:
    """Makes `Event`, `Action` and `WebhookMessage` unions, each with a member for every type."""
    event, entry = schemas["Event"], schemas["JournalEntry"]
    schemas["Event"] = _union({type: _title(type, "Event") for type in EVENT_TYPES})
    for type in EVENT_TYPES:
        schemas[_title(type, "Data")] = of_data(type)
        schemas[_title(type, "Event")] = _narrowed(event, type, ref(_title(type, "Data")))
    for type in DISPUTE_TYPES:
        # An entry's data leaves out each field that has its default.
        always = [field.name for field in fields(JOURNAL_EVENTS[type]) if field.required]
        schemas[_title(type, "Data")] = schemas.pop(_title(type, "")) | {"required": always}
        schemas[_title(type, "Event")] = _narrowed(entry, type, ref(_title(type, "Data")))
    for type in ANNOUNCED:
        data = ref(_title(type, ""))
        schemas[_title(type, "Event")] = _narrowed(schemas["TournamentEvent"], type, data)

    schemas["Action"] = _union({type: each.__name__ for type, each in ACTIONS.items()})
    for type, action in ACTIONS.items():
        schemas[action.__name__]["properties"]["type"] = _constant(type)

    types = (*EVENT_TYPES, *DISPUTE_TYPES, *ANNOUNCED)
    schemas["WebhookEvent"] = _union({type: _title(type, "Event") for type in types})
    schemas["WebhookMessage"] = _union({type: _title(type, "Message") for type in types})
    for type in types:
        about: JsonSchema = {"game": {"anyOf": [ref("ListedGame"), {"type": "null"}]}}
        if type in ANNOUNCED:
            about = {"tournament": ref("Tournament")}
        schemas[_title(type, "Message")] = _object(
            type=_constant(type),
            timestamp={"type": "string", "format": "date-time"},
            data=_object(event=ref(_title(type, "Event")), **about),
        )


def _union(members: dict[str, str]) -> JsonSchema:
    mapping = {type: ref(name)["$ref"] for type, name in members.items()}
    return {
        "oneOf": list(map(ref, members.values())),
        "discriminator": {"propertyName": "type", "mapping": mapping},
    }


def _narrowed(envelope: JsonSchema, type: str, data: JsonSchema) -> JsonSchema:
    return envelope | {
        "properties": envelope["properties"] | {"type": _constant(type), "data": data}
    }


def _constant(type: str) -> JsonSchema:
    return {"type": "string", "const": type}


def _object(**properties: Any) -> JsonSchema:
    return {"type": "object", "properties": properties, "required": list(properties)}


def _title(type: str, suffix: str) -> str:
    return type.title().replace("_", "") + suffix
