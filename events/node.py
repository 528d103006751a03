"""The connections to one Redis server."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import redis
from redis.exceptions import AskError, ResponseError, TryAgainError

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
            raise redis.RedisError("every connection is waiting for an answer")
        try:
            replies = self._exchange(commands)
        finally:
            self._free.release()
        for reply in replies:
            if isinstance(reply, ResponseError):
                raise _refusal(reply, commands, replies)
        return replies

    def apart(self) -> "Node":
        """The same server over other connections, which `close` leaves alone."""
        return Node(self._connect)

    def close(self) -> None:
        """Connections that are in use are closed once they have their replies."""
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().disconnect()

    def _exchange(self, commands: Sequence[Command]) -> list[Any]:
        idle = self._idle
        try:
            connection = idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            if not connection.is_connected:
                connection.connect()
            connection.send_packed_command(connection.pack_commands(commands), check_health=False)
            return [_read(connection) for _ in commands]
        except BaseException:
            # Replies may be left unread, and the next caller must not get them.
            connection.disconnect()
            raise
        finally:
            if idle is self._idle:
                idle.append(connection)
            else:
                connection.disconnect()


def _read(connection: Any) -> Any:
    try:
        return connection.read_response()
    except ResponseError as error:
        return error


def _refusal(first: ResponseError, commands: Sequence[Command], replies: list[Any]) -> Exception:
    """Commands may follow an ASK only if all were sent on.

    One that was served has its key here still, and there it would find none, or make a second.
    """
    if type(first) is AskError and not all(
        isinstance(reply, AskError) or command[0] == "WAIT"
        for command, reply in zip(commands, replies, strict=True)
    ):
        return TryAgainError("the slot's keys are on two primaries while it moves")
    return first
