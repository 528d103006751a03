"""Where entries come from. To add a kind of entry, write a `Source`, and list it in wiring.py."""

from collections.abc import Collection, Iterable
from typing import Protocol

from events.consumers.feed import Feed
from events.consumers.following import Page
from events.consumers.journal_source import JournalCursor, JournalSource
from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.store import GameStore
from events.journal import Journal
from events.redis.keys import TOURNAMENTS
from events.schema.event_types import GameEnded
from events.schema.journal_events import DisputeRuled
from events.schema.tournament_events import TournamentEnded
from projections.game import replay
from service.results_log.entries import Entry, end_of, result_of, ruling_of
from service.tournaments.store import DamagedTournament, TournamentStore


class Source(Protocol):
    """Says which subjects, such as games, have news, and works out a subject's entries."""

    name: str
    """One word. The log's cursor in the source is stored under it."""
    types: Collection[str]

    def read(self, cursor: str, limit: int, types: Collection[str]) -> Page[str, str]:
        """Returns the ids of subjects that may have new entries. Raises CursorExpired."""

    def start(self) -> str:
        """Returns the cursor to follow from, at first and whenever one has expired."""

    def earlier(self) -> Iterable[str]:
        """Yields the id of every subject that may have had its entry before `start`."""

    def entries(self, id: str) -> list[Entry] | None:
        """Returns all of a subject's entries so far, in order, or None if it cannot be read.

        It gives only what the replicas that are waited for have too.
        """


class _GamesEntries:
    """A game's result and then its rulings, whichever source has named the game."""

    def __init__(self, games: GameStore, journal: Journal) -> None:
        self._games, self._journal = games, journal

    def entries(self, id: str) -> list[Entry] | None:
        try:
            history = self._games.read(id, replicated=True)
            result = result_of(replay.current(history)) if history.ended else None
        except NoSuchGame:
            return []
        except (Damaged, Unavailable) as error:
            if isinstance(error, Unavailable) and error.cause != "wrong_type":
                raise
            # The standings leave such a game out as well, and `war doctor` names it.
            return None
        if result is None:
            return []
        rulings = list(self._journal.read([DisputeRuled.type], about=id))
        if rulings:
            self._journal.require_replicated(rulings[-1])
        return [result, *map(ruling_of, rulings)]


class EndedGames(_GamesEntries):
    name = "games"
    types: Collection[str] = (GameEnded.type,)

    def __init__(self, games: GameStore, journal: Journal, feed: Feed) -> None:
        super().__init__(games, journal)
        self._feed = feed

    def read(self, cursor: str, limit: int, types: Collection[str]) -> Page[str, str]:
        page = self._feed.read(tuple(cursor.split(",")), limit, types)
        return Page([entry.game for entry in page.entries], ",".join(page.cursor), page.more)

    def start(self) -> str:
        return ",".join(self._feed.end())

    def earlier(self) -> Iterable[str]:
        return self._games.ids()


class Rulings(_GamesEntries):
    name = "rulings"
    types: Collection[str] = (DisputeRuled.type,)

    def read(self, cursor: str, limit: int, types: Collection[str]) -> Page[str, str]:
        page = JournalSource(self._journal).read(JournalCursor.from_text(cursor), limit, types)
        return Page([each.data["game"] for each in page.entries], page.cursor.to_text(), page.more)

    def start(self) -> str:
        """The journal is never trimmed, so it is read from its beginning."""
        return JournalCursor(0).to_text()

    def earlier(self) -> Iterable[str]:
        return ()


class EndedTournaments:
    name = "tournaments"
    types: Collection[str] = (TournamentEnded.type,)

    def __init__(self, tournaments: TournamentStore, feed: Feed) -> None:
        self._tournaments, self._feed = tournaments, feed

    def read(self, cursor: str, limit: int, types: Collection[str]) -> Page[str, str]:
        page = self._feed.tournaments.read(cursor, limit, types)
        return Page([entry.game for entry in page.entries], page.cursor, page.more)

    def start(self) -> str:
        return self._feed.bounds(TOURNAMENTS)[1]

    def earlier(self) -> Iterable[str]:
        return self._tournaments.ids()

    def entries(self, id: str) -> list[Entry] | None:
        try:
            last = self._tournaments.newest(id)
        except DamagedTournament:
            return None
        return [end_of(last)] if last and last.type == TournamentEnded.type else []
