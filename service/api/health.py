"""Routes for whatever runs and watches the service."""

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from events.errors import Unavailable
from projections.views import View
from service.api import replies
from service.api.call import Call
from service.api.routing import Routes, raw
from service.operations import readiness

routes = Routes("Health", "For load balancers and monitoring.")


@routes.add("GET", "/healthz", replies.Health)
def check_health(call: Call) -> View:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET", "/readyz", replies.Health)
def check_readiness(call: Call) -> View:
    """Whether Redis would take a write too. A refusal's `detail` names the cause."""
    warnings = readiness.check(call.services)
    return {"status": "ok", **({"warnings": warnings} if warnings else {})}


@routes.add("GET", "/metrics", None, media=["text/plain"])
def scrape_metrics(call: Call) -> Response:
    """Prometheus metrics, summed over this node's workers."""
    failure = None
    try:
        readiness.check(call.services)
    except Unavailable as error:
        call.services.incidents.report(failure := error)
    return raw(call.services.metrics.scrape(failure), CONTENT_TYPE_LATEST)
