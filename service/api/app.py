"""The Flask app."""

import re
from collections.abc import Iterable
from functools import cache, partial
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask_cors import CORS
from msgspec import json
from werkzeug.middleware.proxy_fix import ProxyFix

from service.api.http import problems
from service.api.http.compression import compressed
from service.api.http.request_log import Observed
from service.api.http.routing import JSON, Endpoint, endpoint_of
from service.api.openapi import document as openapi
from service.api.routes import disputes as dispute_routes
from service.api.routes import feed as feed_routes
from service.api.routes import games as game_routes
from service.api.routes import groups as group_routes
from service.api.routes import health as health_routes
from service.api.routes import pages
from service.api.routes import players as player_routes
from service.api.routes import rematches as rematch_routes
from service.api.routes import replay as replay_routes
from service.api.routes import schemas as schema_routes
from service.api.routes import standings as query_routes
from service.api.routes import webhooks as webhook_routes
from service.wiring import Services

_ROUTES = [
    module.routes
    for module in (
        game_routes,
        rematch_routes,
        replay_routes,
        dispute_routes,
        player_routes,
        query_routes,
        feed_routes,
        group_routes,
        webhook_routes,
        schema_routes,
        health_routes,
    )
]


def create_app(services: Services) -> Flask:
    settings = services.settings
    app = Flask(__name__, static_folder=None)
    app.url_map.strict_slashes = app.url_map.merge_slashes = False
    app.register_error_handler(Exception, lambda error: problems.respond(services, error, request))
    app.register_blueprint(pages.blueprint)
    for path, webhooks in (("/openapi.json", True), ("/openapi-without-webhooks.json", False)):
        app.add_url_rule(path, path, partial(_openapi, webhooks))
    declared = {route.handler.__name__: route for routes in _ROUTES for route in routes.declared}
    for name, route in declared.items():
        view = partial(_with_request, endpoint_of(route, services))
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
    app.wsgi_app = Observed(inner, services.metrics, settings.log_level == "info")  # type: ignore[method-assign]
    return app


def _with_request(endpoint: Endpoint, /, **parts: Any) -> Response:
    # A live stream goes on using the request after Flask's proxy for it has let go.
    return endpoint(request._get_current_object(), parts)  # type: ignore[attr-defined]


def _allow(origins: list[str], app: Flask) -> None:
    # flask-cors reads text as a pattern if it looks like one.
    exact = [re.compile(re.escape(origin.rstrip("/")) + r"\Z") for origin in origins]
    exposed = ["Feed-Cursor", "Location", "Retry-After", "X-Request-Id"]
    CORS(app, origins="*" if "*" in origins else exact, expose_headers=exposed, max_age=3600)


def _openapi(webhooks: bool) -> Response:
    return compressed(Response(_document(webhooks), content_type=JSON), request)


@cache
def _document(webhooks: bool) -> bytes:
    return json.encode(openapi.document(_ROUTES, webhooks))


def _behind(proxies: int, app: WSGIApplication) -> WSGIApplication:
    trusting = ProxyFix(app, x_for=proxies, x_proto=0)

    def without_quotes(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A quote that the client leaves open would hide the address that the proxy adds after it.
        forwarded = environ.get("HTTP_X_FORWARDED_FOR", "")
        environ["HTTP_X_FORWARDED_FOR"] = forwarded.replace('"', "")
        return trusting(environ, start_response)

    return without_quotes
