"""Every refusal, as RFC 9457 `application/problem+json`."""

import json
import logging
import socket
from collections.abc import Iterable, Iterator
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any, NotRequired, TypedDict

from flask import Response, request
from marshmallow import ValidationError
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from events.errors import Refused, Unavailable
from projections.game.views import one_of
from service.api.http.codes import STATUS
from service.api.http.request_log import CODE, REQUEST_ID
from service.limits.rate_limit import TooFast
from service.wiring import Services

MEDIA_TYPE = "application/problem+json"

_MOST_ERRORS = 20
_FINAL = (401, 403, 404, 409, 410)
"""A client does not retry these refusals, so none may rest on a primary that has been replaced."""
_REPEAT = " Try again, with the same Idempotency-Key if this was a POST."

logger = logging.getLogger(__name__)


FieldError = TypedDict("FieldError", {"pointer": str, "detail": str})


class Problem(TypedDict):
    type: str
    title: str
    status: int
    code: Annotated[str, one_of(STATUS)]
    detail: str
    errors: NotRequired[list[FieldError]]


def respond(services: Services, error: Exception) -> Response:
    errors, headers = None, {}
    if isinstance(error, Refused) and STATUS.get(error.code) in _FINAL:
        try:
            services.redis.require_no_failover()
        except Unavailable as doubt:
            error = doubt
    if isinstance(error, Unavailable) and error.code in STATUS:
        services.incidents.report(error)
        code, detail = error.code, error.detail + _REPEAT
    elif isinstance(error, Refused) and error.code in STATUS:
        code, detail = error.code, error.detail
    elif isinstance(error, ValidationError):
        errors = list(islice(flatten(error.messages), _MOST_ERRORS))
        code, detail = "invalid_input", in_words(errors[:3])
    elif isinstance(error, NotFound):
        code, detail = "route_not_found", "There is no such route. /docs lists them."
    elif isinstance(error, MethodNotAllowed):
        headers["Allow"] = ", ".join(sorted(error.valid_methods or ()))
        code, detail = "method_not_allowed", f"This route takes {headers['Allow']}."
    elif isinstance(error, HTTPException) and (error.code or 500) < 500:
        code, detail = "bad_request", f"{error.name}. Check the request's headers."
    else:
        fields = {"request_id": request.environ[REQUEST_ID]}
        if isinstance(error, Refused):
            fields["code"] = error.code
        logger.error("a request failed", exc_info=error, extra={"fields": fields})
        code, detail = "internal_error", "The service failed. Give the operator the X-Request-Id."
    status = STATUS[code]
    if status >= 500:
        services.metrics.server_errors(code).inc()
    if status == 401:
        headers["WWW-Authenticate"] = "Bearer"
    elif status in (429, 503):
        headers["Retry-After"] = str(error.seconds if isinstance(error, TooFast) else 1)
    request.environ[CODE] = code
    return Response(body_of(status, code, detail, errors), status, headers, content_type=MEDIA_TYPE)


def write_to_socket(client: socket.socket, status: int, code: str, detail: str) -> None:
    """Refuses a request that never reaches the app."""
    body, retry = body_of(status, code, detail), "Retry-After: 1\r\n" if status == 503 else ""
    client.sendall(
        f"HTTP/1.1 {status} {HTTPStatus(status).phrase}\r\nConnection: close\r\n{retry}"
        f"Content-Type: {MEDIA_TYPE}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
    )


def refuse_malformed(client: socket.socket, status: int, *gunicorns_words: str) -> None:
    detail = "The request is not valid HTTP, or its URL or headers are too long."
    write_to_socket(client, status, "bad_request" if status < 500 else "internal_error", detail)


def flatten(messages: Any, pointer: str = "") -> Iterator[FieldError]:
    """marshmallow's nested messages, each with a JSON Pointer to its field."""
    if isinstance(messages, dict):
        for key, inner in messages.items():
            step = str(key).encode(errors="replace").decode().replace("~", "~0").replace("/", "~1")
            yield from flatten(inner, pointer if key == "_schema" else f"{pointer}/{step}")
    elif isinstance(messages, list):
        for inner in messages:
            yield from flatten(inner, pointer)
    else:
        yield {"pointer": pointer, "detail": str(messages)}


def in_words(errors: Iterable[FieldError]) -> str:
    return " ".join(f"{e['pointer'][1:80]}: {e['detail']}".removeprefix(": ") for e in errors)


def body_of(status: int, code: str, detail: str, errors: list[FieldError] | None = None) -> str:
    problem: Problem = {
        "type": "about:blank",
        "title": HTTPStatus(status).phrase,
        "status": status,
        "code": code,
        "detail": detail,
    }
    return json.dumps({**problem, "errors": errors} if errors else problem) + "\n"
