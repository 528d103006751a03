"""Makes a process start sooner: it imports less, and collects no garbage while it imports."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_for_ever() -> Iterator[None]:
    """Surrounds the making of what lives as long as the process, such as modules.

    The garbage collector never searches those objects, which saves a third of the time that a
    short command takes.
    """
    # httpx would load its own command line, and with it rich and Pygments, but works without.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@contextmanager
def opentelemetry_hidden() -> Iterator[None]:
    """Surrounds a command's imports, so that the `otel` extra does not slow every command.

    redis-py loads OpenTelemetry if it finds it, for metrics of its own that are never turned on.
    """
    installed = sys.modules.setdefault("opentelemetry", None)  # type: ignore[arg-type]
    try:
        yield
    finally:
        if not installed:
            del sys.modules["opentelemetry"]
