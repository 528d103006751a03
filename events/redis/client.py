"""Redis as the rest of the code sees it: commands and scripts by key, and one kind of failure."""

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha1
from importlib.resources import files
from typing import Any, TypeVar

from redis import exceptions as errors

from events.errors import Unavailable
from events.redis.failures import explain
from events.redis.keys import SCRATCH, tag_of
from events.redis.node import Node, RedisCommand
from events.redis.primaries import Topology

REPLICA_MILLISECONDS = 1000

_T = TypeVar("_T")
_PAUSES = (0, 0.02, 0.1, 0.3)
_SECONDS_OF_RETRIES = 1
_MOVING = (errors.ConnectionError, errors.MovedError, errors.TryAgainError, errors.ReadOnlyError)
_STRANDED = (errors.TimeoutError, errors.ClusterDownError, errors.SlotNotCoveredError)
_FAILURES = (errors.RedisError, errors.RedisClusterException)

# A write that leaves nothing. It starts with DEL, so that a full Redis takes it too.
_BARRIER = "redis.call('DEL', KEYS[1]) redis.call('SET', KEYS[1], 1) redis.call('DEL', KEYS[1])"


class Script:
    """One function of a Lua module, which lies beside the Python module of the same name."""

    def __init__(self, module: str, function: str) -> None:
        self.source = f"return {_lua_module(module)}.{function}()"
        self.sha = sha1(self.source.encode(), usedforsecurity=False).hexdigest()


@cache
def _lua_module(name: str) -> str:
    """Returns a module as one expression. Redis has no `require`, so each is replaced in turn."""
    package, _, file = name.rpartition(".")
    source = (files(package) / f"{file}.lua").read_text("utf-8")
    linked = re.sub(r"require\('([\w.]+)'\)", lambda found: _lua_module(found[1]), source)
    return f"(function()\n{linked}end)()"


_SWAP = Script(__name__, "swap")


