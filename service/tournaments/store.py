"""Tournaments in Redis: a stream for each, with its name and its secrets beside it."""

import secrets
from collections.abc import Iterator, Sequence
from contextlib import suppress

from more_itertools import unique_everseen
from msgspec import DecodeError, Struct, json

from events.errors import Refused
from events.games.history import OnRead
from events.redis import keys
from events.redis.client import RedisClient
from events.redis.keys import REQUEST_SECONDS, TOURNAMENTS
from events.schema.people import Personal
from events.schema.tournament_events import Recorded
from events.store.event_store import PAGE, Conflict, Entry, Position
from events.store.redis_store import Attached, KeyCommand, Publication, RedisEventStore
from events.turns import taking_turns
from service.handling.idempotency import Request, RequestRecord
from service.tournaments.decider import NoSuchTournament
from service.tournaments.state import Tournament

_NAMES, _SECRETS = keys.TOURNAMENT_NAMES(), keys.TOURNAMENT_SECRETS()
_PAYERS = keys.PAYERS(TOURNAMENTS)


class Secrets(Struct, frozen=True):
    """What no event shows: the draw's seed until the start, and who may act as the organiser."""

    seed: str
    token_digest: str
    partitions: int
    """The store's number of them at the creation, so that every node gives a game the same id."""


class DamagedTournament(Refused):
    def __init__(self, version: int) -> None:
        detail = f"Event {version} of this tournament is missing or unreadable. Restore a backup."
        super().__init__("tournament_damaged", detail)
        self.version = version


class TournamentStore:
    def __init__(self, redis: RedisClient) -> None:
        self._redis, self._store = redis, RedisEventStore(redis)

    def events(
        self, id: str, after: int = 0, until: int | None = None, on_read: OnRead | None = None
    ) -> Iterator[Recorded]:
        while entries := self._store.read(keys.TOURNAMENT(id), after, until):
            if on_read:
                on_read(len(entries))
            for entry in taking_turns(entries):
                after += 1
                if entry.version != after:
                    raise DamagedTournament(after)
                yield _decode(entry)
            if len(entries) < PAGE:
                return

    def newest(self, id: str) -> Recorded | None:
        """Returns a tournament's newest event, once the replicas hold it."""
        entry = self._store.head(keys.TOURNAMENT(id), replicated=True).entry
        return _decode(entry) if entry else None

    def append(
        self,
        before: Tournament | None,
        events: Sequence[Recorded],
        now: int,
        writes: Sequence[KeyCommand],
        request: Request,
        record: RequestRecord,
    ) -> None:
        """Stores and publishes the events, with the writes. Raises Conflict."""
        id, texts = events[0].tournament, list(map(json.encode, events))
        entries = [(b"event", text, b"append", secrets.token_bytes(8)) for text in texts]
        messages = [(event.type, text) for event, text in zip(events, texts, strict=True)]
        publication = Publication(keys.FEED(TOURNAMENTS), now, ("tournament", id), messages)
        conditions: list[KeyCommand] = []
        if request.id:
            key = keys.REQUEST(TOURNAMENTS, request.id)
            conditions.append(("GET", key, ""))
            writes = [*writes, ("SET", key, record.to_bytes(), "EX", REQUEST_SECONDS)]
        attached = Attached(writes, conditions, publication=publication)
        self._store.append(keys.TOURNAMENT(id), _position(before), entries, attached)

    def write_derived(self, state: Tournament, writes: Sequence[KeyCommand]) -> None:
        """Makes writes that follow from a state, unless the tournament has moved past it."""
        with suppress(Conflict):
            self._store.append(keys.TOURNAMENT(state.id), _position(state), [], Attached(writes))

    def ids(self) -> Iterator[str]:
        found = self._redis.scan(keys.TOURNAMENT.pattern)
        return unique_everseen(key.rpartition(":")[2] for key in found)

    def deleted_end(self, id: str) -> int | None:
        return self._store.deleted_end(keys.TOURNAMENT(id))

    def record_of(self, request: Request) -> RequestRecord | None:
        """Returns what an earlier try of the request did, once the replicas hold that."""
        stored = request.id and self._redis.write("GET", keys.REQUEST(TOURNAMENTS, request.id))
        return RequestRecord.matching(stored, request) if stored else None

    def update_record(self, request: Request, record: RequestRecord) -> None:
        if request.id:
            key = keys.REQUEST(TOURNAMENTS, request.id)
            self._redis.write("SET", key, record.to_bytes(), "XX", "KEEPTTL")

    def secrets_of(self, id: str) -> Secrets:
        if stored := self._redis.call("HGET", _SECRETS, id):
            return json.decode(stored, type=Secrets)
        raise NoSuchTournament

    def names(self, ids: Sequence[str]) -> list[Personal | None]:
        rows = self._redis.call("HMGET", _NAMES, *ids) if ids else []
        return [json.decode(row, type=Personal) if row else None for row in rows]

    def stored_beside(self, id: str) -> Iterator[tuple[str, list[bytes]]]:
        """Yields each hash that has a field for the tournament, and that field with its value."""
        for key in (_NAMES, _SECRETS):
            if value := self._redis.call("HGET", key, id):
                yield key, [id.encode(), value]

    def erase_name(self, id: str) -> None:
        self._redis.write("HDEL", _NAMES, id)

    def payer(self, id: str) -> str | None:
        """Who is charged for the tournament's games."""
        return self._redis.text("HGET", _PAYERS, id)


def beside(id: str, name: Personal, own: Secrets, payer: str | None) -> list[KeyCommand]:
    """Returns the writes that go with a tournament's first event."""
    writes: list[KeyCommand] = [("HSET", _NAMES, id, json.encode(name))]
    writes.append(("HSET", _SECRETS, id, json.encode(own)))
    return [*writes, ("HSET", _PAYERS, id, payer)] if payer else writes


def _decode(entry: Entry) -> Recorded:
    try:
        return json.decode(entry.fields[1], type=Recorded)
    except DecodeError as error:
        raise DamagedTournament(entry.version) from error


def _position(state: Tournament | None) -> Position:
    return Position(state.version, state.hash.encode()) if state else Position()
