"""What the monitor has worked out from the entries that it has read.

The tree's edge and the players' tallies are in memory. What grows with the log is in SQLite: a key
for each entry, to catch one that is there twice and to find the result that a ruling is about.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby

from msgspec import DecodeError, Struct, json, msgpack

from service.cli.client.log.remote import Fault, RemoteLog
from service.results_log import entries
from service.results_log.entries import Result, Ruling
from service.results_log.merkle import leaf_hash, root_of
from service.results_log.notes import Checkpoint
from service.results_log.tiles import WIDTH, Edge, Tile, bundles_of

WINS, LOSSES, DRAWS, WARS_WON = range(4)
"""The figures of a tally."""

_KEY_DIGITS = 24
_TABLES = """
    PRAGMA journal_mode = OFF;
    PRAGMA synchronous = OFF;
    CREATE TABLE IF NOT EXISTS state (packed);
    CREATE TABLE IF NOT EXISTS bundles (number INTEGER PRIMARY KEY, root);
    CREATE TABLE IF NOT EXISTS entries (key PRIMARY KEY, place) WITHOUT ROWID;
    CREATE TABLE IF NOT EXISTS rulings (game, place, voided, PRIMARY KEY (game, place));
    CREATE TEMP TABLE new_entries (key, place);
"""
_NOTE_KEYS = "INSERT INTO new_entries SELECT value, ? + key FROM json_each(?)"
"""One statement for a whole bundle, since a statement for each entry would take most of a run."""
_TWICE = """
    SELECT min(place), max(place)
    FROM (SELECT key, place FROM entries UNION SELECT key, place FROM new_entries)
    GROUP BY key HAVING count(*) > 1
"""
_WITH_NO_RESULT = """
    SELECT rulings.place FROM rulings LEFT JOIN entries ON key = game
    WHERE rulings.place >= :start AND (entries.place IS NULL OR entries.place > rulings.place)
"""
_VOIDED_OR_PUT_BACK = """
    SELECT entries.place, newest.voided
    FROM (SELECT game, voided, max(place) FROM rulings WHERE place >= :start GROUP BY game) newest
    JOIN entries ON key = newest.game
    WHERE newest.voided != coalesce((
        SELECT voided FROM rulings WHERE game = newest.game AND place < :start ORDER BY place DESC
    ), 0)
    ORDER BY entries.place
