"""Declares a route once, for Flask and for the OpenAPI document.

    @routes.add("GET", "/v1/feed/groups/<name>")
    def show_group(groups: Groups, name: str) -> GroupStatus:
        '''The summary in the document.'''

A handler gets only what its parameters name: a part of the service (`groups`), a variable of the
path (`name`), a field of the query, or the request's `context`. Its return type is the reply's
schema.
"""

from collections.abc import Callable, Generator, Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from typing import Annotated, Any, Generic, TypeAlias, TypeVar
from wsgiref.types import WSGIEnvironment

from flask import Response, request
from marshmallow import Schema
from msgspec import Meta, Raw, json
from werkzeug.datastructures import Headers, MIMEAccept

from events.schema.ids import exact_id
from service.api.http.compression import compressed
from service.api.http.context import MAX_BODY, RequestContext, UnknownToken
from service.api.http.request_log import ROUTE
from service.api.http.schemas import Body, Query
from service.limits.admission import SMALL_BODY
from service.limits.rate_limit import REQUEST_COST
from service.wiring import Services

Handler: TypeAlias = Callable[..., Any]
JsonSchema: TypeAlias = dict[str, Any]
T = TypeVar("T")
H = TypeVar("H", bound=Handler)

JSON, SSE, NDJSON = "application/json", "text/event-stream", "application/x-ndjson"
LAST_EVENT_ID = {"in": "header", "name": "Last-Event-ID", "schema": {"type": "string"}}

_IDS = {"game", "player", "tournament", "id"}
_HEADERS = (("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff"))
_encode_lines = json.Encoder().encode_lines


def ref(name: str) -> JsonSchema:
    """Points to a schema among the OpenAPI document's components."""
    return {"$ref": f"#/components/schemas/{name}"}


EncodedEvent: TypeAlias = Annotated[Raw, Meta(extra_json_schema=ref("Event"))]
"""An event that is JSON already, and goes into a reply as it is."""


class Reply(Response, Generic[T]):
    """A JSON reply. A handler returns one only to choose the status or to add headers."""

    def __init__(self, body: T, status: int, headers: Mapping[str, str] = {}) -> None:
        content = _encode_lines((body,))
        super().__init__(content, status, [*_HEADERS, *headers.items()], content_type=JSON)

    def get_wsgi_headers(self, environ: WSGIEnvironment) -> Headers:
        """Werkzeug would copy and correct the headers. These are complete, so it need not."""
        return self.headers


@dataclass(frozen=True)
class Route:
    """All that is declared about a route. The handler's docstring describes it."""

    method: str
    path: str
    handler: Handler
    status: Sequence[int] = (200,)
    query: type[Query] | None = None
    body: type[Body] | None = None
    body_required: bool = True
    max_body: int = MAX_BODY
    idempotent: bool = False
    """Whether it takes an `Idempotency-Key`."""
    headers: Sequence[dict[str, Any]] = ()
    media: Sequence[str] = ()
    """Media types that it can answer in, besides JSON."""
    roles: Sequence[str] = ()
    """The roles that may use the route. If there are none, anyone may, even with no token."""
    takes_replaced_token: bool = False
    """Lets an unknown player's token through. The handler must check `token_is_unknown`."""
    refusals: Sequence[int] = ()
    cost: int = REQUEST_COST
    """The fixed charge for a request, in events read. The handler charges for work that varies."""
    is_read: bool = False
    """Set for a POST that only hands out events. Its reply is treated like a GET's."""


class Routes:
    """A group of routes, under one heading in the OpenAPI document.

    A generated client has a module for each heading, so a released route must keep its own.
    """

    def __init__(self, section: str) -> None:
        self.section = section
        self.declared: list[Route] = []

    def add(self, method: str, path: str, **declared: Any) -> Callable[[H], H]:
        """Decorates a handler. `declared` are further fields of its `Route`."""

        def register(handler: H) -> H:
            self.declared.append(Route(method, path, handler, **declared))
            return handler

        return register


def view_of(route: Route, services: Services) -> Callable[..., Response]:
    """Makes a route's Flask view, which checks the token and the query and calls the handler."""
    wanted, parts = signature(route.handler).parameters, vars(services)
    needed = [name for name in wanted if name in parts]
    query, body = (route.query or Schema)(), (route.body or Body)()
    is_read = route.is_read or route.method == "GET"

    def view(**arguments: Any) -> Response:
        # A live stream goes on using the request after Flask's proxy for it has let go.
        http = request._get_current_object()  # type: ignore[attr-defined]
        http.environ[ROUTE] = route.path
        context = RequestContext(services, http, route.max_body, body, route.body_required)
        context.limiter.admit(route.cost)
        if context.token_is_unknown and not (
            route.takes_replaced_token and context.has_players_token
        ):
            raise UnknownToken
        if route.roles:
            context.require(*route.roles)
        for name in arguments.keys() & _IDS:
            arguments[name] = exact_id(arguments[name])
        if route.query or http.query_string:
            arguments |= context.query(query)
        if "context" in wanted:
            arguments["context"] = context
        # Looked up each time, since a worker without gevent keeps replacing the hub.
        result = route.handler(**{name: parts[name] for name in needed} | arguments)
        response = result if isinstance(result, Response) else Reply(result, route.status[0])
        return _reply_to_read(context, response) if is_read else response

    return view


def _reply_to_read(context: RequestContext, response: Response) -> Response:
    """Refuses if the token was stopped meanwhile. Compresses the reply, and counts its memory."""
    if response.mimetype == SSE:
        return response
    context.confirm_token()
    response = compressed(response, context.http)
    size = response.calculate_content_length() or 0
    if size > SMALL_BODY and not context.caller.is_staff:
        response.call_on_close(context.hold_body(size).close)
    return response


def raw(content: Any, media_type: str, headers: Mapping[str, str] = {}) -> Response:
    return Response(content, 200, [*_HEADERS, *headers.items()], content_type=media_type)


def event_stream(context: RequestContext, stream: Generator[bytes, None, None]) -> Response:
    """Server-sent events. The caller holds a place among the viewers until the response closes."""
    response = raw(context.while_allowed(stream), SSE, {"X-Accel-Buffering": "no"})
    response.call_on_close(context.admit().close)
    return response


def preferred(context: RequestContext, *media_types: str) -> str:
    """Chooses by `Accept`, with JSON as the default. It ignores `charset`: all is UTF-8."""
    accepted = [
        (kind.partition(";")[0], quality) for kind, quality in context.http.accept_mimetypes
    ]
    return MIMEAccept(accepted).best_match([JSON, *media_types], JSON)
