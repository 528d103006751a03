"""Routes for whatever runs and watches the service."""

from typing import Literal, NotRequired, TypedDict

from flask import Response
from prometheus_client import CONTENT_TYPE_LATEST

from events.errors import Unavailable
from service.api.http.routing import Routes, raw
from service.monitoring.incidents import Incidents
from service.monitoring.metrics import Metrics
from service.operations.readiness import Readiness

routes = Routes("Health")


Health = TypedDict("Health", {"status": Literal["ok"], "warnings": NotRequired[list[str]]})


@routes.add("GET", "/healthz")
def check_health() -> Health:
    """Whether this process answers."""
    return {"status": "ok"}


@routes.add("GET", "/readyz", cost=100)
def check_readiness(readiness: Readiness) -> Health:
    """Whether Redis would take a write too. A refusal's `detail` names the cause."""
    warnings = list(readiness.check().values())
    return {"status": "ok", "warnings": warnings} if warnings else {"status": "ok"}


@routes.add("GET", "/metrics", media=["text/plain"], cost=1000)
def scrape_metrics(readiness: Readiness, incidents: Incidents, metrics: Metrics) -> Response:
    """Prometheus metrics, summed over this node's workers."""
    try:
        faults = set(readiness.check())
    except Unavailable as failure:
        incidents.report(failure)
        return raw(metrics.scrape(False, [failure.cause]), CONTENT_TYPE_LATEST)
    # Close to its limit, Redis refuses a large write and still takes the check's small one.
    if incidents.is_recent("memory_full"):
        faults.add("memory_full")
    return raw(metrics.scrape(True, faults), CONTENT_TYPE_LATEST)
