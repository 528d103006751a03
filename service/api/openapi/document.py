"""The OpenAPI document, made from the routes' declarations."""

import re
from collections.abc import Sequence
from importlib.metadata import version
from inspect import cleandoc
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema

from events.schema.event_types import EVENT_TYPES
from service.api.http import bodies, replies
from service.api.http.codes import CODES
from service.api.http.problems import MEDIA_TYPE
from service.api.http.routing import JSON, Route, Routes
from service.api.openapi import transports, unions

_INTRODUCTION = """Start with `POST /v1/games`. Its reply holds the game's id, and tokens for the \
host and the seats: paste one into **Authorize** to send actions. Whoever has the id may watch, \
replay and audit with no token. Tokens for the feed and for staff come from `war token create`."""
_REFERRED_TO: tuple[type[Schema], ...] = (
    bodies.SeatObject,
    replies.CloudEvent,
    replies.DisputeOpenedData,
    replies.DisputeRuledData,
)
"""By name, from schemas that are not marshmallow's."""
_VARIABLE = re.compile(r"<(?:int\(max=(?P<most>\d+)\):)?(?P<name>\w+)>")


def document(groups: Sequence[Routes], webhooks: bool = True) -> dict[str, Any]:
    """openapi-generator writes a broken client from a document that has a `webhooks` section."""
    spec = APISpec(
        "War",
        version("war-service"),
        "3.1.0",
        [MarshmallowPlugin()],
        info={"description": _INTRODUCTION},
    )
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for schema in (*_REFERRED_TO, *bodies.ACTIONS.values()):
        spec.components.schema(schema.__name__, schema=schema)
    for section in dict.fromkeys(group.section for group in groups):
        spec.tag(section._asdict())
    for group in groups:
        for route in group.declared:
            spec.path(
                _VARIABLE.sub(r"{\g<name>}", route.path),
                operations={
                    route.method.lower(): {**_operation(route), "tags": [group.section.name]}
                },
                parameters=list(map(_path_parameter, _VARIABLE.finditer(route.path))),
            )
    whole = spec.to_dict()
    unions.add_to(whole["components"]["schemas"])
    return whole | {"webhooks": transports.webhooks()} if webhooks else whole


def _path_parameter(variable: re.Match[str]) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string", "minLength": 1}
    if variable["name"] == "type":
        schema["examples"] = list(EVENT_TYPES)
    if variable["most"]:
        schema = {"type": "integer", "minimum": 0, "maximum": int(variable["most"])}
    return {"in": "path", "name": variable["name"], "required": True, "schema": schema}


def _operation(route: Route) -> dict[str, Any]:
    summary, _, description = cleandoc(route.handler.__doc__ or "").partition("\n\n")
    query = [{"in": "query", "schema": route.query}] if route.query else []
    operation: dict[str, Any] = {
        "operationId": route.handler.__name__,
        "summary": summary,
        "description": description,
        "parameters": [*map(dict, route.headers), *query],
        "responses": _responses(route),
        "security": [{"token": []}] if route.roles else [{}, {"token": []}],
    }
    if route.body:
        schema = unions.ref("Action") if route.body is bodies.Action else route.body
        examples = {
            name: {"summary": summary, "value": value}
            for name, (summary, value) in route.body.examples.items()
        }
        content = {JSON: {"schema": schema, "examples": examples}}
        operation["requestBody"] = {"required": route.body_required, "content": content}
    return operation


def _responses(route: Route) -> dict[int, Any]:
    content: dict[str, Any] = {JSON: {"schema": route.reply}} if route.reply else {}
    content |= {kind: transports.media(route, kind) for kind in route.media}
    responses: dict[int, Any] = {
        code: {"description": "Success", **({} if code == 204 else {"content": content})}
        for code in route.status
    }
    refusals = {401, 422, 503, *route.refusals}
    refusals |= {400, 413} if route.method != "GET" else set()
    refusals |= {403} if route.roles else set()
    for code in sorted(refusals):
        responses[code] = {
            "description": ", ".join(f"`{name}`" for name in CODES[code]),
            "content": {MEDIA_TYPE: {"schema": replies.Problem}},
        }
    return {
        code: response | {"headers": transports.headers(route, code)}
        for code, response in responses.items()
    }
