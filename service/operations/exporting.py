"""Every event of every game, however old, in pages. The feed holds only the recent ones."""

from typing import NamedTuple

from events.errors import Damaged, NoSuchGame
from events.schema.people import People
from events.store.redis_store import Log
from projections import game_index
from projections.game.views import View, event_view
from projections.shelf import Shelf

PLACE = rf"{game_index.POSITION}/[0-9]{{1,9}}"
"""A game's position in the index, and the last of its versions that was given out."""

_GAMES_AT_ONCE = 50
_PAST_THE_END = 10**9 - 1


class Page(NamedTuple):
    events: list[View]
    place: str | None
    """Where the next page starts."""
    damaged: list[str]
    """Games that could not be read to their end."""


def page(log: Log, shelf: Shelf, place: str | None, limit: int, names: bool) -> Page:
    """Newest game first, so that games created meanwhile cannot keep the reader from finishing."""
    position, _, given = (place or "").partition("/")
    # Just above its own position, so that the game which was left half read comes first.
    before = f"{position}~" if place else None
    games, more = game_index.find(
        shelf, [game_index.LISTED, game_index.UNLISTED], _GAMES_AT_ONCE, before=before
    )
    views: list[View] = []
    damaged = [] if place else shelf.damaged()
    for game in games:
        version = int(given) if game.position == position else 0
        try:
            history = log.open(game.id)
            people = history.people if names else People()
            for event in history.events(version, version + limit - len(views)):
                views.append(event_view(event, people, secrets=False))
                version = event.version
        except (Damaged, NoSuchGame):
            damaged.append(game.id)
        if len(views) == limit:
            return Page(views, f"{game.position}/{version}", damaged)
    return Page(views, more and f"{more}/{_PAST_THE_END}", damaged)
