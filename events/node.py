"""The connections to one Redis server."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import redis

Command: TypeAlias = Sequence[str | bytes | int]

MAX_CONNECTIONS = 64
QUEUE_SECONDS = 1


class Node:
    """Sends commands together, on one connection, and returns the replies as they came.

    redis-py's client is passed by because it reshapes replies by protocol and URL, and because
    its pool costs more CPU on each call than the rules, the hash and the view of a flip together.
    """

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect
        self._idle: list[Any] = []
        self._free = threading.Semaphore(MAX_CONNECTIONS)

    def send(self, *commands: Command) -> list[Any]:
        if not self._free.acquire(timeout=QUEUE_SECONDS):
            raise redis.TimeoutError("every connection is waiting for an answer")
        try:
            connection = self._idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            if not connection.is_connected:
                connection.connect()
            connection.send_packed_command(connection.pack_commands(commands), check_health=False)
            return [connection.read_response() for _ in commands]
        except BaseException:
            # Replies may be left unread, and the next caller must not get them.
            connection.disconnect()
            raise
        finally:
            self._idle.append(connection)
            self._free.release()

    def close(self) -> None:
        idle, self._idle = self._idle, []
        for connection in idle:
            connection.disconnect()
