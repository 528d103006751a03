"""`war serve`: the parent of gunicorn and of the embedded Redis.

gunicorn's master reaps every child that it has, so it cannot be the one to watch Redis.
"""

import errno
import os
import resource
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

import msgspec
from msgspec.structs import replace

from events.errors import Refused
from service.monitoring import logs
from service.runtime import children
from service.runtime.embedded_redis import folder
from service.runtime.embedded_redis.process import EmbeddedRedis
from service.runtime.preparation import prepare_store
from service.runtime.server.metrics_folder import FOLDER_VARIABLE
from service.settings import SETTINGS_VARIABLE, Settings

_PORT_HANDOVER_SECONDS = 3


def serve(settings: Settings, on_ready: Callable[[str, int], None]) -> None:
    """Runs until SIGINT or SIGTERM. SIGHUP replaces the workers."""
    logs.configure(settings.log_level)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    _allow_many_files()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(_listen(settings.host, settings.port))
        redis = None
        if not settings.redis_url:
            redis = stack.enter_context(EmbeddedRedis(folder.make(settings), settings.redis_memory))
            secret = settings.secret or folder.kept_secret(settings) or folder.keep_secret(settings)
            settings = replace(settings, redis_url=redis.url, secret=secret, embedded=True)
        settings = prepare_store(settings)

        metrics = tempfile.TemporaryDirectory(prefix="war-metrics-", ignore_cleanup_errors=True)
        gunicorn = children.start(
            [sys.executable, "-P", "-m", "service.runtime.server", str(listener.fileno())],
            env={
                # numpy would start a thread for each core, for linear algebra that is never used.
                "OPENBLAS_NUM_THREADS": "1",
                **os.environ,
                SETTINGS_VARIABLE: msgspec.json.encode(settings).decode(),
                FOLDER_VARIABLE: stack.enter_context(metrics),
            },
            pass_fds=[listener.fileno()],
        )
        stack.callback(_stop, gunicorn)
        hangups = _note_hangups()
        host, port = listener.getsockname()[:2]
        listener.close()
        _wait_until_up(gunicorn, host, port)
        on_ready(host, port)
        while gunicorn.poll() is None:
            if redis:
                redis.tend()
            # A cleaner may take the whole temp directory, without which gunicorn starts no worker.
            Path(metrics.name).mkdir(mode=0o700, parents=True, exist_ok=True)
            if hangups:
                hangups.clear()
                gunicorn.send_signal(signal.SIGHUP)
            time.sleep(0.1)
        if gunicorn.returncode:
            raise Refused("server_failed", "gunicorn has stopped. The cause is in the log above.")


def _listen(host: str, port: int) -> socket.socket:
    """Opens the socket, waiting a moment for the workers of a killed service to free the port."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    give_up = time.monotonic() + _PORT_HANDOVER_SECONDS
    while True:
        try:
            listener = socket.create_server((host.strip("[]"), port), family=family, backlog=2048)
            # gunicorn sets this too, but a connection that came before then would go without, and
            # each of its replies would wait 40 ms for an acknowledgement.
            listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return listener
        except OSError as error:
            if error.errno != errno.EADDRINUSE:
                raise Refused(
                    "cannot_listen", f"Cannot listen on {host}:{port}: {error.strerror}."
                ) from None
        if time.monotonic() > give_up:
            raise Refused(
                "port_in_use", f"Port {port} is in use. Stop what uses it, or choose another port."
            )
        time.sleep(0.05)


def _wait_until_up(gunicorn: "subprocess.Popen[bytes]", host: str, port: int) -> None:
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    while gunicorn.poll() is None:
        with suppress(OSError, HTTPException), closing(HTTPConnection(local, port, 30)) as probe:
            probe.request("GET", "/healthz")
            probe.getresponse().read()
            return
        time.sleep(0.05)
    raise Refused("server_failed", "gunicorn did not start. The cause is in the log above.")


def _note_hangups() -> list[bool]:
    """Returns a list that grows with each SIGHUP. A closed terminal's SIGHUP stops the service."""
    had_terminal = sys.stderr.isatty()
    hangups: list[bool] = []

    def hang_up(*signal_and_frame: object) -> None:
        if had_terminal and not sys.stderr.isatty():
            raise KeyboardInterrupt
        hangups.append(True)

    signal.signal(signal.SIGHUP, hang_up)
    return hangups


def _stop(gunicorn: "subprocess.Popen[bytes]") -> None:
    """Stops gunicorn once requests in flight are done. A second Ctrl-C cuts them off."""
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    hurry = time.monotonic() + 0.5

    def interrupt(*signal_and_frame: object) -> None:
        if time.monotonic() > hurry:
            gunicorn.send_signal(signal.SIGQUIT)

    signal.signal(signal.SIGINT, interrupt)
    children.stop(gunicorn)
    # Workers whose master was killed.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(gunicorn.pid, signal.SIGKILL)


def _allow_many_files() -> None:
    """Raises the limit on open files, since each live viewer is an open socket."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 65_536)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
