"""The Flask app."""

import re
from collections.abc import Callable, Iterable
from functools import cache, partial
from importlib import import_module
from itertools import product
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask_cors import CORS
from msgspec import json
from werkzeug.middleware.proxy_fix import ProxyFix

from service.api.http import problems
from service.api.http.codes import CODES
from service.api.http.compression import compressed
from service.api.http.request_log import Observed, Traced
from service.api.http.routing import JSON, view_of
from service.api.openapi import document as openapi
from service.api.routes import actions, pages
from service.monitoring.metrics import Metrics
from service.wiring import Services

_FEATURES = (
    "games",
    "actions",
    "rematches",
    "replay",
    "audit",
    "disputes",
    "players",
    "standings",
    "results_log",
    "tournaments",
    "tournament_replay",
    "feed",
    "groups",
    "webhooks",
    "schemas",
    "health",
)
"""The modules of `service.api.routes`, in the order of the OpenAPI document."""
ROUTES = [import_module(f"service.api.routes.{name}").routes for name in _FEATURES]


class _App(Flask):
    def ensure_sync(self, func: Callable[..., Any]) -> Callable[..., Any]:
        """No view or hook is async. Flask would inspect each one at every request to find out."""
        return func


def create_app(services: Services) -> Flask:
    settings = services.settings
    app = _App(__name__, static_folder=None)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False
    app.register_error_handler(Exception, partial(problems.respond, services))
    app.register_blueprint(pages.blueprint)
    for path, whole in (("/openapi.json", True), ("/openapi-without-webhooks.json", False)):
        app.add_url_rule(path, path, partial(_openapi, whole))
    declared = {route.handler.__name__: route for routes in ROUTES for route in routes.declared}
    _start_counters(services.metrics)
    for name, route in declared.items():
        view = view_of(route, services)
        app.add_url_rule(route.path, name, view, methods=[route.method])

    @app.before_request
    def charge_for_a_page() -> None:
        """Charges for a file or a 404. A declared route charges by itself, by its token."""
        if request.endpoint not in declared:
            services.limits.limiter(request.remote_addr or "").admit()

    inner: WSGIApplication = app.wsgi_app
    if origins := re.findall(r"[^\s,]+", settings.cors_origins):
        _allow(origins, app)
    if settings.proxies:
        inner = _behind(settings.proxies, inner)
    if services.tracer:
        inner = Traced(inner, services.tracer)
    app.wsgi_app = Observed(inner, services.metrics, settings.log_level == "info")  # type: ignore[method-assign]
    return app


def _start_counters(metrics: Metrics) -> None:
    """Starts at 0 each series that counts the service's own failures."""
    for code in (*CODES[500], *CODES[503]):
        metrics.server_errors(code)
    for type, outcome in product(actions.ACTIONS, ("ok", "game_damaged", *CODES[503])):
        metrics.actions(type, outcome)


def _allow(origins: list[str], app: Flask) -> None:
    # flask-cors reads text as a pattern if it looks like one.
    exact = [re.compile(re.escape(origin.rstrip("/")) + r"\Z") for origin in origins]
    exposed = ["Feed-Cursor", "Location", "Retry-After", "X-Request-Id"]
    CORS(app, origins="*" if "*" in origins else exact, expose_headers=exposed, max_age=3600)


def _openapi(with_webhooks: bool) -> Response:
    return compressed(Response(_document(with_webhooks), content_type=JSON), request)


@cache
def _document(with_webhooks: bool) -> bytes:
    return json.encode(openapi.document(ROUTES, with_webhooks))


def _behind(proxies: int, app: WSGIApplication) -> WSGIApplication:
    trusting = ProxyFix(app, x_for=proxies, x_proto=0)

    def without_quotes(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A quote that the client leaves open would hide the address that the proxy adds after it.
        forwarded = environ.get("HTTP_X_FORWARDED_FOR", "")
        environ["HTTP_X_FORWARDED_FOR"] = forwarded.replace('"', "")
        return trusting(environ, start_response)

    return without_quotes
