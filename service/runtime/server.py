"""gunicorn, as a process of its own. Its settings and its socket come from the supervisor.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

import logging
import os
import sys
import time
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from gunicorn import glogging, util
from gunicorn.app.base import BaseApplication

from service.monitoring import logs
from service.runtime.loading import kept_for_ever
from service.runtime.scratch import FOLDER_VARIABLE
from service.runtime.worker import IDLE_SECONDS, Worker, hear_stop, hold_stop
from service.settings import SETTINGS_VARIABLE, Settings

CONNECTIONS = 10_000


class Logger(glogging.Logger):  # type: ignore[misc]
    def setup(self, cfg: Any) -> None:
        self.error_log.propagate = True
        self.error_log.setLevel(logging.WARNING)
        self.error_log.addFilter(logs.hide_malformed_request)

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

    @kept_for_ever()
    def load(self) -> Any:
        from service.api.app import create_app
        from service.api.http.problems import write_to_socket
        from service.wiring import Services

        # gunicorn refuses a malformed request by itself, in HTML, and has no hook for that.
        util.write_error = write_to_socket
        # It also works out the Date header for each reply, at a fiftieth of a flip's time.
        date_at = lru_cache(maxsize=1)(util.http_date)
        util.http_date = lambda seconds=None: date_at(seconds or int(time.time()))
        # A cleaner of the temp directory may have removed it a moment ago.
        Path(os.environ[FOLDER_VARIABLE]).mkdir(mode=0o700, parents=True, exist_ok=True)
        self.services = Services.connect(self._settings)
        return create_app(self.services)


if __name__ == "__main__":
    given = msgspec.json.decode(os.environ.pop(SETTINGS_VARIABLE), type=Settings)
    logs.configure(given.log_level)
    # A new worker would lose a SIGTERM that came before it had a handler of its own.
    os.register_at_fork(before=hold_stop, after_in_parent=hear_stop)
    Server(given, int(sys.argv[1])).run()
