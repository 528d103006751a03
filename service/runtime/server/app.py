"""The WSGI callable that gunicorn loads, under `war serve` and as `service.wsgi:app`.

Nothing that uses a socket or a lock may be imported here at the top, before gevent has patched.
"""

from collections.abc import Callable, Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn.config import Config
from gunicorn.errors import AppImportError

from events.errors import Refused
from service.runtime.loading import kept_for_ever
from service.runtime.server.metrics_folder import MetricsFolder
from service.settings import Settings


class GunicornApp:
    """Starts the service in each worker as soon as that is ready, whether or not a request comes.

    WSGI has no such moment, but gunicorn calls `post_worker_init` on its configuration after the
    fork, gevent's patching and the change of user, with `--preload` or without.

    `supervised` means that `war serve` has prepared the store and made the metrics' folder.
    """

    def __init__(self, read_settings: Callable[[], Settings], supervised: bool = False) -> None:
        self._read_settings, self._supervised = read_settings, supervised
        self._app: WSGIApplication | None = None

        def post_worker_init(config: Config, worker: Any) -> None:
            self._start(worker)
            operators_hook = config.settings["post_worker_init"].get()
            operators_hook(worker)

        # On the class, since an app is not given the configuration, and a reload makes a new one.
        Config.post_worker_init = post_worker_init

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if self._app is None:
            raise RuntimeError("service.wsgi:app runs only in gunicorn, which must import it.")
        return self._app(environ, start_response)

    @kept_for_ever()
    def _start(self, worker: Any) -> None:
        # prometheus-client looks for its folder when it is imported.
        metrics = MetricsFolder(worker.ppid, self._supervised)
        from service.runtime.server.worker import WorkerApp

        try:
            self._app = WorkerApp(worker, self._read_settings(), metrics, self._supervised)
        except Refused as refusal:
            # gunicorn prints this error with no trace, and stops.
            said = getattr(refusal, "said", "")
            raise AppImportError(f"Error: {refusal.detail} {said}".strip()) from None
