"""One attempt to deliver one message: a signed POST, with a limit on its whole time."""

import math
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

import httpx
import standardwebhooks

from service.trust import authorities

TIMEOUT_SECONDS = 15
"""For an answer, from when the connection stands. A host's addresses share as long to connect."""

_LEAST_SECONDS_TO_CONNECT = 2
_OVERLOADED, _UNAVAILABLE = (429, 502, 504), 503
_last_reached: dict[bytes, str] = {}
"""Each host's address that is tried first, so that a dead one is not waited for each time."""


class Answer(NamedTuple):
    error: str | None
    """None if the receiver took the message. It holds nothing that the receiver wrote."""
    status: int | None = None
    retry_after: float = 0
    """Seconds, if the receiver asked for a pause."""
    slows_sender: bool = False
    """Whether the receiver is overloaded or out of reach, so that other messages should wait."""


def send(url: str, secrets: Sequence[str], id: str, body: bytes) -> Answer:
    """Signs with each secret. Follows no redirect, uses no proxy, and reads no reply's body."""
    target, now = httpx.URL(url), datetime.now(UTC)
    signed = (standardwebhooks.Webhook(secret).sign(id, now, body) for secret in secrets)
    headers = {
        "Host": target.netloc.decode(),
        "Content-Type": "application/json",
        "User-Agent": "war-webhooks",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signed),
    }
    try:
        return _to_any_address(target, headers, body)
    except (socket.gaierror, httpx.ConnectError, httpx.ConnectTimeout) as error:
        return _failed(error)._replace(slows_sender=True)


def _to_any_address(url: httpx.URL, headers: dict[str, str], body: bytes) -> Answer:
    found = socket.getaddrinfo(url.raw_host.decode(), None, type=socket.SOCK_STREAM)
    addresses = [str(each[4][0]) for each in found]
    addresses.sort(key=lambda address: address != _last_reached.get(url.raw_host))
    share = max(TIMEOUT_SECONDS / len(addresses), _LEAST_SECONDS_TO_CONNECT)
    for address in addresses[:-1]:
        with suppress(httpx.ConnectError, httpx.ConnectTimeout):
            return _post(url, address, share, headers, body)
    return _post(url, addresses[-1], share, headers, body)


def _post(
    url: httpx.URL, address: str, seconds_to_connect: float, headers: dict[str, str], body: bytes
) -> Answer:
    """Raises if no connection was made, in which case nothing was sent."""
    deadline = math.inf
    with ExitStack() as stack:

        def limit_time(step: str, details: dict[str, Any]) -> None:
            """httpx's own limit is on each read, so a receiver could send a byte at a time."""
            nonlocal deadline
            if step == "connection.connect_tcp.complete":
                _last_reached[url.raw_host] = address
                connection = stack.enter_context(
                    details["return_value"].get_extra_info("socket").dup()
                )
                deadline = time.monotonic() + TIMEOUT_SECONDS
                timer = threading.Timer(TIMEOUT_SECONDS, _cut, [connection])
                timer.daemon = True
                timer.start()
                stack.callback(timer.cancel)

        extensions = {
            "timeout": httpx.Timeout(TIMEOUT_SECONDS, connect=seconds_to_connect).as_dict(),
            "trace": limit_time,
            "sni_hostname": url.raw_host.decode(),
        }
        at = url.copy_with(host=address)
        request = httpx.Request("POST", at, headers=headers, content=body, extensions=extensions)
        try:
            reply = stack.enter_context(httpx.HTTPTransport(authorities())).handle_request(request)
        except (httpx.ConnectError, httpx.ConnectTimeout):
            raise
        except httpx.TransportError as error:
            if time.monotonic() >= deadline:
                return Answer(f"There was no answer in {TIMEOUT_SECONDS} seconds.")
            return _failed(error)
    return _answered(reply)


def _answered(reply: httpx.Response) -> Answer:
    status = reply.status_code
    if reply.is_success:
        return Answer(None, status)
    hint = " Redirects are not followed." if reply.is_redirect else ""
    pause = _seconds(reply.headers.get("Retry-After", ""), datetime.now(UTC))
    slows = status in _OVERLOADED or (status == _UNAVAILABLE and pause > 0)
    return Answer(f"The receiver answered {status}.{hint}", status, pause, slows)


def _failed(error: Exception) -> Answer:
    if isinstance(error, httpx.RemoteProtocolError):
        return Answer("The receiver hung up, or did not answer in HTTP.")
    return Answer(f"The connection failed: {str(error) or type(error).__name__}")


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
