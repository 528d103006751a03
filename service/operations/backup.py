"""A backup of each partition at one instant, taken while games go on.

The instant is the end of the feed when the backup starts. Streams only grow, so a game as it was
then is the game as it is now, less the events that the feed has gained since.
"""

from collections.abc import Callable, Iterator

from more_itertools import flatten
from msgspec import json
from msgspec.structs import replace

from events.errors import Damaged, NoSuchGame
from events.redis import keys
from events.schema.event_types import PlayerJoined
from events.schema.options import MAX_SEATS
from events.schema.people import HOST, People
from events.store import codec, groups
from events.store.cursor import BEGINNING, before, number
from events.store.redis_store import History
from events.store.streams import PAGE
from service.accounts import accounts, keyring
from service.accounts.idempotency import RequestRecord
from service.operations.backup_file import (
    Archived,
    End,
    Entries,
    Expiring,
    FeedEnd,
    Frame,
    Hash,
    Secret,
)
from service.wiring import Services

HASHES = (
    keyring.KEYS,
    groups.SETTINGS,
    accounts.STAFF,
    accounts.PLAYER_TOKENS,
    accounts.NAMES,
    accounts.PLAYERS,
)
"""Players come after their names and tokens, so that neither points to a player who is missing."""


class Backup:
    def __init__(self, services: Services, on_game: Callable[[], None] = lambda: None) -> None:
        self._services = services
        self._redis = services.redis
        self._on_game = on_game
        self._first_later: dict[str, int] = {}
        self.games = 0
        self.damaged: list[str] = []

    def frames(self, secret: str) -> Iterator[Frame]:
        services = self._services
        positions = [services.groups.positions(p) for p in range(services.meta.partitions())]
        self._cursor = tuple(partition.end for partition in positions)
        if secret:
            yield Secret(secret)
        for partition, (start, end, members) in enumerate(positions):
            yield from self._feed(
                partition, start, end, {name: at.handled for name, at in members.items()}
            )
        for game in services.log.games():
            yield from self._game(game)
            self._on_game()
        yield from self._requests()
        for key in HASHES:
            yield from self._hash(key)
        yield Hash(keys.META, [b"partitions", b"%d" % len(positions)])
        yield End(self.games)

    def _feed(
        self, partition: int, start: str, end: str, members: dict[str, str]
    ) -> Iterator[Frame]:
        key, position = keys.feed(partition), start
        while end != BEGINNING and (
            entries := self._redis.call("XRANGE", key, f"({position}", end, "COUNT", PAGE)
        ):
            first = entries[0][0].decode()
            if number(first) != number(position) + 1:
                start = before(first)
            yield Entries(key, entries)
            position = entries[-1][0].decode()
        yield FeedEnd(partition, start if position == end else end, end, members)

    def _game(self, game: str) -> Iterator[Frame]:
        try:
            history = self._services.log.open(game)
        except (Damaged, NoSuchGame):
            self.damaged.append(game)
            if content := self._services.log.archive.get_bytes(game):
                yield Archived(game, content)
            return
        version = self._version_then(game, history.version)
        self.games += version > 0
        if history.packed and version == history.version:
            yield Archived(game, history.packed.to_bytes())
        elif version:
            game_keys = keys.of_game(game)
            yield from (Entries(game_keys.stream, page) for page in self._entries(history, version))
            people = history.people if version == history.version else _people_at(history, version)
            yield Hash(game_keys.people, [field.encode() for field in people.to_fields()])

    def _entries(self, history: History, until: int) -> Iterator[list[tuple[bytes, list[bytes]]]]:
        """As they are stored, so that a damaged game is kept just as it is."""
        after = 0
        while after < until:
            page = self._services.log.streams.entries(history.game, after, until) or [
                # The game has been archived meanwhile.
                (b"%d-0" % event.version, [codec.FIELD, codec.encode(event)])
                for event in history.events(after, min(after + PAGE, until))
            ]
            yield page
            after = codec.version_of(page[-1][0])

    def _version_then(self, game: str, version_now: int) -> int:
        for page in self._services.feed.pages(self._cursor):
            for entry in page.entries:
                if entry.game not in self._first_later:
                    self._first_later[entry.game] = json.decode(entry.event)["version"]
            self._cursor = page.cursor
        return min(version_now, self._first_later.get(game, version_now + 1) - 1)

    def _requests(self) -> Iterator[Frame]:
        """With these, a request that is repeated after a restore is still not done twice."""
        for key in flatten(map(self._redis.scan, ("war:{*}:request:*", "war:{*}:creates"))):
            value, expires_at = self._redis.send(key, ("GET", key), ("PEXPIRETIME", key))
            if value and ":request:" in key:
                record = RequestRecord.from_bytes(value)
                last = self._version_then(record.subject, record.last)
                if last < record.first:
                    continue
                if last < record.last:
                    value = replace(record, last=last, done=False).to_bytes()
            if value and expires_at > 0:
                yield Expiring(key, value, expires_at)

    def _hash(self, key: str) -> Iterator[Frame]:
        cursor = None
        while cursor != b"0":
            cursor, fields = self._redis.call("HSCAN", key, cursor or 0, "COUNT", PAGE)
            yield Hash(key, fields)


def _people_at(history: History, version: int) -> People:
    """A seat that was taken later must not keep its token."""
    lobby = history.events(until=min(version, 1 + MAX_SEATS))
    seats = {HOST} | {event.data.seat for event in lobby if isinstance(event.data, PlayerJoined)}
    return People(
        {seat: name for seat, name in history.people.names.items() if seat in seats},
        {token: seat for token, seat in history.people.tokens.items() if seat in seats},
    )
