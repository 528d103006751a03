"""The OpenAPI document, made from the routes' declarations."""

import re
from collections.abc import Sequence
from inspect import cleandoc
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin

from events.schema.event_types import EVENT_TYPES
from events.schema.journal_events import DisputeOpened, DisputeRuled
from events.schema.tournament_events import ANNOUNCED, TOURNAMENT_EVENTS
from service import __version__
from service.api.http.codes import CODES
from service.api.http.problems import MEDIA_TYPE, Problem
from service.api.http.routing import JSON, Route, Routes, ref
from service.api.openapi import replies, transports, unions
from service.api.routes import actions, feed, games

_INTRODUCTION = """Start with `POST /v1/games`. Its reply holds the game's id, and tokens for the \
host and the seats: paste one into **Authorize** to send actions. Whoever has the id may watch, \
replay and audit with no token. Tokens for the feed and for staff come from `war token create`."""
_SECTIONS = {
    "Playing": "Create a game, and act in it.",
    "Replay and evidence": "Whoever has a game's id may watch it and audit it.",
    "Disputes": "A player complains, support rules, and the journal records both.",
    "Players and standings": "Lists and standings are projections. `checkpoint` says how far each "
    "has read.",
    "The results log": "A transparency log of results and rulings, which anyone can check.",
    "Tournaments": "Knockouts and round robins, whose games the service makes and deals.",
    "Feed": "Every public event. All but the schemas take a feed or admin token.",
    "Webhooks": "Events sent to your own server. These routes take an admin token.",
    "Health": "For load balancers and monitoring.",
}
_NAMED_ELSEWHERE = (
    Problem,
    feed.CloudEvent,
    DisputeOpened,
    DisputeRuled,
    *map(TOURNAMENT_EVENTS.get, ANNOUNCED),
)
"""Types that the document refers to, though no handler returns them."""
_IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "For 24 hours a repeat gets the first success again, and writes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
_VARIABLE = re.compile(r"<(?:int\(max=(?P<most>\d+)\):|path:)?(?P<name>\w+)>")


def document(groups: Sequence[Routes], webhooks: bool = True) -> dict[str, Any]:
    """The `webhooks` section can be left out, since it breaks openapi-generator's clients."""
    spec = APISpec(
        "War",
        __version__,
        "3.1.0",
        [MarshmallowPlugin()],
        info={"description": _INTRODUCTION},
    )
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for schema in (games.SeatObject, *actions.ACTIONS.values()):
        spec.components.schema(schema.__name__, schema=schema)
    for name, description in _SECTIONS.items():
        spec.tag({"name": name, "description": description})
    for group in groups:
        for route in group.declared:
            spec.path(
                _VARIABLE.sub(r"{\g<name>}", route.path),
                operations={route.method.lower(): {**_operation(route), "tags": [group.section]}},
                parameters=list(map(_path_parameter, _VARIABLE.finditer(route.path))),
            )
    whole = spec.to_dict()
    types = [replies.type_of(route) for group in groups for route in group.declared]
    schemas = whole["components"]["schemas"]
    schemas |= replies.components([*filter(None, types), *_NAMED_ELSEWHERE])
    # The store hands a delivery's event over as bytes, so its type does not say this.
    schemas["Delivery"]["properties"]["event"] = ref("Event")
    unions.add_to(schemas)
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
    key = [_IDEMPOTENCY_KEY] if route.idempotent else []
    query = [{"in": "query", "schema": route.query}] if route.query else []
    operation: dict[str, Any] = {
        "operationId": route.handler.__name__,
        "summary": summary,
        "description": description,
        "parameters": [*map(dict, [*key, *route.headers]), *query],
        "responses": _responses(route),
        "security": [{"token": []}] if route.roles else [{}, {"token": []}],
    }
    if route.body:
        schema = ref("Action") if route.body is actions.Action else route.body
        examples = {
            name: {"summary": summary, "value": value}
            for name, (summary, value) in route.body.examples.items()
        }
        content = {JSON: {"schema": schema, "examples": examples}}
        operation["requestBody"] = {"required": route.body_required, "content": content}
    return operation


def _responses(route: Route) -> dict[int, Any]:
    reply = replies.type_of(route)
    content: dict[str, Any] = {JSON: {"schema": replies.schema(reply)}} if reply else {}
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
            "content": {MEDIA_TYPE: {"schema": ref("Problem")}},
        }
    return {
        code: response | {"headers": transports.headers(route, code)}
        for code, response in responses.items()
    }
