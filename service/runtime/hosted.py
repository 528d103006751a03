"""The service inside a gunicorn that somebody else has configured and started.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

import inspect
import os
from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.app.base import BaseApplication
from gunicorn.errors import AppImportError

from events.errors import Refused
from service.runtime.loading import kept_for_ever
from service.runtime.scratch import SharedScratch
from service.settings import Settings


class HostedApp:
    """Starts the service in each worker as soon as that is ready, whether or not a request comes.

    WSGI has no such moment, so this adds itself to gunicorn's `post_worker_init` hook. That runs
    after the fork, gevent's patching and the change of user, with `--preload` or without.
    """

    def __init__(self, read_settings: Callable[[], Settings]) -> None:
        self._read_settings = read_settings
        self._app: WSGIApplication | None = None
        self._gunicorn = _importing_gunicorn()
        self._hooked: Any = None
        if self._gunicorn:
            self._hook()
            # A reload reads the configuration anew, and does not import a preloaded app again.
            os.register_at_fork(after_in_child=self._hook)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._app is None:
            raise RuntimeError("service.wsgi:app runs only in gunicorn, which must import it.")
        return self._app(environ, start_response)

    def _hook(self) -> None:
        config = self._gunicorn.cfg
        if config is self._hooked:
            return
        operators_hook, self._hooked = config.post_worker_init, config

        def post_worker_init(worker: Any) -> None:
            self._start(worker)
            operators_hook(worker)

        config.set("post_worker_init", post_worker_init)

    @kept_for_ever()
    def _start(self, worker: Any) -> None:
        # prometheus-client looks for its folder when it is imported.
        scratch = SharedScratch(worker.ppid)
        from service.runtime.hosted_worker import HostedWorker

        try:
            self._app = HostedWorker(worker, self._read_settings(), scratch)
        except Refused as refusal:
            # gunicorn prints this one with no trace, and stops.
            said = getattr(refusal, "said", "")
            raise AppImportError(f"Error: {refusal.detail} {said}".strip()) from None


def _importing_gunicorn() -> Any:
    """Returns the gunicorn application that is importing this one, if any."""
    frame = inspect.currentframe()
    while frame and not isinstance(frame.f_locals.get("self"), BaseApplication):
        frame = frame.f_back
    return frame and frame.f_locals["self"]
