"""The gunicorn of `war serve`. Its settings and its socket come from the supervisor.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

import gc
import logging
import os
import sys
import time
from functools import lru_cache
from typing import Any

import msgspec
from gunicorn import glogging, util
from gunicorn.app.base import BaseApplication
from gunicorn.http import wsgi

from service.monitoring import logs
from service.runtime.server.app import GunicornApp
from service.runtime.server.gevent_worker import (
    IDLE_SECONDS,
    Worker,
    block_sigterm,
    unblock_sigterm,
)
from service.runtime.server.replies import WholeResponse
from service.settings import SETTINGS_VARIABLE, Settings

CONNECTIONS = 10_000


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)

    def access(self, *arguments: Any) -> None:
        """The app logs requests itself, with their ids."""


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
        # gunicorn finds a setting only once Python's own lookup has failed. It does that 23 times
        # in a request, which is a twentieth of a flip. Hooks are left, as GunicornApp wraps one.
        for name, setting in self.cfg.settings.items():
            if not callable(setting.value):
                self.cfg.__dict__[name] = setting.get()

    def load(self) -> GunicornApp:
        return GunicornApp(lambda: self._settings, supervised=True)


if __name__ == "__main__":
    given = msgspec.json.decode(os.environ.pop(SETTINGS_VARIABLE), type=Settings)
    logs.configure(given.log_level)
    # gunicorn works out the Date header for each reply, at a fiftieth of a flip's time.
    date_at = lru_cache(maxsize=1)(util.http_date)
    util.http_date = lambda seconds=None: date_at(seconds or int(time.time()))
    wsgi.Response = WholeResponse
    # A full collection searches every cached game, for 50 ms or more, and finds next to nothing.
    gc.set_threshold(5000, 2, 100)
    # A new worker would lose a SIGTERM that came before it had a handler of its own.
    os.register_at_fork(before=block_sigterm, after_in_parent=unblock_sigterm)
    Server(given, int(sys.argv[1])).run()
