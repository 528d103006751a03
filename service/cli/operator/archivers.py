"""The processes among which `war archive` shares its games, since an audit keeps a core busy."""

import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from multiprocessing import get_context, parent_process

from events.errors import Unavailable
from service.cli.operator.options import SECONDS_FOR_AN_ANSWER
from service.cli.terminal import Failure
from service.operations.archiving import Archiver, MoveAll
from service.settings import Settings
from service.wiring import Services

_MOST_PROCESSES = 4


@contextmanager
def started(settings: Settings) -> Iterator[MoveAll]:
    count = min(os.cpu_count() or 1, _MOST_PROCESSES)
    pool = ProcessPoolExecutor(count, get_context("spawn"), _begin)
    try:
        yield partial(pool.map, partial(_move, settings))
    except BrokenExecutor:
        raise Failure(
            "A process of this command was killed. No game is lost. Run it again."
        ) from None
    finally:
        pool.shutdown(cancel_futures=True)


def _begin() -> None:
    """Makes this process give way to the service, leave Ctrl-C to the command, and end with it."""
    os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_the_command, daemon=True).start()


def _end_with_the_command() -> None:
    if command := parent_process():
        command.join()
        os._exit(1)


def _move(settings: Settings, game: str) -> str | None:
    try:
        return _archiver(settings).try_to_move(game)
    except Unavailable as error:
        # Its cause would not come along to the command's process.
        raise Failure(f"{error.detail} {error.said}") from None


@cache
def _archiver(settings: Settings) -> Archiver:
    return Services.connect(settings, SECONDS_FOR_AN_ANSWER).archiver
