"""The Flask app."""

import re
from collections.abc import Iterable
from importlib.metadata import version
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask
from flask_cors import CORS
from flask_smorest import Api
from werkzeug.middleware.proxy_fix import ProxyFix

from service.api import (
    bodies,
    feed_routes,
    game_routes,
    health_routes,
    pages,
    problems,
    query_routes,
    replay_routes,
)
from service.api.request_log import Observed
from service.wiring import Services

_INTRODUCTION = """Start with `POST /v1/games`. Its reply holds the game's id, and tokens for the \
host and the seats: paste one into **Authorize** to send actions. Whoever has the id may watch, \
replay and audit with no token. Tokens for the feed and for staff come from `war token create`."""


class _Api(Api):  # type: ignore[misc]
    DEFAULT_ERROR_RESPONSE_NAME = None

    def _register_error_handlers(self) -> None:
        """Every error is problem+json, and none is flask-smorest's own."""

    def _register_responses(self) -> None:
        """So its error schema stays out of the document."""

    def _register_pagination_header(self) -> None:
        """Lists use cursors, so its schema for page numbers stays out too."""


def create_app(services: Services) -> Flask:
    settings = services.settings
    app = Flask(__name__, static_folder=None)
    app.extensions["services"] = services
    app.url_map.strict_slashes = app.url_map.merge_slashes = False
    app.register_error_handler(Exception, problems.respond)
    app.register_blueprint(pages.blueprint)

    app.config.update(
        API_TITLE="War",
        API_VERSION=version("war-service"),
        OPENAPI_VERSION="3.1.0",
        OPENAPI_URL_PREFIX="/",
    )
    api = _Api(app, spec_kwargs={"info": {"description": _INTRODUCTION}})
    api.spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    api.spec.components.schema("SeatObject", schema=bodies.SeatObject)
    for module in (game_routes, replay_routes, query_routes, feed_routes, health_routes):
        api.register_blueprint(module.routes.blueprint)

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


def _behind(proxies: int, app: WSGIApplication) -> WSGIApplication:
    trusting = ProxyFix(app, x_for=proxies, x_proto=0)

    def without_quotes(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        # A quote that the client leaves open would hide the address that the proxy adds after it.
        forwarded = environ.get("HTTP_X_FORWARDED_FOR", "")
        environ["HTTP_X_FORWARDED_FOR"] = forwarded.replace('"', "")
        return trusting(environ, start_response)

    return without_quotes
