"""The repository for an aggregate that needs nothing but its events, on any event store."""

import secrets
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, Generic

from msgspec import Struct, convert, json, to_builtins

from events.redis import keys
from events.schema import timestamps
from events.schema.chain import link
from events.schema.digests import canonical
from events.store.event_store import EventStore, Position
from service.handling.decider import Decider, State


class StreamRepository(Generic[State]):
    """Keeps events as hash-chained JSON. `event_types` is a union of tagged msgspec Structs."""

    def __init__(self, store: EventStore, name: str, event_types: Any) -> None:
        self._store, self._name, self._event_types = store, name, event_types
        self._version, self._hash = 0, ""

    def events(self) -> Iterator[Any]:
        """Yields the stream's events, oldest first. `append` goes on after the last one yielded."""
        self._version, self._hash = 0, ""
        while entries := self._store.read(keys.STREAM(self._name), self._version):
            for entry in entries:
                stored = json.decode(entry.fields[1])
                self._version, self._hash = entry.version, stored["hash"]
                yield convert(stored["event"], self._event_types)

    def load(self, decider: Decider[State, Any, Any]) -> State:
        return reduce(decider.evolve, self.events(), decider.initial_state)

    def append(self, events: Sequence[Struct]) -> None:
        time, hash, entries = timestamps.to_text(timestamps.now()), self._hash, []
        for version, event in enumerate(events, self._version + 1):
            body = {
                "stream": self._name,
                "version": version,
                "time": time,
                "event": to_builtins(event),
            }
            hash = link(hash, canonical(body))
            entries.append(
                (b"event", json.encode({**body, "hash": hash}), b"append", secrets.token_bytes(8))
            )
        expected = Position(self._version, self._hash.encode())
        self._store.append(keys.STREAM(self._name), expected, entries)
        self._version, self._hash = self._version + len(entries), hash
