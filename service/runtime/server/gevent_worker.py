"""The worker of `war serve`: gunicorn's gevent worker, which also drops idle and stalled clients.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

import gevent
from gunicorn.workers.ggevent import GeventWorker

IDLE_SECONDS = 75
"""Long enough that a player stays with the worker that remembers their game."""
STALL_SECONDS = 15
"""A client that neither sends nor reads for this long, in the midst of a request, is dropped."""

block_sigterm = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGTERM])
unblock_sigterm = partial(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGTERM])


class _IdleTooLong(BaseException):
    pass


class Worker(GeventWorker):  # type: ignore[misc]
    def init_signals(self) -> None:
        super().init_signals()
        unblock_sigterm()

    def run(self) -> None:
        self._idle: dict[Any, float] = {}
        gevent.spawn(self._watch)
        super().run()

    def handle_request(self, listener: Any, request: Any, client: Any, address: Any) -> None:
        client.settimeout(STALL_SECONDS)
        try:
            super().handle_request(listener, request, client, address)
        except TimeoutError:
            # This is how gunicorn is told to close a connection.
            raise StopIteration from None
        client.settimeout(None)

    @contextmanager
    def timeout_ctx(self) -> Iterator[None]:
        """Surrounds a connection's wait for its next request."""
        connection = gevent.getcurrent()
        self._idle[connection] = time.monotonic()
        try:
            yield
        except _IdleTooLong:
            pass
        finally:
            del self._idle[connection]

    def _watch(self) -> None:
        """Closes connections that are idle too long, and on a stop all that would hold it up."""
        while self.alive:
            gevent.sleep(0.2)
            self._close_idle(IDLE_SECONDS)
        while True:
            # Not at once: a busy client's next request may be on its way, and is answered.
            gevent.sleep(1)
            self._close_idle(1)

    def _close_idle(self, seconds: float) -> None:
        def close(connection: Any) -> None:
            if self._idle.get(connection, before) < before:
                connection.throw(_IdleTooLong)

        before = time.monotonic() - seconds
        # The dict is in the order in which they fell idle.
        for connection in list(takewhile(lambda each: self._idle[each] < before, self._idle)):
            gevent.get_hub().loop.run_callback(close, connection)
