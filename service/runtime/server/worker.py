"""The app and the background jobs, in one of gunicorn's workers."""

import logging
import threading
import time
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from gunicorn import util
from gunicorn.workers.base_async import AsyncWorker
from werkzeug import Response

from events.errors import Refused
from service.api.app import create_app
from service.api.http.problems import MEDIA_TYPE, body_of, refuse_malformed
from service.live.hub import Hub
from service.monitoring import logs
from service.monitoring.traces import tracer_from_variables
from service.runtime.jobs import BackgroundJobs
from service.runtime.preparation import prepare_store
from service.runtime.server.connections import guard
from service.runtime.server.metrics_folder import MetricsFolder
from service.settings import Settings
from service.trust import load_for_calling_out
from service.wiring import Services

_BRIEF_SECONDS = 0.1
_NOT_READY = Response(
    body_of(503, "store_unavailable", "This worker cannot use the store yet."),
    503,
    {"Retry-After": "1"},
    content_type=MEDIA_TYPE,
)

logger = logging.getLogger(__name__)


class WorkerApp:
    """Serves requests, and runs the background jobs for as long as the worker lives.

    One of gunicorn's first workers raises Refused if the store is not fit for use. A later worker
    answers 503 until the store is fit, since its failure to start would stop all the others.
    """

    def __init__(
        self, worker: Any, settings: Settings, metrics: MetricsFolder, store_is_prepared: bool
    ) -> None:
        self._worker, self._settings, self._metrics = worker, settings, metrics
        self._store_is_prepared = store_is_prepared
        self._app: WSGIApplication = _NOT_READY
        self._services: Services | None = None
        self._last_refusal = ""
        logs.configure(settings.log_level)
        self._tracer = tracer_from_variables()
        logging.getLogger("gunicorn.error").addFilter(logs.hide_malformed_request)
        # gunicorn refuses a malformed request by itself, in HTML, and has no hook for that.
        util.write_error = refuse_malformed
        if isinstance(worker, AsyncWorker):
            guard(worker, settings, self._payer_at, self._count_refusal)
        if worker.age <= worker.cfg.workers:
            self._start()
        else:
            self._try_to_start()
        threading.Thread(target=self._watch, daemon=True).start()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._app(environ, start_response)

    def _payer_at(self, address: str) -> str | None:
        return self._services.limits.payer_at(address) if self._services else None

    def _count_refusal(self, code: str) -> None:
        if self._services:
            self._services.metrics.server_errors(code).inc()

    def _start(self) -> None:
        settings = self._settings if self._store_is_prepared else prepare_store(self._settings)
        self._services = services = Services.connect(settings, tracer=self._tracer)
        if not isinstance(self._worker, AsyncWorker):
            threading.Thread(target=self._end_waits_early, args=[services], daemon=True).start()
            logger.warning(
                "A live viewer would hold up this kind of worker, so streams and long polls end "
                "after a moment, and are asked for again. Pass gunicorn `--worker-class gevent`."
            )
        if settings.webhook_hosts or settings.log_witnesses:
            load_for_calling_out()
        self._app = create_app(services)
        BackgroundJobs(services).start(lambda: self._worker.alive)

    def _try_to_start(self) -> None:
        try:
            self._start()
        except Refused as refusal:
            if refusal.detail != self._last_refusal:
                self._last_refusal = refusal.detail
                fields = {"said": getattr(refusal, "said", "")}
                logger.error("%s", refusal.detail, extra={"fields": fields})

    def _end_waits_early(self, services: Services) -> None:
        """Keeps replacing the hub, which ends the streams and long polls that wait on it."""
        while self._worker.alive:
            old, services.hub = services.hub, Hub(services.feed)
            time.sleep(_BRIEF_SECONDS)
            old.close()

    def _watch(self) -> None:
        """Retries a failed start, and at the end closes the streams that would hold up a stop."""
        while self._worker.alive:
            time.sleep(0.2 if self._services else 1)
            if not self._services:
                self._try_to_start()
            if self._metrics.was_removed():
                logger.warning("%s was removed, so this worker is replaced.", self._metrics.path)
                self._worker.alive = False
        if self._services:
            self._services.hub.close()
