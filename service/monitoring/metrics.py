"""Prometheus metrics. Under gunicorn each worker counts into a file, and a scrape sums them."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, TypeAlias, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from events.consumers.groups import Groups
from events.errors import Cause, Refused, Unavailable
from projections.engine.runner import Runner, State

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


_OF_GROUPS = {
    "lag": "Events not yet delivered.",
    "pending": "Events not yet acknowledged.",
    "parked": "Events that had their last attempt.",
}
_OF_WEBHOOKS = {
    "lag": "Events of any type not yet looked at.",
    "pending": "Deliveries not yet made.",
    "parked": "Deliveries that had their last attempt.",
    "needs_care": "Whether it is disabled or blocked, or has missed events.",
}

Webhooks: TypeAlias = Callable[[], Sequence[Any]]
"""Returns each webhook's status."""


class Metrics:
    def __init__(self, runner: Runner, groups: Groups, webhooks: Webhooks) -> None:
        self._registry = registry = CollectorRegistry()
        self._lag = _Lag(runner, groups, webhooks)
        actions = Counter(
            "war_actions", "Actions, by outcome.", ["type", "outcome"], registry=registry
        )
        seconds = Histogram(
            "war_request_seconds",
            "Time until a reply starts.",
            ["method", "route", "status"],
            buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
            registry=registry,
        )
        failures = Counter(
            "war_store_failures", "Failures of storage, by cause.", ["cause"], registry=registry
        )
        attempts = Counter(
            "war_webhook_attempts",
            "Attempts, by outcome.",
            ["webhook", "outcome"],
            registry=registry,
        )
        self.webhook_attempts = attempts.labels
        self.failures = cache(failures.labels)
        self.actions = cache(actions.labels)
        self.seconds = cache(seconds.labels)
        self.conflicts = Counter(
            "war_conflicts", "Appends that were decided again.", registry=registry
        )

    def scrape(self, failure: Unavailable | None) -> bytes:
        """`failure` is why the service is not ready, if it is not."""
        registry = self._registry
        if FOLDER_VARIABLE in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return b"".join(map(generate_latest, (registry, _Readiness(failure), self._lag)))


class _Readiness(Collector):
    def __init__(self, failure: Unavailable | None) -> None:
        self._failure = failure

    def collect(self) -> Iterator[GaugeMetricFamily]:
        yield GaugeMetricFamily("war_store_up", "Whether the store is ready.", not self._failure)
        fault = GaugeMetricFamily("war_store_fault", "Why it is not.", labels=["cause"])
        for cause in get_args(Cause):
            fault.add_metric([cause], bool(self._failure and self._failure.cause == cause))
        yield fault


class _Lag(Collector):
    """The lag of projections, groups and webhooks, read from Redis at each scrape."""

    def __init__(self, runner: Runner, groups: Groups, webhooks: Webhooks) -> None:
        self._runner = runner
        self._webhooks = webhooks
        self._groups = groups

    def collect(self) -> Iterator[GaugeMetricFamily]:
        try:
            projections = self._runner.statuses()
            groups, webhooks = self._groups.statuses(), self._webhooks()
        except Refused:
            return
        yield GaugeMetricFamily(
            "war_projection_lag",
            "Events that the slowest has not read.",
            max(p.lag for p in projections),
        )
        behind = GaugeMetricFamily(
            "war_projection_behind", "Events not read.", labels=["projection"]
        )
        state = GaugeMetricFamily(
            "war_projection_state", "1 for the state that it is in.", labels=["projection", "state"]
        )
        for projection in projections:
            behind.add_metric([projection.name], projection.lag)
            for each in get_args(State):
                state.add_metric([projection.name, each], projection.state == each)
        yield behind
        yield state
        yield from _gauges("group", groups, _OF_GROUPS)
        yield from _gauges("webhook", webhooks, _OF_WEBHOOKS)


def _gauges(
    kind: str, statuses: Sequence[Any], meanings: dict[str, str]
) -> Iterator[GaugeMetricFamily]:
    for field, meaning in meanings.items():
        gauge = GaugeMetricFamily(f"war_{kind}_{field}", meaning, labels=[kind])
        for status in statuses:
            gauge.add_metric([status.name], getattr(status, field))
        yield gauge
