"""The app and the background jobs, in one worker of somebody else's gunicorn."""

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
from service.api.http.problems import MEDIA_TYPE, body_of, write_to_socket
from service.live.hub import Hub
from service.monitoring import logs
from service.runtime.connections import guard
from service.runtime.jobs import BackgroundJobs
from service.runtime.preparation import prepare_store
from service.runtime.scratch import SharedScratch
from service.settings import Settings
from service.wiring import Services

_BRIEF_SECONDS = 0.1
_NOT_READY = Response(
    body_of(503, "store_unavailable", "This worker cannot use the store yet."),
    503,
    {"Retry-After": "1"},
    content_type=MEDIA_TYPE,
)

logger = logging.getLogger(__name__)


class HostedWorker:
    """A WSGI app. One of gunicorn's first workers raises Refused if the store is not fit for use.

    A later worker answers 503 until it is, since its failure to start would stop all the others.
    """

    def __init__(self, worker: Any, settings: Settings, scratch: SharedScratch) -> None:
        self._worker, self._settings, self._scratch = worker, settings, scratch
        self._app: WSGIApplication = _NOT_READY
        self._services: Services | None = None
        self._last_refusal = ""
        logs.configure(settings.log_level)
        logging.getLogger("gunicorn.error").addFilter(logs.hide_malformed_request)
        util.write_error = write_to_socket
        if isinstance(worker, AsyncWorker):
            guard(worker, settings, self._payer_at)
        if worker.age <= worker.cfg.workers:
            self._start()
        else:
            self._try_to_start()
        threading.Thread(target=self._watch, daemon=True).start()

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return self._app(environ, start_response)

    def _payer_at(self, address: str) -> str | None:
        return self._services.limits.payer_at(address) if self._services else None

    def _start(self) -> None:
        self._services = services = Services.connect(prepare_store(self._settings))
        if not isinstance(self._worker, AsyncWorker):
            threading.Thread(target=self._end_waits_early, args=[services], daemon=True).start()
            logger.warning(
                "A live viewer would hold up this kind of worker, so streams and long polls end "
                "after a moment, and are asked for again. Pass gunicorn `--worker-class gevent`."
            )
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
        """Keeps replacing the hub. Whoever waits on an old one is sent off, as on a reload."""
        while self._worker.alive:
            old, services.hub = services.hub, Hub(services.feed)
            time.sleep(_BRIEF_SECONDS)
            old.close()

    def _watch(self) -> None:
        """On a stop, ends the streams that would hold it up."""
        while self._worker.alive:
            time.sleep(0.2 if self._services else 1)
            if not self._services:
                self._try_to_start()
            if self._scratch.was_removed():
                logger.warning("%s was removed, so this worker is replaced.", self._scratch.path)
                self._worker.alive = False
        if self._services:
            self._services.hub.close()