"""


class _State(Struct, array_like=True, tag=1):
    league: str | None
    edge: Edge
    tallies: dict[str, list[int]]


class Ledger:
    """`league` is a league's digest, or None for all games. After a Fault, a ledger is spoilt."""

    def __init__(self, database: sqlite3.Connection, log: RemoteLog, league: str | None) -> None:
        self._database, self._log, self._league = database, log, league
        database.executescript(_TABLES)
        self.edge = Edge()
        self.tallies: dict[str, list[int]] = defaultdict(lambda: [0, 0, 0, 0])

    def resume(self, checkpoint: Checkpoint) -> bool:
        """Takes up what the database holds. Returns False if that is for another log or league."""
        for (packed,) in self._database.execute("SELECT packed FROM state"):
            state = msgpack.decode(packed, type=_State)
            if (state.league, state.edge.root) == (self._league, checkpoint.root):
                self.edge = state.edge
                self.tallies.update(state.tallies)
                return True
        return False

    def commit(self) -> None:
        state = _State(self._league, self.edge, self.tallies)
        self._database.execute("DELETE FROM state")
        self._database.execute("INSERT INTO state VALUES (?)", [msgpack.encode(state)])
        self._database.commit()

    def read_to(
        self, checkpoint: Checkpoint, on_entries: Callable[[int], None], mark: int
    ) -> bytes:
        """Reads on to the checkpoint, and checks its root. Returns the root at the size `mark`."""
        start, root_at_mark = self.edge.size, self.edge.root
        for tile, bundle in self._log.bundles(
            checkpoint.origin, bundles_of(start, checkpoint.size)
        ):
            new = bundle[self.edge.size - tile.number * WIDTH :]
            if 0 < (before_mark := mark - self.edge.size) <= len(new):
                root_at_mark = self.edge.grown(_leaves(new[:before_mark]))[0].root
            self._add(new)
            on_entries(len(new))
        if self.edge.root != checkpoint.root:
            raise Fault(
                "entries",
                "The entries that the service gives are not those that it has signed for: "
                "they do not lead to the checkpoint's root.",
            )
        self._require_each_once()
        self._apply_rulings(checkpoint.origin, start)
        return root_at_mark

    def _add(self, bundle: list[bytes]) -> None:
        start, keys, execute = self.edge.size, [], self._database.execute
        for place, content in enumerate(bundle, start):
            try:
                entry = entries.from_bytes(content)
                if isinstance(entry, Result):
                    keys.append(entry.game[:_KEY_DIGITS])
                    self._count(entry, 1)
                    continue
            except (DecodeError, ValueError, IndexError) as error:
                detail = f"Entry {place} cannot be read ({error}). A newer `war` may know its kind."
                raise Fault("entries", detail) from None
            # The colon keeps a ruling from taking this entry for a result.
            keys.append(f":{entry.key[:_KEY_DIGITS]}")
            if isinstance(entry, Ruling):
                ruling = (entry.game[:_KEY_DIGITS].lstrip(":"), place, entry.voided)
                execute("INSERT INTO rulings VALUES (?, ?, ?)", ruling)
        execute(_NOTE_KEYS, (start, json.encode(keys).decode()))
        self.edge, filled = self.edge.grown(_leaves(bundle))
        if filled:
            execute("INSERT INTO bundles VALUES (?, ?)", (start // WIDTH, filled[0].root))

    def _count(self, result: Result, sign: int) -> None:
        if self._league is None or self._league == result.league:
            for seat, player in enumerate(result.players):
                if player is not None:
                    tally = self.tallies[player]
                    if seat == result.winner:
                        tally[WINS] += sign
                    else:
                        tally[DRAWS if seat in result.drawn else LOSSES] += sign
                    tally[WARS_WON] += sign * result.wars_won[seat]

    def _require_each_once(self) -> None:
        execute = self._database.execute
        try:
            # In the keys' order, which is several times as quick as in the log's.
            execute("INSERT OR FAIL INTO entries SELECT key, place FROM new_entries ORDER BY key")
        except sqlite3.IntegrityError:
            first, second = execute(_TWICE).fetchone()
            detail = f"Entry {second} is for the same game, ruling or tournament as entry {first}."
            raise Fault("entries", detail) from None
        execute("DELETE FROM new_entries")

    def _apply_rulings(self, origin: str, start: int) -> None:
        """Takes out the games that the new rulings have voided, and puts back those that stand."""
        execute, new = self._database.execute, {"start": start}
        for (place,) in execute(_WITH_NO_RESULT, new):
            raise Fault("entries", f"Entry {place} rules on a game that has no result before it.")
        changes = groupby(execute(_VOIDED_OR_PUT_BACK, new), lambda change: change[0] // WIDTH)
        numbers = dict.fromkeys(place // WIDTH for place, _ in execute(_VOIDED_OR_PUT_BACK, new))
        for bundle, (_, some) in zip(self._read_again(origin, numbers), changes, strict=True):
            for place, voided in some:
                if isinstance(result := entries.from_bytes(bundle[place % WIDTH]), Result):
                    self._count(result, -1 if voided else 1)

    def _read_again(self, origin: str, numbers: Iterable[int]) -> Iterator[list[bytes]]:
        tiles = (Tile(None, n, min(WIDTH, self.edge.size - n * WIDTH)) for n in numbers)
        for tile, bundle in self._log.bundles(origin, tiles):
            query = "SELECT root FROM bundles WHERE number = ?"
            full = self._database.execute(query, [tile.number]).fetchone()
            if root_of(_leaves(bundle)) != (full[0] if full else root_of(self.edge.partial[0])):
                raise Fault("entries", f"The bundle {tile.path} is not what it was before.")
            yield bundle


def _leaves(bundle: list[bytes]) -> bytes:
    return b"".join(map(leaf_hash, bundle))
