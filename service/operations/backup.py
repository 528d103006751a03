"""A backup of every primary key, with each partition as at one instant, taken while games go on.

The instant is the end of the feed when the backup starts. Streams only grow, so a game as it was
then is the game as it is now, less the events that the feed has gained since.
"""

from collections.abc import Callable, Iterator
from math import inf

from more_itertools import chunked, flatten
from msgspec import json
from msgspec.structs import replace

from events.consumers.cursor import BEGINNING, before, number
from events.consumers.feed import Entry
from events.consumers.groups import Positions
from events.errors import Damaged, NoSuchGame
from events.games import codec
from events.games.history import History
from events.redis import keys
from events.redis.keys import TOURNAMENTS, FeedName, Key
from events.redis.raw import StreamEntry
from events.schema.event_types import PlayerJoined
from events.schema.options import MAX_SEATS
from events.schema.people import HOST, People
from events.storage import Storage
from events.store.event_store import PAGE
from events.store.redis_store import entry_of
from service.handling.idempotency import RequestRecord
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
from service.results_log.store import LogStore
from service.tournaments.store import TournamentStore

NEWEST_BACKUP = "newest_backup"
"""Noted in the store once a backup is whole, with the time at which it began."""

_CUT_AT_THE_INSTANT = (
    keys.FEED,
    keys.GAME,
    keys.PEOPLE,
    keys.REQUEST,
    keys.METADATA,
    keys.JOURNAL,
    keys.JOURNAL_TEXTS,
    keys.JOURNAL_RECEIPTS,
    keys.LOG_HEAD,
    keys.LOG_TILES,
    keys.TOURNAMENT,
    keys.TOURNAMENT_NAMES,
    keys.TOURNAMENT_SECRETS,
)
"""These have code of their own below. Every other primary key is copied as it is."""