class RedisClient:
    """Sends commands and scripts to the primary that owns a key, and raises only Unavailable.

    A command whose reply is lost is sent again, so every write must be safe to repeat.
    """

    def __init__(self, topology: Topology, replicas: int = 0, embedded: bool = False) -> None:
        self._topology = topology
        self._replicas = replicas
        self._embedded = embedded

    def call(self, name: str, key: str, *arguments: str | bytes | int) -> Any:
        return self.send(key, (name, key, *arguments))[0]

    def text(self, name: str, key: str, *arguments: str) -> str | None:
        """Like `call`, for a reply that is a text. Returns None if it is missing or empty."""
        reply = self.call(name, key, *arguments)
        return reply.decode() if reply else None

    def fields(self, key: str) -> dict[str, bytes]:
        return as_dict(self.call("HGETALL", key))

    def send(self, key: str, *commands: RedisCommand) -> list[Any]:
        """Sends commands, in order and on one connection, to the primary that owns `key`."""
        return self._insist(self._follow, key, commands)

    def run(
        self, script: Script, keys: Sequence[str], *arguments: str | bytes | int, wait: bool = False
    ) -> Any:
        """Runs a script. With `wait`, returns once the replicas hold all that it saw or wrote."""
        rest = (len(keys), *keys, *arguments)
        try:
            return self._send_one(keys[0], ("EVALSHA", script.sha, *rest), wait)
        except errors.NoScriptError:
            return self._send_one(keys[0], ("EVAL", script.source, *rest), wait)

    def write(self, name: str, key: str, *arguments: str | bytes | int) -> Any:
        """Like `call`, for primary data: it waits for the replicas."""
        return self._send_one(key, (name, key, *arguments), wait=True)

    def update(
        self, key: str, field: str, change: Callable[[bytes], bytes], wait: bool = False
    ) -> bytes:
        """Stores and returns `change(value)`, and asks it again if another writer came first.

        An empty value stands for a field that the hash lacks. This works in a full Redis too.
        """
        while True:
            old = self.call("HGET", key, field) or b""
            new = change(old)
            if (new == old and not wait) or self.run(_SWAP, [key], field, old, new, wait=wait):
                return new

    def on_each_primary(self, *command: str | int) -> list[Any]:
        return self._insist(lambda: [node.send(command)[0] for node in self._topology.primaries()])

    def scan(self, pattern: str) -> Iterator[str]:
        """Yields each key that exists throughout the scan, at least once. Raises if keys move."""
        holdings = self._insist(self._topology.holdings)
        try:
            for node in holdings:
                yield from _scan(node, pattern)
        except _FAILURES as error:
            raise self._unavailable(error) from error
        if self._insist(self._topology.holdings) != holdings:
            raise Unavailable(
                "A slot moved, or a primary was replaced, while all keys were listed."
            )

    def require_no_failover(self) -> None:
        """Raises Unavailable if what was just read may have come from a replaced primary."""
        try:
            failing_over = self._topology.is_failing_over()
        except _FAILURES as error:
            raise self._unavailable(error) from error
        if failing_over:
            raise Unavailable("Redis is changing to another primary.")

    def _insist(self, attempt: Callable[..., _T], *arguments: Any) -> _T:
        """Tries again, briefly, while a connection is broken or a key's primary is changing."""
        give_up = 0.0
        try:
            for pause in _PAUSES:
                try:
                    return attempt(*arguments)
                except _MOVING:
                    give_up = give_up or time.monotonic() + _SECONDS_OF_RETRIES
                    self._refresh()
                    if time.monotonic() > give_up:
                        raise
                    time.sleep(pause)
            return attempt(*arguments)
        except errors.NoScriptError:
            raise
        except _FAILURES as error:
            raise self._unavailable(error) from error

    def _refresh(self) -> None:
        # The failure that led here says more than this one would.
        with suppress(*_FAILURES):
            self._topology.refresh()

    def _unavailable(self, error: Exception) -> Unavailable:
        failure = explain(error, self._embedded)
        # The replicas may have left because one of them is the primary now.
        if isinstance(error, _STRANDED) or failure.cause == "replicas":
            self._refresh()
        return failure

    def _follow(self, key: str, commands: Sequence[RedisCommand]) -> list[Any]:
        try:
            return self._topology.node_for(key).send(*commands)
        except errors.AskError as ask:
            node = self._topology.node_at(ask.host, ask.port)
            if isinstance(ask, errors.MovedError):
                raise
            # The slot is moving to that node, which serves only a command that follows ASKING.
            return node.send(*(c for command in commands for c in (("ASKING",), command)))[1::2]

    def _send_one(self, key: str, command: RedisCommand, wait: bool) -> Any:
        if not (wait and self._replicas):
            return self.send(key, command)[0]
        # WAIT covers only its own connection's writes. The barrier extends that to all earlier.
        barrier = ("EVAL", _BARRIER, 1, SCRATCH(tag_of(key)))
        waiting = ("WAIT", self._replicas, REPLICA_MILLISECONDS)
        reply, _, confirmed = self.send(key, command, barrier, waiting)
        if confirmed < self._replicas:
            self._refresh()
            detail = f"Only {confirmed} of {self._replicas} Redis replicas confirmed the write."
            raise Unavailable(detail, "replicas_behind", "replicas")
        return reply


def as_dict(pairs: list[Any]) -> dict[str, Any]:
    return {name.decode(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}


def _scan(shared: Node, pattern: str) -> Iterator[str]:
    # A cursor means nothing to another server, so a failover must break this connection.
    node, cursor = shared.apart(), b"0"
    try:
        while True:
            cursor, found = node.send(("SCAN", cursor, "MATCH", pattern, "COUNT", 1000))[0]
            yield from (key.decode() for key in found)
            if cursor == b"0":
                return
    finally:
        node.close()
