"""Sends a short reply in one piece. gunicorn sends its headers and its body apart."""

from typing import Any

from gunicorn.http import wsgi

_SHORT = 16 << 10
"""A longer body is not worth copying."""


class _Gathered(list[bytes]):
    """Stands in for a socket, and keeps what is sent."""

    sendall = list.append


class WholeResponse(wsgi.Response):  # type: ignore[misc]
    """Saves a system call here, and waking the client for headers that it cannot yet use."""

    sock: Any

    def write(self, part: bytes) -> None:
        if self.headers_sent or len(part) > _SHORT:
            super().write(part)
            return
        socket, gathered = self.sock, _Gathered()
        self.sock = gathered
        try:
            super().write(part)
        finally:
            self.sock = socket
        socket.sendall(b"".join(gathered))
