"""The event store that the service runs on. Each stream is a Redis stream, named by its key."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple, TypeAlias

from events.redis.client import RedisClient, Script
from events.store.event_store import PAGE, Conflict, Entry, Fields, Position

KeyCommand: TypeAlias = tuple[str, str, *tuple[str | bytes | int, ...]]
"""A Redis command's name, its key, and its arguments. The key has the stream's hash tag."""

_APPEND, _HEAD = Script(__name__, "append"), Script(__name__, "head")
_DELETED_END = Script(__name__, "deleted_end")


class Publication(NamedTuple):
    """The events' public form, for a feed that several streams share."""

    feed: str
    time: int
    subject: tuple[str, str]
    """A field and its value, which tell the feed's readers whose events these are."""
    messages: Sequence[tuple[str, bytes]]
    """Each event's type and text."""


class Attached(NamedTuple):
    """What a kind of stream keeps beside its events. It is part of the append's one script."""

    writes: Sequence[KeyCommand] = ()
    conditions: Sequence[KeyCommand] = ()
    """Reads, each followed by what it must give. Otherwise the append is a conflict."""
    lookups: Sequence[KeyCommand] = ()
    """Reads to make on a conflict, which saves the caller a round trip."""
    publication: Publication | None = None


class Head(NamedTuple):
    """A stream's newest entry, and what some lookups gave at the same instant."""

    entry: Entry | None
    found: list[Any]


class MovedOn(Conflict):
    def __init__(self, head: Head) -> None:
        self.head = head


_NOTHING = Attached()


class RedisEventStore:
    """Implements `EventStore`. An append returns once it is durable, on the replicas too."""

    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis

    def append(
        self,
        stream: str,
        expected: Position,
        events: Sequence[Fields],
        attached: Attached = _NOTHING,
    ) -> None:
        feed, time, subject, messages = attached.publication or (stream, 0, ("", ""), ())
        keys = [stream, feed]
        arguments: list[Any] = [*expected, time, *subject]
        for commands in (attached.conditions, attached.lookups, attached.writes):
            _pack(commands, keys, arguments)
        for fields, message in zip_longest(events, messages, fillvalue=()):
            arguments += (len(fields), *fields, *message)
        reply = self._redis.run(_APPEND, keys, *arguments, wait=True)
        if reply != 1:
            raise MovedOn(_head(reply))

    def read(self, stream: str, after: int = 0, until: int | None = None) -> list[Entry]:
        last = "+" if until is None else until
        return list(
            map(entry_of, self._redis.call("XRANGE", stream, after + 1, last, "COUNT", PAGE))
        )

    def head(
        self, stream: str, lookups: Sequence[KeyCommand] = (), replicated: bool = False
    ) -> Head:
        """With `replicated`, it returns only once the replicas hold all that it saw."""
        keys: list[str] = [stream]
        arguments: list[Any] = []
        _pack(lookups, keys, arguments)
        return _head(self._redis.run(_HEAD, keys, *arguments, wait=replicated))

    def deleted_end(self, stream: str) -> int | None:
        """Returns the highest version ever appended if it is gone. Redis remembers it even so."""
        last_id = self._redis.run(_DELETED_END, [stream])
        return entry_of((last_id, ())).version if last_id else None


def entry_of(reply: Any) -> Entry:
    """Reads an entry as Redis gives it. Its id is `<version>-0`."""
    return Entry(int(reply[0].partition(b"-")[0]), reply[1])


def _head(reply: list[Any]) -> Head:
    return Head(reply[0] and entry_of(reply[0]), reply[1:])


def _pack(commands: Sequence[KeyCommand], keys: list[str], arguments: list[Any]) -> None:
    arguments.append(len(commands))
    for name, key, *values in commands:
        keys.append(key)
        arguments += (name, len(values), *values)
