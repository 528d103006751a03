"""One attempt to deliver one message: a signed POST, with a limit on its whole time."""

import socket
import ssl
import threading
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, NamedTuple

import httpx
import standardwebhooks

TIMEOUT_SECONDS = 15


class Answer(NamedTuple):
    error: str | None
    """None if the receiver took the message. It holds nothing that the receiver wrote."""
    status: int | None = None
    retry_after: float = 0
    """Seconds, if the receiver asked for a pause."""


def send(url: str, secret: str, id: str, body: bytes) -> Answer:
    """Follows no redirect, uses no proxy, and reads none of the reply's body."""
    now = datetime.now(UTC)
    headers = {
        "Content-Type": "application/json",
        "User-Agent": "war-webhooks",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": standardwebhooks.Webhook(secret).sign(id, now, body),
    }
    started = time.monotonic()
    with ExitStack() as stack:

        def limit_time(step: str, details: dict[str, Any]) -> None:
            """httpx's own limit is on each read, so a receiver could send a byte at a time."""
            if step == "connection.connect_tcp.complete":
                connection = stack.enter_context(
                    details["return_value"].get_extra_info("socket").dup()
                )
                timer = threading.Timer(
                    started + TIMEOUT_SECONDS - time.monotonic(), _cut, [connection]
                )
                timer.daemon = True
                timer.start()
                stack.callback(timer.cancel)

        extensions = {"timeout": httpx.Timeout(TIMEOUT_SECONDS).as_dict(), "trace": limit_time}
        request = httpx.Request("POST", url, headers=headers, content=body, extensions=extensions)
        try:
            reply = stack.enter_context(httpx.HTTPTransport(_trusted())).handle_request(request)
        except httpx.TransportError as error:
            if time.monotonic() - started >= TIMEOUT_SECONDS:
                return Answer(f"There was no answer in {TIMEOUT_SECONDS} seconds.")
            if isinstance(error, httpx.RemoteProtocolError):
                return Answer("The receiver hung up, or did not answer in HTTP.")
            return Answer(f"The connection failed: {str(error) or type(error).__name__}")
    if reply.is_success:
        return Answer(None, reply.status_code)
    hint = " Redirects are not followed." if reply.is_redirect else ""
    pause = _seconds(reply.headers.get("Retry-After", ""), now)
    return Answer(f"The receiver answered {reply.status_code}.{hint}", reply.status_code, pause)


@cache
def _trusted() -> ssl.SSLContext:
    return httpx.create_ssl_context()


def _cut(connection: socket.socket) -> None:
    with suppress(OSError):
        connection.shutdown(socket.SHUT_RDWR)


def _seconds(retry_after: str, now: datetime) -> float:
    """The header holds a number of seconds, or a date."""
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after)
    try:
        return (parsedate_to_datetime(retry_after) - now).total_seconds()
    except (TypeError, ValueError, OverflowError):
        return 0
