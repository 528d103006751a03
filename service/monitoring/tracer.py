"""Spans, sent by OTLP. This is the only module that needs the `otel` extra.

A span gets only the attributes that are listed here. OpenTelemetry's own instrumentation is not
used, since it records paths, Redis keys and exceptions' texts, which hold games' ids and cards.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from events.errors import Refused
from service import __version__


class Tracer:
    """The SDK reads the `OTEL_*` variables itself, and sends what is left when the worker exits."""

    def __init__(self) -> None:
        defaults = Resource.create({"service.name": "war", "service.version": __version__})
        provider = TracerProvider(resource=defaults.merge(OTELResourceDetector().detect()))
        provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._start = partial(
            provider.get_tracer("war").start_as_current_span,
            record_exception=False,
            set_status_on_exception=False,
        )

    @contextmanager
    def request(self, method: str, traceparent: str | None) -> Iterator[str]:
        """Surrounds a request, and gives its trace's id."""
        parent = TraceContextTextMapPropagator().extract({"traceparent": traceparent or ""})
        attributes = {"http.request.method": method}
        with self._start(method, parent, trace.SpanKind.SERVER, attributes) as span:
            yield trace.format_trace_id(span.get_span_context().trace_id)

    def replied(self, method: str, route: str, status: int, code: str | None) -> None:
        """Completes the request's span. `route` is a pattern, and never a path."""
        span = trace.get_current_span()
        span.update_name(f"{method} {route}")
        span.set_attributes({"http.route": route, "http.response.status_code": status})
        if code:
            span.set_attribute("war.outcome", code)
        if status >= 500:
            span.set_status(trace.StatusCode.ERROR)

    def is_recording(self) -> bool:
        """False in a background job, and in a request that the sampler has left out."""
        return trace.get_current_span().is_recording()

    @contextmanager
    def step(self, name: str) -> Iterator[None]:
        with self._start(name) as span:
            try:
                yield
            except Exception as error:
                outcome = error.code if isinstance(error, Refused) else type(error).__name__
                span.set_attribute("war.outcome", outcome)
                raise
