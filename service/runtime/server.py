"""gunicorn, as a process of its own. Its settings and its socket come from the supervisor.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

import gc
import logging
import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import takewhile
from typing import Any

import gevent
import msgspec
from gunicorn import glogging, util
from gunicorn.app.base import BaseApplication
from gunicorn.workers.ggevent import GeventWorker

from service.runtime import logs
from service.runtime.settings import SETTINGS_VARIABLE, Settings

CONNECTIONS = 10_000
IDLE_SECONDS = 75
"""Long enough that a player stays with the worker that remembers their game."""
STALL_SECONDS = 15
"""A client that neither sends nor reads for this long, in the midst of a request, is dropped."""


_hold_stop = partial(signal.pthread_sigmask, signal.SIG_BLOCK, [signal.SIGTERM])
_hear_stop = partial(signal.pthread_sigmask, signal.SIG_UNBLOCK, [signal.SIGTERM])


class _IdleTooLong(BaseException):
    pass


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)

    def access(self, *arguments: Any) -> None:
        """The app logs requests itself, with their ids."""

    def warning(self, message: str, *arguments: Any, **options: Any) -> None:
        # gunicorn quotes a malformed request, and that may hold a token.
        if message.startswith("Invalid request"):
            message, arguments = "a malformed request was refused", ()
        super().warning(message, *arguments, **options)


class Worker(GeventWorker):  # type: ignore[misc]
    def init_signals(self) -> None:
        super().init_signals()
        _hear_stop()

    def run(self) -> None:
        from service.runtime.chores import Chores

        self._idle: dict[Any, float] = {}
        services = self.app.services
        Chores(services).start(lambda: self.alive)
        gevent.spawn(self._watch, services.hub)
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

    def _watch(self, hub: Any) -> None:
        """Left alone, idle connections and event streams would each hold up a stop."""
        while self.alive:
            gevent.sleep(0.2)
            self._close_idle(IDLE_SECONDS)
        hub.close()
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


class Server(BaseApplication):  # type: ignore[misc]
    def __init__(self, settings: Settings, descriptor: int) -> None:
        self._settings = settings
        self._descriptor = descriptor
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self._descriptor}",
            "workers": self._settings.workers,
            "worker_class": Worker,
            "worker_connections": CONNECTIONS,
            "keepalive": IDLE_SECONDS,
            "graceful_timeout": 35,
            "limit_request_line": 8190,
            "control_socket_disable": True,
            "logger_class": Logger,
        }
        for name, value in options.items():
            self.cfg.set(name, value)

    def load(self) -> Any:
        from service.api.app import create_app
        from service.api.problems import write_to_socket
        from service.wiring import Services

        # gunicorn refuses a malformed request by itself, in HTML, and has no hook for that.
        util.write_error = write_to_socket
        self.services = Services.connect(self._settings)
        app = create_app(self.services)
        # What exists by now lives for ever, and need not be searched at every collection.
        gc.freeze()
        return app


if __name__ == "__main__":
    given = msgspec.json.decode(os.environ.pop(SETTINGS_VARIABLE), type=Settings)
    logs.configure(given.log_level)
    # A new worker would lose a SIGTERM that came before it had a handler of its own.
    os.register_at_fork(before=_hold_stop, after_in_parent=_hear_stop)
    Server(given, int(sys.argv[1])).run()
