"""The JSON Schemas of replies, which msgspec makes from the handlers' return types."""

from collections.abc import Iterable
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

from flask import Response
from msgspec import json

from service.api.http.routing import JsonSchema, Reply, Route, ref

_RENAMED = {"Rules": "GameRules", "Status": "Webhook", "GroupStatus": "Group"}
_NOT_PUBLISHED = {"title", "default", "minimum", "maximum"}


def type_of(route: Route) -> Any:
    """Returns the type of a route's JSON reply, or None. A plain `Response` is some other reply."""
    returned = get_type_hints(route.handler)["return"]
    if get_origin(returned) in (Union, UnionType):
        returned = get_args(returned)[0]
    if get_origin(returned) is Reply:
        return get_args(returned)[0]
    return None if returned is Response else returned


def schema(type: Any) -> JsonSchema:
    return _as_released(json.schema_components([type])[0][0])


def components(types: Iterable[Any]) -> dict[str, JsonSchema]:
    """Returns the schemas of these types and of all that they hold, keyed by name."""
    _, found = json.schema_components(types)
    return {_name(name): _as_released(each) for name, each in found.items()}


def _name(class_name: str) -> str:
    return _RENAMED.get(class_name, class_name.removesuffix("View"))


def _as_released(schema: JsonSchema) -> JsonSchema:
    """Respells msgspec's schema as the releases did, so that generated clients do not change."""
    schema = {key: value for key, value in schema.items() if key not in _NOT_PUBLISHED}
    if "$ref" in schema:
        return ref(_name(schema["$ref"].rpartition("/")[2]))
    if "properties" in schema:
        fields = schema["properties"]
        # A field that has a default is always in a reply.
        required = [n for n in fields if n in schema["required"] or "default" in fields[n]]
        properties = {name: _as_released(field) for name, field in fields.items()}
        return {
            "type": "object",
            "properties": properties,
            "required": required,
            "additionalProperties": False,
        }
    if "anyOf" in schema:
        [inner] = [_as_released(each) for each in schema.pop("anyOf") if each != {"type": "null"}]
        if "$ref" in inner:
            return {"anyOf": [inner, {"type": "null"}]}
        choices = {"enum": [*inner["enum"], None]} if "enum" in inner else {}
        return schema | inner | choices | {"type": [inner["type"], "null"]}
    if "items" in schema:
        schema["items"] = _as_released(schema["items"])
    if "enum" in schema:
        schema["type"] = "string"
    if schema.get("type") == "object":
        schema.setdefault("additionalProperties", {})
    return schema