class Backup:
    def __init__(self, storage: Storage, log: LogStore, tournaments: TournamentStore) -> None:
        self._raw, self._store, self._metadata = storage.raw, storage.games, storage.metadata
        self._archive, self._feed, groups = storage.archive, storage.feed, storage.groups
        # The log, the tournaments, the journal and the games are cut in this order, since each may
        # rest on those after it.
        self._log_keys = log.copy(log.head())
        self._tournaments, self._their_feed = tournaments, groups.positions(TOURNAMENTS)
        self._journal_version = storage.journal.end()
        self._positions = [groups.positions(p) for p in range(self._metadata.partitions())]
        self._cursor = tuple(partition.end for partition in self._positions)
        self._their_place = self._their_feed.end
        self._first_later: dict[str, int] = {}
        """For each stream that has moved since the instant, its first version after it."""
        self.format = int(self._metadata.format())
        self.games = 0
        self.damaged: list[str] = []

    def frames(self, secret: str, on_game: Callable[[], None] = lambda: None) -> Iterator[Frame]:
        if secret:
            yield Secret(secret)
        for partition, positions in enumerate(self._positions):
            yield from self._feed_frames(partition, positions)
        yield from self._tournament_frames()
        for game in self._store.ids():
            yield from self._game(game)
            on_game()
        yield from self._requests()
        yield from self._journal()
        yield from (Hash(key, fields) for key, fields in self._log_keys)
        for kind in keys.ALL:
            if kind.role == "primary" and kind not in _CUT_AT_THE_INSTANT:
                yield from self._copies(kind)
        # Read again, since the keys that were copied as they are may be of a newer format by now.
        format = self._metadata.format().encode()
        fields = [b"partitions", b"%d" % len(self._positions), b"format", format]
        yield Hash(keys.METADATA(), fields)
        yield End(self.games)

    def _tournament_frames(self) -> Iterator[Frame]:
        if self._their_feed.end == BEGINNING:
            return
        yield from self._feed_frames(TOURNAMENTS, self._their_feed)
        for id in self._tournaments.ids():
            key = keys.TOURNAMENT(id)
            entries = list(flatten(self._raw.read_stream(key, BEGINNING, "+")))
            self._read_on_in_feed()
            if then := [e for e in entries if entry_of(e).version < self._first_later.get(id, inf)]:
                yield from (Entries(key, page) for page in chunked(then, PAGE))
                yield from (Hash(*stored) for stored in self._tournaments.stored_beside(id))

    def _journal(self) -> Iterator[Frame]:
        last = self._journal_version
        for entries in self._raw.read_stream(keys.JOURNAL(), BEGINNING, str(last)) if last else ():
            yield Entries(keys.JOURNAL(), entries)
        for key in (keys.JOURNAL_TEXTS(), keys.JOURNAL_RECEIPTS()):
            for fields in self._raw.read_hash(key):
                # One frame each, since an entry's receipts can take 64 KiB.
                pairs = chunked(fields, 2)
                yield from (Hash(key, pair) for pair in pairs if abs(int(pair[0])) <= last)

    def _copies(self, kind: Key) -> Iterator[Frame]:
        for key in self._raw.names(kind):
            if kind.type == "hash":
                yield from (Hash(key, fields) for fields in self._raw.read_hash(key))
            elif kind.type == "stream":
                yield from (
                    Entries(key, page) for page in self._raw.read_stream(key, BEGINNING, "+")
                )
            elif kind.type != "string":
                raise NotImplementedError(f"a backup has no frame for {kind.template}")
            elif expiring := self._raw.read_expiring(key):
                yield Expiring(key, *expiring)

    def _feed_frames(self, partition: FeedName, positions: Positions) -> Iterator[Frame]:
        start, end, progress = positions
        groups = {name: at.handled for name, at in progress.items()}
        key, position = keys.FEED(partition), start
        for entries in self._raw.read_stream(key, start, end) if end != BEGINNING else ():
            first = entries[0][0].decode()
            if number(first) != number(position) + 1:
                # Retention has overtaken the backup.
                start = before(first)
            yield Entries(key, entries)
            position = entries[-1][0].decode()
        yield FeedEnd(partition, start if position == end else end, end, groups)

    def _game(self, game: str) -> Iterator[Frame]:
        try:
            history = self._store.read(game)
        except (Damaged, NoSuchGame):
            self.damaged.append(game)
            yield from self._archived(game)
            return
        self._read_on_in_feed()
        version = self._version_then(game, history.version)
        self.games += version > 0
        if history.is_archived and version == history.version:
            yield from self._archived(game)
        elif version:
            game_keys = keys.of_game(game)
            yield from (Entries(game_keys.stream, page) for page in self._entries(history, version))
            people = history.people if version == history.version else _people_at(history, version)
            yield Hash(game_keys.people, [field.encode() for field in people.to_fields()])

    def _archived(self, game: str) -> Iterator[Frame]:
        if content := self._archive.get_bytes(game):
            yield Archived(game, content)

    def _entries(self, history: History, until: int) -> Iterator[list[StreamEntry]]:
        """Yields a stream's entries as they are stored, so a damaged game is copied exactly."""
        after, key = 0, keys.of_game(history.game).stream
        for page in self._raw.read_stream(key, BEGINNING, str(until)):
            yield page
            after = entry_of(page[-1]).version
        # The game may have been archived meanwhile.
        for events in chunked(history.events(after, until), PAGE):
            yield [(b"%d-0" % e.version, list(codec.encode(history.format, e))) for e in events]

    def _requests(self) -> Iterator[Frame]:
        """Yields the idempotency records, so a repeat after a restore is still not done twice."""
        for some in chunked(self._raw.names(keys.REQUEST), PAGE):
            found = {key: stored for key in some if (stored := self._raw.read_expiring(key))}
            self._read_on_in_feed()
            for key, (value, expires_at) in found.items():
                record = RequestRecord.from_bytes(value)
                last = self._version_then(record.subject, record.last)
                if last == record.last:
                    yield Expiring(key, value, expires_at)
                elif last >= record.first:
                    yield Expiring(
                        key, replace(record, last=last, done=False).to_bytes(), expires_at
                    )

    def _read_on_in_feed(self) -> None:
        for page in self._feed.pages(self._cursor):
            self._note_later(page.entries)
            self._cursor = page.cursor
        more = True
        while more:
            entries, self._their_place, more = self._feed.tournaments.read(
                self._their_place, PAGE, ()
            )
            self._note_later(entries)

    def _note_later(self, entries: list[Entry]) -> None:
        for entry in entries:
            if entry.game not in self._first_later:
                self._first_later[entry.game] = json.decode(entry.event)["version"]

    def _version_then(self, game: str, version_now: int) -> int:
        return min(version_now, self._first_later.get(game, version_now + 1) - 1)


def _people_at(history: History, version: int) -> People:
    """Returns the names and tokens of those who had a seat at this version."""
    lobby = (event.data for event in history.events(until=min(version, 1 + MAX_SEATS)))
    seats = {HOST} | {event.seat for event in lobby if isinstance(event, PlayerJoined)}
    return People(
        {seat: name for seat, name in history.people.names.items() if seat in seats},
        {token: seat for token, seat in history.people.tokens.items() if seat in seats},
    )
