"""Prometheus metrics. Under gunicorn each worker counts into a file, and a scrape sums them."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from typing import TypeAlias, get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily as Gauge
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from events.errors import NO_ANSWER, Cause, Refused
from service import __version__

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"

Source: TypeAlias = Callable[[], Iterable[Gauge]]
"""Reads some gauges from the store at each scrape. Its cost must not grow with the games."""


class Metrics:
    """The counters of this node, and in `sources` the gauges of the whole store.

    A series that counts failures is started at 0, by asking for its labels before any failure.
    Prometheus sees no increase in a series that begins at 1.
    """

    def __init__(self) -> None:
        self._registry = CollectorRegistry()
        self.sources: list[Source] = []
        self.seconds = cache(
            Histogram(
                "war_request_seconds",
                "Time until a reply starts.",
                ["method", "route", "status"],
                buckets=(0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10),
                registry=self._registry,
            ).labels
        )
        counter = self._counter
        self.actions = cache(counter("actions", "Actions, by outcome.", "type", "outcome").labels)
        self.conflicts = counter("conflicts", "Appends that were decided again.")
        self.server_errors = counter("server_errors", "Replies of 500 or 503.", "code").labels
        self.failures = counter("store_failures", "Failures of storage.", "cause").labels
        self.job_failures = counter(
            "job_failures", "Background runs that failed.", "job_name"
        ).labels
        self.audits = counter("audits", "Games audited in the background.")
        self.audit_failures = counter("audit_failures", "Audits that a game failed.")
        self.webhook_attempts = counter(
            "webhook_attempts", "Attempts, by outcome.", "webhook", "outcome"
        ).labels
        for cause in get_args(Cause):
            self.failures(cause)

    def scrape(self, is_ready: bool, faults: Collection[Cause | None]) -> bytes:
        """`is_ready` and `faults` are what the check of readiness has just found."""
        gauges = list(_of_this_node(is_ready, faults))
        # Each source would wait for a Redis that is away, and the scrape would time out.
        if not any(cause in NO_ANSWER for cause in faults):
            gauges += _read(self.sources)
        registry = self._registry
        if FOLDER_VARIABLE in os.environ:
            registry = CollectorRegistry()
            MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
        return generate_latest(registry) + generate_latest(_Collected(gauges))

    def _counter(self, name: str, meaning: str, *labels: str) -> Counter:
        return Counter(f"war_{name}", meaning, labels, registry=self._registry)


def _of_this_node(is_ready: bool, faults: Collection[Cause | None]) -> Iterator[Gauge]:
    build = Gauge("war_build_info", "The release that this node runs.", labels=["version"])
    build.add_metric([__version__], 1)
    fault = Gauge("war_store_fault", "1 for each cause of trouble now.", labels=["cause"])
    for cause in get_args(Cause):
        fault.add_metric([cause], cause in faults)
    yield from (build, Gauge("war_store_up", "Whether /readyz gives 200.", is_ready), fault)


def _read(sources: Sequence[Source]) -> Iterator[Gauge]:
    """A source that cannot be read is named in a gauge, and leaves the others standing."""
    unread = Gauge("war_gauges_unread", "Gauges that are left out.", labels=["source", "cause"])
    for source in sources:
        try:
            yield from list(source())
        except Refused as failure:
            unread.add_metric([source.__name__, getattr(failure, "cause", "") or failure.code], 1)
    yield unread


class _Collected(Collector):
    def __init__(self, metrics: Iterable[Metric]) -> None:
        self._metrics = metrics

    def collect(self) -> Iterable[Metric]:
        return self._metrics
