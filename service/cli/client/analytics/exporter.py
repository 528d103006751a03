"""Fills tables from the service: with all history, or with what is new since a checkpoint."""

from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Literal, get_args

from more_itertools import chunked, consume, side_effect
from msgspec import Raw, Struct

from events.errors import Refused
from events.schema.event_types import GameEnded
from service.cli.client.analytics import history, tables
from service.cli.client.analytics.columns import Columns, Row, event_columns, event_rows
from service.cli.client.analytics.formats import Write
from service.cli.client.analytics.matches import Matches
from service.cli.client.analytics.rulings import Rulings
from service.cli.client.http import Client
from service.read_ahead import fetched_ahead

Table = Literal["events", "games", "rounds", "players", "rulings", "matches"]
TABLES: tuple[Table, ...] = get_args(Table)
USUAL_TABLES: tuple[Table, ...] = ("events", "games", "rounds", "players")
"""What a folder gets unless its tables are named."""

_BATCH = 1000
_EVERY_COLUMN = event_columns(later=True, names=True)


class Layout(Struct, frozen=True):
    """What the user has asked of the files."""

    names: bool = False
    all_columns: bool = False
    nested: bool = False
    bom: bool = False

    def columns(self, table: str) -> Columns:
        if table == "events":
            return event_columns(self.all_columns, self.names)
        return tables.columns_of(table, self.names)


class Checkpoint(Struct, frozen=True, omit_defaults=True):
    """How far an export has read."""

    cursor: str
    ruling: str
    """The hash of the newest ruling, or nothing if there was none."""
    tournaments: list[str] = []
    """Those whose matches have been written for good. No cursor says which have ended since."""


class Exporter:
    """One run of an export. `writers` has a function for each table that is wanted."""

    checkpoint: Checkpoint
    """Where the run ended."""

    def __init__(
        self,
        client: Client,
        layout: Layout,
        writers: Mapping[str, Write],
        on_events: Callable[[int], None],
    ) -> None:
        self._client, self._layout, self._writers = client, layout, writers
        self._on_events = on_events
        self._of_games = writers.keys() & {"games", "rounds", "players"}
        self._waiting: dict[str, list[Row]] = {table: [] for table in writers}
        self._rulings = Rulings()
        if writers.keys() & {"games", "players", "rulings", "matches"}:
            self._rulings.read(client)
        self.rows = dict.fromkeys(writers, 0)
        self.damaged: set[str] = set()

    def write(self, start: Checkpoint | None = None, ended_only: bool = False) -> None:
        """Writes what is new since `start`, or else all history.

        With `ended_only`, a game that goes on is only in `events`, and a tournament in no table.
        """
        ruling = start.ruling if start else ""
        if ruling not in self._rulings.versions:
            raise Refused("cursor_expired", "A restore or a failover has lost rulings.")
        if "rulings" in self._writers:
            self._add("rulings", self._rulings.rows_since(ruling))
        tournaments = self._add_matches(start, ended_only) if "matches" in self._writers else []
        if self._writers.keys() <= {"rulings", "matches"}:
            cursor = history.cursor_now(self._client)
        else:
            cursor = self._add_since(start) if start else self._add_all(ended_only)
        for table, rows in self._waiting.items():
            if rows:
                self._writers[table](rows)
        self.checkpoint = Checkpoint(cursor, self._rulings.newest, tournaments)

    def _add_matches(self, start: Checkpoint | None, ended_only: bool) -> list[str]:
        """Returns the tournaments that are over. A ruling brings the row of its match again."""
        matches = Matches(self._client, self._rulings, self._layout.names)
        known = start.tournaments if start else []
        changed = self._rulings.changed_since(start.ruling) if start else ()
        for rows in chain(matches.rows(known, ended_only), matches.rows_again(known, changed)):
            self._add("matches", rows)
        self.damaged |= matches.damaged
        return sorted(matches.over)

    def _add_all(self, ended_only: bool) -> str:
        reader = history.HistoryReader(self._client, self._layout.names)
        reader.damaged |= self.damaged
        self.damaged = reader.damaged
        pages = side_effect(self._add_events, reader.pages())
        if self._of_games:
            rows = chain.from_iterable(event_rows(page, _EVERY_COLUMN) for page in pages)
            for game, group in groupby(rows, attrgetter("game")):
                events = list(group)
                if not ended_only or events[-1].type == GameEnded.type:
                    self._add_game(game, events, self._of_games)
        consume(pages)
        return reader.cursor

    def _add_since(self, start: Checkpoint) -> str:
        """Adds the events after the checkpoint, and the games that have ended since.

        A game that a ruling has changed gets its rows in `games` and `players` again.
        """
        cursor, changed = start.cursor, self._rulings.changed_since(start.ruling)
        types = () if "events" in self._writers else [GameEnded.type]
        for page in fetched_ahead(history.feed_pages(self._client, cursor, types)):
            self._add_events(page.events)
            for event in map(history.place_of, page.events) if self._of_games else ():
                if event.type == GameEnded.type:
                    self._fetch_game(event.game, self._of_games)
                    changed.discard(event.game)
            cursor = page.cursor
        for game in sorted(changed):
            self._fetch_game(game, self._of_games - {"rounds"})
        return cursor

    def _add_events(self, events: list[Raw]) -> None:
        self._on_events(len(events))
        if "events" in self._writers:
            to_rows = partial(event_rows, columns=self._layout.columns("events"))
            for batch in chunked(events, _BATCH):
                self._add("events", batch if self._layout.nested else to_rows(batch))

    def _fetch_game(self, game: str, wanted: Collection[str]) -> None:
        events = history.events_of(self._client, game)
        self._add_game(game, event_rows(events, _EVERY_COLUMN), wanted)

    def _add_game(self, game: str, events: Sequence[Row], wanted: Collection[str]) -> None:
        try:
            rows = tables.tables_of(events, self._rulings.of(game), self._layout.names)
        except (LookupError, TypeError, ValueError):
            self.damaged.add(game)
        if game not in self.damaged:
            for table in wanted:
                self._add(table, rows[table])

    def _add(self, table: str, rows: Sequence[Row]) -> None:
        self.rows[table] += len(rows)
        self._waiting[table] += rows
        if len(self._waiting[table]) >= _BATCH:
            self._writers[table](self._waiting[table])
            self._waiting[table] = []
