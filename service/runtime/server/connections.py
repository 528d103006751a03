"""Limits what one address can take of a gevent worker before its request reaches the app.

gunicorn has no setting or hook for these limits, so this leans on the classes of its parser.
"""

import resource
import socket
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from gunicorn import util
from gunicorn.http import message, parser, unreader

from events.errors import Unavailable
from service.api.http.problems import write_to_socket
from service.limits.admission import Shares
from service.settings import Settings

_HEADER_BYTES = 32 << 10
_BODY_PIECE_BYTES = 32 << 10
"""Enough for a pull that acknowledges a thousand ids, which is then read with no pause."""
_LINGER_SECONDS = 0.05
"""Closing a socket with a request unread resets it, and the client could lose the refusal."""

_turn: ContextVar[AbstractContextManager[object]] = ContextVar("turn")
"""The lock that this connection shares with the others of its address."""


class _PacedReader(unreader.SocketUnreader):  # type: ignore[misc]
    """Pauses between the large pieces that an address sends, so that it holds nobody up.

    That includes a refused body, which gunicorn reads to its end. A piece is 8 KiB, or more where
    gunicorn hints that so many bytes of a body are to come, since those need no parsing.
    """

    def chunk(self, size_hint: int | None = None) -> bytes:
        piece: bytes = super().chunk(min(size_hint or 0, _BODY_PIECE_BYTES))
        if len(piece) >= self.mxchunk and len(piece) != size_hint:
            with _turn.get(nullcontext()):
                time.sleep(0.001)
        return piece


class _ShortRequest(message.Request):  # type: ignore[misc]
    """gunicorn limits each header, but would buffer 800 KB of them for each connection."""

    def parse(self, reader: _PacedReader) -> Any:
        # The last piece of the headers may also hold the start of the body.
        self.max_buffer_headers = _HEADER_BYTES + reader.mxchunk
        return super().parse(reader)


def guard(
    worker: Any,
    settings: Settings,
    payer_at: Callable[[str], str | None],
    count: Callable[[str], None],
) -> None:
    """Call this before the worker runs.

    `payer_at` says which addresses count as one, and `count` is given each refusal's code.
    """
    parser.SocketUnreader, parser.RequestParser.mesg_class = _PacedReader, _ShortRequest
    if settings.proxies:
        # Every connection is a proxy's, and carries the requests of many addresses.
        return
    room = min(worker.worker_connections, resource.getrlimit(resource.RLIMIT_NOFILE)[0])
    share = room // (4 if settings.rate_limit else 2)
    connections, handle = Shares("connections", "too_many_connections", room, share), worker.handle
    turn_of = lru_cache(room)(lambda address: threading.Lock())

    def handle_if_room(listener: socket.socket, client: socket.socket, peer: Any) -> None:
        # The peer of a Unix socket has no address, and is a proxy.
        address = payer_at(peer[0]) if isinstance(peer, tuple) else None
        if address:
            _turn.set(turn_of(address))
        try:
            taken = connections.take(address)
        except Unavailable as refusal:
            count(refusal.code)
            with suppress(OSError):
                write_to_socket(client, 503, refusal.code, refusal.detail)
            util.close_graceful(client, _LINGER_SECONDS)
        else:
            with taken:
                handle(listener, client, peer)

    worker.handle = handle_if_room
