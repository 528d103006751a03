"""Redis as the rest of the code sees it: commands and scripts by key, and one kind of failure."""

import time
from collections.abc import Iterator, Sequence
from hashlib import sha1
from importlib.resources import files
from typing import Any

from redis import exceptions as errors

from events.errors import Unavailable
from events.keys import META
from events.node import Command, Node
from events.topology import Topology

REPLICA_MILLISECONDS = 1000

_PAUSES = (0, 0.02, 0.1, 0.3)
_MOVING = (errors.ConnectionError, errors.MovedError, errors.TryAgainError, errors.ReadOnlyError)
_FAILURES = (errors.RedisError, errors.RedisClusterException)


class Script:
    """Lua source, joined from files in a package's `lua` folder."""

    def __init__(self, package: str, *names: str) -> None:
        folder = files(package) / "lua"
        self.source = "\n".join((folder / f"{name}.lua").read_text("utf-8") for name in names)
        self.sha = sha1(self.source.encode(), usedforsecurity=False).hexdigest()


class Store:
    """A command whose reply is lost is sent again, so every write must be safe to repeat."""

    def __init__(self, topology: Topology, replicas: int = 0) -> None:
        self._topology = topology
        self._replicas = replicas

    def call(self, name: str, key: str, *arguments: str | bytes | int) -> Any:
        return self.send(key, (name, key, *arguments))[0]

    def fields(self, key: str) -> dict[str, bytes]:
        return as_dict(self.call("HGETALL", key))

    def send(self, key: str, *commands: Command) -> list[Any]:
        """Send commands, in order and on one connection, to the primary that owns `key`."""
        try:
            for pause in _PAUSES:
                try:
                    return self._follow(key, commands)
                except errors.TimeoutError:
                    self._topology.refresh()
                    raise
                except _MOVING:
                    self._topology.refresh()
                    time.sleep(pause)
            return self._follow(key, commands)
        except errors.NoScriptError:
            raise
        except _FAILURES as error:
            raise _unavailable(error) from error

    def run(
        self, script: Script, keys: Sequence[str], *arguments: str | bytes | int, wait: bool = False
    ) -> Any:
        """Run a script. With `wait`, return once the replicas hold all that it saw or wrote."""
        after = self._barrier(keys[0]) if wait else ()
        try:
            replies = self.send(
                keys[0], ("EVALSHA", script.sha, len(keys), *keys, *arguments), *after
            )
        except errors.NoScriptError:
            replies = self.send(
                keys[0], ("EVAL", script.source, len(keys), *keys, *arguments), *after
            )
        return self._confirmed(replies) if after else replies[0]

    def write(self, name: str, key: str, *arguments: str | bytes | int) -> Any:
        """Like `call`, for primary data: it waits for the replicas."""
        after = self._barrier(key)
        replies = self.send(key, (name, key, *arguments), *after)
        return self._confirmed(replies) if after else replies[0]

    def on_each_primary(self, *command: str | int) -> list[Any]:
        try:
            return [node.send(command)[0] for node in self._topology.primaries()]
        except _FAILURES as error:
            raise _unavailable(error) from error

    def ping(self) -> None:
        try:
            self.on_each_primary("PING")
        except Unavailable:
            # A connection may only be stale, or its primary replaced. `call` mends both.
            self.call("EXISTS", META)
            self.on_each_primary("PING")

    def scan(self, pattern: str) -> Iterator[str]:
        """Every key that exists throughout the scan, at least once."""
        try:
            for node in self._topology.primaries():
                yield from _scan(node, pattern)
        except _FAILURES as error:
            raise _unavailable(error) from error

    def _follow(self, key: str, commands: Sequence[Command]) -> list[Any]:
        try:
            return self._topology.node_for(key).send(*commands)
        except errors.AskError as ask:
            node = self._topology.node_at(ask.host, ask.port)
            if isinstance(ask, errors.MovedError):
                raise
            # The slot is on its way there, and each command must say that it knows.
            return node.send(*(c for command in commands for c in (("ASKING",), command)))[1::2]

    def _barrier(self, key: str) -> tuple[Command, ...]:
        # WAIT covers only its own connection's writes. The SET extends that to all earlier ones.
        if not self._replicas:
            return ()
        barrier = key[: key.index("}") + 1] + ":barrier"
        return ("SET", barrier, 1, "EX", 1), ("WAIT", self._replicas, REPLICA_MILLISECONDS)

    def _confirmed(self, replies: list[Any]) -> Any:
        if replies[-1] < self._replicas:
            raise Unavailable(
                f"Only {replies[-1]} of {self._replicas} Redis replicas confirmed the write.",
                "replicas_behind",
            )
        return replies[0]


def as_dict(pairs: list[Any]) -> dict[str, Any]:
    return {name.decode(): value for name, value in zip(pairs[::2], pairs[1::2], strict=True)}


def _scan(node: Node, pattern: str) -> Iterator[str]:
    cursor = b"0"
    while True:
        cursor, found = node.send(("SCAN", cursor, "MATCH", pattern, "COUNT", 1000))[0]
        yield from (key.decode() for key in found)
        if cursor == b"0":
            return


def _unavailable(error: Exception) -> Unavailable:
    """The cause may hold addresses, so it is chained for the operator and kept from the text."""
    if isinstance(error, errors.OutOfMemoryError) or "OOM command not allowed" in str(error):
        return Unavailable("Redis is out of memory.", "store_full")
    return Unavailable("Redis is not available.")
