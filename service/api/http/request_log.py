"""Around every request: an id, a line in the log, a latency, and if asked for a span."""

import os
import re
import time
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from service.monitoring import logs
from service.monitoring.metrics import Metrics

if TYPE_CHECKING:
    from service.monitoring.tracer import Tracer

REQUEST_ID, ROUTE, CODE = "war.request_id", "war.route", "war.code"
ABOUT = "war.about"
"""More fields for the request's line, where a route has set them."""

_TRACE_ID = "war.trace_id"
_TRACEPARENT = re.compile(
    r"(?!ff)([0-9a-f]{2})-(?!0{32})([0-9a-f]{32})-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}"
)
_GIVEN_ID = re.compile(r"[A-Za-z0-9._-]{1,64}")
_METHODS = frozenset(("GET", "HEAD", "POST", "PUT", "DELETE", "OPTIONS"))


class Observed:
    """WSGI middleware, so that it also sees replies that no route gave."""

    def __init__(self, app: WSGIApplication, metrics: Metrics, log_requests: bool) -> None:
        self._app = app
        self._metrics = metrics
        self._log_requests = log_requests

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        started = time.perf_counter()
        given = environ.get("HTTP_X_REQUEST_ID")
        environ[REQUEST_ID] = request_id = (
            given if given and _GIVEN_ID.fullmatch(given) else os.urandom(8).hex()
        )

        def start(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            headers.append(("X-Request-Id", request_id))
            seconds = time.perf_counter() - started
            # The route's pattern and not its path: a game's id lets whoever has it watch.
            method, route = _method(environ), environ.get(ROUTE, "other")
            self._metrics.seconds(method, route, status[:3]).observe(seconds)
            if self._log_requests:
                logs.write(
                    "info",
                    "request",
                    request_id=request_id,
                    method=method,
                    route=route,
                    status=int(status[:3]),
                    code=environ.get(CODE),
                    ms=round(seconds * 1000, 1),
                    **_trace_fields(environ),
                    **environ.get(ABOUT, {}),
                )
            return start_response(status, headers, *error)

        return self._app(environ, start)


class Traced:
    """WSGI middleware whose span ends when the reply starts, so a live stream holds none open."""

    def __init__(self, app: WSGIApplication, tracer: "Tracer") -> None:
        self._app, self._tracer = app, tracer

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        method = _method(environ)

        def start(status: str, *rest: Any) -> Any:
            route, code = environ.get(ROUTE, "other"), environ.get(CODE)
            self._tracer.replied(method, route, int(status[:3]), code)
            return start_response(status, *rest)

        with self._tracer.request(method, _trace_fields(environ).get("traceparent")) as trace_id:
            environ[_TRACE_ID] = trace_id
            return self._app(environ, start)


def _method(environ: WSGIEnvironment) -> str:
    method: str = environ["REQUEST_METHOD"]
    return method if method in _METHODS else "other"


def _trace_fields(environ: WSGIEnvironment) -> dict[str, str]:
    """The caller's `traceparent` if W3C Trace Context allows it, and the id of the trace."""
    given = environ.get("HTTP_TRACEPARENT")
    if given and (found := _TRACEPARENT.match(given)):
        # A later version of the header may have more parts, which are ignored.
        rest = given[found.end() :]
        if not rest or (found[1] != "00" and rest[0] == "-"):
            return {"traceparent": found[0], "trace_id": found[2]}
    return {"trace_id": environ[_TRACE_ID]} if _TRACE_ID in environ else {}
