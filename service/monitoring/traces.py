"""Whether requests are traced. OpenTelemetry is imported only if its own variables ask for it."""

import logging
import os
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from service.monitoring.tracer import Tracer

logger = logging.getLogger(__name__)


def tracer_from_variables() -> "Tracer | None":
    """Variables that cannot be followed give a warning, since platforms set them for every pod."""
    exporters = [name.strip() for name in _variable("TRACES_EXPORTER").split(",") if name.strip()]
    is_asked_for = exporters or _otlp_variable("ENDPOINT")
    if not is_asked_for or "none" in exporters or _variable("SDK_DISABLED") == "true":
        return None
    if exporters and "otlp" not in exporters:
        why = "the only exporter is OTEL_TRACES_EXPORTER=otlp"
    elif _otlp_variable("PROTOCOL") not in ("", "http/protobuf"):
        why = "the only protocol is OTEL_EXPORTER_OTLP_PROTOCOL=http/protobuf"
    else:
        try:
            from service.monitoring.tracer import Tracer

            return Tracer()
        except ImportError as error:
            why = f"they need the `otel` extra: pip install '.[otel]' ({error})"
        except ValueError as error:
            why = f"an OTEL_* variable is wrong: {error}"
    logger.warning("No traces are sent, since %s", why)
    return None


def _otlp_variable(name: str) -> str:
    return _variable(f"EXPORTER_OTLP_TRACES_{name}") or _variable(f"EXPORTER_OTLP_{name}")


def _variable(name: str) -> str:
    return os.environ.get(f"OTEL_{name}", "").strip().lower()
