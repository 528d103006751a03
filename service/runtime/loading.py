"""Importing quickly."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def kept_for_ever() -> Iterator[None]:
    """For making what lives as long as the process, such as modules.

    The garbage collector is spared searching it, now, later and at exit. That is a third of the
    time that a short command takes.
    """
    # httpx would load its own command line, and with it rich and Pygments. It does without.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
