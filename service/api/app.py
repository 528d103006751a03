"""The Flask app."""

import re
from collections.abc import Iterable
from functools import cache
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, request
from flask_cors import CORS
from msgspec import json
from werkzeug.middleware.proxy_fix import ProxyFix

from service.api import (
    dispute_routes,
    feed_routes,
    game_routes,
    group_routes,
    health_routes,
    openapi,
    pages,
    player_routes,
    problems,
    query_routes,
    rematch_routes,
    replay_routes,
    schema_routes,
    webhook_routes,
)
from service.api.compression import compressed
from service.api.request_log import Observed
from service.api.routing import JSON, view_of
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
    app.extensions["services"] = services
    app.url_map.strict_slashes = app.url_map.merge_slashes = False
    app.register_error_handler(Exception, problems.respond)
    app.register_blueprint(pages.blueprint)
    for routes in _ROUTES:
        for route in routes.declared:
            view = view_of(route, services)
            app.add_url_rule(route.path, route.handler.__name__, view, methods=[route.method])
    app.add_url_rule("/openapi.json", view_func=_openapi)

    if origins := [origin.rstrip("/") for origin in re.findall(r"[^\s,]+", settings.cors_origins)]:
        # flask-cors reads text as a pattern if it looks like one.
        exact = (
            "*" if "*" in origins else [re.compile(re.escape(origin) + r"\Z") for origin in origins]
        )
        exposed = ["Feed-Cursor", "Location", "Retry-After", "X-Request-Id"]
        CORS(app, origins=exact, expose_headers=exposed, max_age=3600)
    inner = _behind(settings.proxies, app.wsgi_app) if settings.proxies else app.wsgi_app
    app.wsgi_app = Observed(inner, services.metrics, settings.log_level == "info")  # type: ignore[method-assign]
    return app


def _openapi() -> Response:
    return compressed(Response(_document(), content_type=JSON), request)


@cache
def _document() -> bytes:
    return json.encode(openapi.document(_ROUTES))


def _behind(proxies: int, app: WSGIApplication) -> WSGIApplication:
    trusting = ProxyFix(app, x_for=proxies, x_proto=0)

    def without_quotes(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A quote that the client leaves open would hide the address that the proxy adds after it.
        forwarded = environ.get("HTTP_X_FORWARDED_FOR", "")
        environ["HTTP_X_FORWARDED_FOR"] = forwarded.replace('"', "")
        return trusting(environ, start_response)

    return without_quotes
