"""The connections to one Redis server."""

import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import hiredis
import redis
from redis.exceptions import AskError, ResponseError, TryAgainError

RedisCommand: TypeAlias = tuple[str | bytes | int, ...]

MAX_BLOCKED = 256
QUEUE_SECONDS = 1

_BLOCKING = ("WAIT", "XREAD")
_pack: Callable[[Any], bytes] = hiredis.pack_command


class _Trip:
    """Commands from any number of callers, that go to Redis together."""

    def __init__(self) -> None:
        self.commands: list[RedisCommand] = []
        self.replies: list[Any] = []
        self.failure: Exception | None = redis.ConnectionError("the commands were not sent")
        self.away = threading.Lock()
        self.away.acquire()


class Node:
    """Sends commands in order, on one connection, and returns the replies as they came.

    While one round trip is under way, all that callers send is gathered for the next. Under load
    they then share one write, one read and one fsync, and a burst cannot use up the connections.

    redis-py's client is not used, because it reshapes replies by protocol and URL, and because its
    pool and its encoder cost more CPU than the rules, the hash and the view of a flip together.
    """

    def __init__(self, connect: Callable[[], Any]) -> None:
        self._connect = connect
        self._idle: list[Any] = []
        self._may_block = threading.Semaphore(MAX_BLOCKED)
        self._gathering = threading.Lock()
        self._under_way = threading.Lock()
        self._next: _Trip | None = None
        self._timeouts = 0

    def send(self, *commands: RedisCommand) -> list[Any]:
        alone = commands[-1][0] in _BLOCKING
        replies = self._alone(commands) if alone else self._together(commands)
        for reply in replies:
            if isinstance(reply, ResponseError):
                raise _refusal(reply, commands, replies)
        return replies

    def apart(self) -> "Node":
        """Returns a Node for the same server, with connections of its own."""
        return Node(self._connect)

    def close(self) -> None:
        """Closes the idle connections now, and the others once they have their replies."""
        idle, self._idle = self._idle, []
        while idle:
            idle.pop().disconnect()

    def _alone(self, commands: Sequence[RedisCommand]) -> list[Any]:
        """Sends commands that may block on a connection of their own, so they hold up no others."""
        if not self._may_block.acquire(timeout=QUEUE_SECONDS):
            raise redis.RedisError("every connection is waiting for an answer")
        try:
            return self._exchange(commands)
        finally:
            self._may_block.release()

    def _together(self, commands: Sequence[RedisCommand]) -> list[Any]:
        with self._gathering:
            trip = self._next = self._next or _Trip()
            start = len(trip.commands)
            trip.commands += commands
        if start == 0:
            self._lead(trip)
        with trip.away:
            if trip.failure:
                raise trip.failure
            return trip.replies[start : start + len(commands)]

    def _lead(self, trip: _Trip) -> None:
        """Waits for the round trip ahead, and then sends this one for all the callers in it."""
        timeouts = self._timeouts
        try:
            with self._under_way:
                with self._gathering:
                    self._next = None
                if self._timeouts > timeouts:
                    # These callers have waited for a silent server too, and need not wait twice.
                    trip.failure = redis.TimeoutError("Redis does not answer")
                    return
                try:
                    trip.replies, trip.failure = self._exchange(trip.commands), None
                except Exception as error:
                    self._timeouts += isinstance(error, redis.TimeoutError)
                    trip.failure = error
        finally:
            trip.away.release()

    def _exchange(self, commands: Sequence[RedisCommand]) -> list[Any]:
        idle = self._idle
        try:
            connection = idle.pop()
        except IndexError:
            connection = self._connect()
        try:
            if not connection.is_connected:
                connection.connect()
            packed = b"".join(map(_pack, commands))
            connection.send_packed_command([packed], check_health=False)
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


def _refusal(
    first: ResponseError, commands: Sequence[RedisCommand], replies: list[Any]
) -> Exception:
    """Returns the error to raise for a pipeline. An ASK is followed only if every command got one.

    A command that was served has its key here still. On the other server it would find none, or
    make a second.
    """
    if type(first) is AskError and not all(
        isinstance(reply, AskError) or command[0] == "WAIT"
        for command, reply in zip(commands, replies, strict=True)
    ):
        return TryAgainError("the slot's keys are on two primaries while it moves")
    return first
