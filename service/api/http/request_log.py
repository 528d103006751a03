"""Around every request: an id, a line in the log, and a latency."""

import os
import re
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from service.monitoring import logs
from service.monitoring.metrics import Metrics

REQUEST_ID, ROUTE, CODE = "war.request_id", "war.route", "war.code"
ABOUT = "war.about"
"""More fields for the request's line, where a route has set them."""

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
            method = environ["REQUEST_METHOD"] if environ["REQUEST_METHOD"] in _METHODS else "other"
            # The route's pattern and not its path: a game's id lets whoever has it watch.
            route = environ.get(ROUTE, "other")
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
                    **environ.get(ABOUT, {}),
                )
            return start_response(status, headers, *error)

        return self._app(environ, start)
