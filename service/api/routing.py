"""Declares a route once, for Flask and for the OpenAPI document."""

from collections.abc import Callable, Generator, Sequence
from functools import wraps
from inspect import cleandoc
from typing import Any, TypeAlias

import flask_smorest
from flask import Response, current_app, request
from marshmallow import Schema
from msgspec import json
from werkzeug.datastructures import MIMEAccept

from service.api import replies
from service.api.codes import CODES
from service.api.context import RequestContext
from service.api.problems import MEDIA_TYPE
from service.api.request_log import ROUTE

Handler: TypeAlias = Callable[..., Any]

JSON, SSE, NDJSON = "application/json", "text/event-stream", "application/x-ndjson"
IDEMPOTENCY_KEY = {
    "in": "header",
    "name": "Idempotency-Key",
    "description": "For 24 hours a repeat gets the first success again, and writes nothing.",
    "schema": {"type": "string", "minLength": 1, "maxLength": 255},
}
LAST_EVENT_ID = {"in": "header", "name": "Last-Event-ID", "schema": {"type": "string"}}

_NO_PARAMETERS = Schema()
_HEADERS = (("Cache-Control", "no-store"), ("X-Content-Type-Options", "nosniff"))


class Routes:
    def __init__(self, name: str, description: str) -> None:
        self.blueprint = flask_smorest.Blueprint(name, __name__, description=description)

    def add(
        self,
        method: str,
        path: str,
        reply: type[Schema] | None,
        *,
        status: Sequence[int] = (200,),
        query: type[Schema] | None = None,
        body: Any = None,
        body_required: bool = True,
        headers: Sequence[dict[str, Any]] = (),
        media: Sequence[str] = (),
        roles: Sequence[str] = (),
        refusals: Sequence[int] = (),
    ) -> Callable[[Handler], Handler]:
        """The handler gets the call and the parameters. Its docstring describes the route."""
        parameters = query() if query else _NO_PARAMETERS

        def register(handler: Handler) -> Handler:
            @wraps(handler)
            def view(**parts: Any) -> Response:
                http = request._get_current_object()  # type: ignore[attr-defined]
                http.environ[ROUTE] = path
                context = RequestContext(current_app.extensions["services"], http)
                if roles:
                    context.require(*roles)
                if method != "GET":
                    context.content()
                if query or http.query_string:
                    parts |= context.query(parameters)
                result = handler(context, **parts)
                return result if isinstance(result, Response) else respond(result, status[0])

            content: dict[str, Any] = {JSON: {"schema": reply}} if reply else {}
            content |= {kind: {} for kind in media}
            responses: dict[int, Any] = {
                code: {"description": "Success", **({} if code == 204 else {"content": content})}
                for code in status
            }
            always = (
                401,
                422,
                503,
                *((400, 413) if method != "GET" else ()),
                *((403,) if roles else ()),
            )
            for code in sorted({*always, *refusals}):
                responses[code] = {
                    "description": ", ".join(f"`{name}`" for name in CODES[code]),
                    "content": {MEDIA_TYPE: {"schema": replies.Problem}},
                }
            summary, _, description = cleandoc(handler.__doc__ or "").partition("\n\n")
            doc: dict[str, Any] = {
                "operationId": handler.__name__,
                "summary": summary,
                "description": description,
                "parameters": [*headers, *([{"in": "query", "schema": query}] if query else [])],
                "responses": responses,
                "security": [{"token": []}] if roles else [{}, {"token": []}],
            }
            if body:
                doc["requestBody"] = {
                    "required": body_required,
                    "content": {JSON: {"schema": body}},
                }
            view._apidoc = {"manual_doc": doc}  # type: ignore[attr-defined]
            self.blueprint.route(path, methods=[method])(view)
            return handler

        return register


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
