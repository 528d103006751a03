"""Makes a process start sooner, by sparing the garbage collector what is imported."""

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
