"""Every event of every game, however old, in pages. The feed holds only the recent ones."""

from contextlib import suppress
from typing import NamedTuple

from msgspec import Raw, json

from events.consumers.cursor import Cursor
from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.store import GameStore
from events.schema.people import People
from projections import game_index
from projections.engine.runner import Runner
from projections.game.views import event_view
from projections.game_index import LISTED, UNLISTED, GameIndex

PLACE = rf"{game_index.POSITION}/[0-9]{{1,9}}"
"""A game's position in the index, and the last of its versions that was given out."""

LARGEST_PAGE = 10_000

_encode = json.Encoder().encode
_GAMES_AT_ONCE = 50
_PAST_THE_END = 10**9 - 1


class ExportPage(NamedTuple):
    events: list[Raw]
    """Each game's as JSON, with commas between. A whole page at once would hold others up."""
    place: str | None
    """Where the next page starts."""
    damaged: list[str]
    """Games that could not be read to their end."""


class Exporter:
    def __init__(self, store: GameStore, projections: Runner) -> None:
        self._store, self._projections = store, projections
        self._index = projections.models.live(GameIndex.name)

    def begin(self) -> Cursor:
        """Returns a feed cursor such that the pages will hold every event before it.

        That is the end of the feed, or else as far as the index of games has got: it cannot move
        while Redis takes no writes, or while it is being rebuilt.
        """
        with suppress(Unavailable):
            self._projections.follow()
        checkpoint = self._index.checkpoint()
        if checkpoint.cursor is None or checkpoint.broken:
            self._projections.require_current([GameIndex.name])
            checkpoint = self._index.checkpoint()
        return checkpoint.cursor or ()

    def page(self, place: str | None, limit: int, names: bool) -> ExportPage:
        """Returns events, newest game first, so new games cannot keep a reader from finishing."""
        position, _, given = (place or "").partition("/")
        # Just above its own position, so that the game which was left half read comes first.
        before = f"{position}~" if place else None
        games, more = game_index.find(
            self._index, [LISTED, UNLISTED], _GAMES_AT_ONCE, before=before
        )
        encoded: list[Raw] = []
        damaged = dict.fromkeys([] if place else self._index.skipped())
        for game in games:
            version = int(given) if game.position == position else 0
            views = []
            try:
                history = self._store.read(game.id)
                people = history.people if names else People()
                for event in history.events(version, version + limit):
                    version += 1
                    if event.version != version:
                        raise Damaged(game.id, version, "the event is missing")
                    views.append(event_view(event, people, False))
            except (Damaged, NoSuchGame):
                damaged[game.id] = None
            if views:
                encoded.append(Raw(memoryview(_encode(views))[1:-1]))
            if not (limit := limit - len(views)):
                return ExportPage(encoded, f"{game.position}/{version}", list(damaged))
        return ExportPage(encoded, more and f"{more}/{_PAST_THE_END}", list(damaged))
