"""Routes for whatever runs and watches the service."""

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from projections.views import View
from service.api import replies
from service.api.call import Call
from service.api.routing import Routes, raw

routes = Routes("Health", "For load balancers and monitoring.")


@routes.add("GET", "/healthz", replies.Health)
def check_health(call: Call) -> View:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET", "/readyz", replies.Health)
def check_readiness(call: Call) -> View:
    """Whether every Redis primary answers too."""
    call.services.store.ping()
    return {"status": "ok"}


@routes.add("GET", "/metrics", None, media=["text/plain"])
def scrape_metrics(call: Call) -> Response:
    """Prometheus metrics, summed over this node's workers."""
    return raw(call.services.metrics.scrape(), CONTENT_TYPE_LATEST)
