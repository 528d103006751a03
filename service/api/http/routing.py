"""Declares a route once, for Flask and for the OpenAPI document."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from flask import Request, Response
from marshmallow import Schema
from msgspec import json
from werkzeug.datastructures import MIMEAccept

from events.schema.ids import exact_id
from service.accounts.revocations import Revocations
from service.api.http.bodies import Body
from service.api.http.compression import compressed
from service.api.http.context import MAX_BODY, RequestContext, UnknownToken
from service.api.http.request_log import ROUTE
from service.api.http.sections import Section
from service.limits.admission import SMALL_BODY
from service.limits.rate_limit import REQUEST_COST
from service.wiring import Services

Handler: TypeAlias = Callable[..., Any]
Endpoint: TypeAlias = Callable[[Request, dict[str, Any]], Response]
"""Answers a request, given the variable parts of its path."""
Shape: TypeAlias = type[Schema] | dict[str, Any]
"""A marshmallow schema, or a JSON Schema."""

JSON, SSE, NDJSON = "application/json", "text/event-stream", "application/x-ndjson"
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "For 24 hours a repeat gets the first success again, and writes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
LAST_EVENT_ID = {"in": "header", "name": "Last-Event-ID", "schema": {"type": "string"}}

_IDS = {"game", "player", "id"}
_NO_PARAMETERS = Schema()
_HEADERS = (("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff"))


@dataclass(frozen=True)
class Route:
    """All that is declared about a route. The handler's docstring describes it."""

    method: str
    path: str
    handler: Handler
    reply: Shape | None
    status: Sequence[int] = (200,)
    query: type[Schema] | None = None
    body: type[Body] | None = None
    body_required: bool = True
    max_body: int = MAX_BODY
    headers: Sequence[dict[str, Any]] = ()
    media: Sequence[str] = ()
    """Media types that it can answer in, besides JSON."""
    roles: Sequence[str] = ()
    """Whose token it takes. With none, it takes anyone's, or no token."""
    takes_replaced_token: bool = False
    """If set, a player's token that is not known reaches the handler, which must check for that."""
    refusals: Sequence[int] = ()
    cost: int = REQUEST_COST
    """What it is charged whatever it is asked, in events read. Work that varies is charged too."""
    is_read: bool = False
    """Set for a POST that only gives events. Like a GET's, its reply may be compressed."""


class Routes:
    """A group of routes, under one heading in the OpenAPI document."""

    def __init__(self, section: Section) -> None:
        self.section = section
        self.declared: list[Route] = []

    def add(
        self, method: str, path: str, reply: Shape | None, **declared: Any
    ) -> Callable[[Handler], Handler]:
        """Decorates a handler, which gets the request's context and its parameters."""

        def register(handler: Handler) -> Handler:
            self.declared.append(Route(method, path, handler, reply, **declared))
            return handler

        return register


def endpoint_of(route: Route, services: Services) -> Endpoint:
    """Puts what a route declares around its handler: its roles, its query and its status."""
    parameters = route.query() if route.query else _NO_PARAMETERS
    is_read = route.is_read or route.method == "GET"
    revocations = Revocations(services.redis)

    def endpoint(http: Request, parts: dict[str, Any]) -> Response:
        http.environ[ROUTE] = route.path
        context = RequestContext(services, http, route.max_body, revocations)
        context.limiter.admit(route.cost)
        if context.token_is_unknown and not (
            route.takes_replaced_token and context.has_players_token
        ):
            raise UnknownToken
        if route.roles:
            context.require(*route.roles)
        for name in parts.keys() & _IDS:
            parts[name] = exact_id(parts[name])
        if route.query or http.query_string:
            parts |= context.query(parameters)
        result = route.handler(context, **parts)
        response = result if isinstance(result, Response) else respond(result, route.status[0])
        return _reply_to_read(context, response) if is_read else response

    return endpoint


def _reply_to_read(context: RequestContext, response: Response) -> Response:
    """Withholds what a stopped token has read, and counts the memory that a slow reader holds."""
    if response.mimetype == SSE:
        return response
    context.confirm_token()
    response = compressed(response, context.http)
    size = response.calculate_content_length() or 0
    if size > SMALL_BODY and not context.caller.is_staff:
        response.call_on_close(context.hold_body(size).close)
    return response


def respond(value: Any, status: int = 200) -> Response:
    """No schema work on the way out. The tests hold every reply to the OpenAPI document."""
    return raw(json.encode(value) + b"\n", JSON, status)


def raw(content: Any, media_type: str, status: int = 200) -> Response:
    return Response(content, status, _HEADERS, content_type=media_type)


def event_stream(context: RequestContext, stream: Generator[bytes, None, None]) -> Response:
    """Server-sent events. The caller holds a place among the viewers until the response closes."""
    response = raw(context.while_allowed(stream), SSE)
    response.headers["X-Accel-Buffering"] = "no"
    response.call_on_close(context.admit().close)
    return response


def preferred(context: RequestContext, *media_types: str) -> str:
    """Parameters such as `charset` are ignored, since every reply is UTF-8."""
    accepted = [
        (kind.partition(";")[0], quality) for kind, quality in context.http.accept_mimetypes
    ]
    return MIMEAccept(accepted).best_match([JSON, *media_types], JSON)
