"""Routes for whatever runs and watches the service."""

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from events.errors import Unavailable
from projections.game.views import View
from service.api.http import replies
from service.api.http.context import RequestContext
from service.api.http.routing import Routes, raw
from service.api.http.sections import HEALTH

routes = Routes(HEALTH)


@routes.add("GET", "/healthz", replies.Health)
def check_health(context: RequestContext) -> View:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET", "/readyz", replies.Health, cost=100)
def check_readiness(context: RequestContext) -> View:
    """Whether Redis would take a write too. A refusal's `detail` names the cause."""
    warnings = context.services.readiness.check()
    return {"status": "ok", **({"warnings": warnings} if warnings else {})}


@routes.add("GET", "/metrics", None, media=["text/plain"], cost=1000)
def scrape_metrics(context: RequestContext) -> Response:
    """Prometheus metrics, summed over this node's workers."""
    failure = None
    try:
        context.services.readiness.check()
    except Unavailable as error:
        context.services.incidents.report(failure := error)
    return raw(context.services.metrics.scrape(failure), CONTENT_TYPE_LATEST)
