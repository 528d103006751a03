"""Every event of every game, however old, in pages. The feed holds only the recent ones."""

from events.errors import NoSuchGame
from events.log import Log
from events.people import People
from projections import finder
from projections.shelf import Shelf
from projections.views import View, event_view

PLACE = rf"{finder.POSITION}/[0-9]{{1,9}}"
"""A game's position in the index, and the last of its versions that was given out."""

_GAMES_AT_ONCE = 50


def page(
    log: Log, shelf: Shelf, place: str | None, limit: int, names: bool
) -> tuple[list[View], str | None]:
    """Newest game first, so that games created meanwhile cannot keep the reader from finishing."""
    position, _, given = (place or "").partition("/")
    # Just above its own position, so that the game which was left half read comes first.
    before = f"{position}~" if place else None
    games, more = finder.find(
        shelf, [finder.LISTED, finder.UNLISTED], _GAMES_AT_ONCE, before=before
    )
    views: list[View] = []
    for game in games:
        after = int(given) if game.position == position else 0
        try:
            history = log.open(game.id)
        except NoSuchGame:
            continue
        events = list(history.events(after, after + limit - len(views)))
        views += [
            event_view(event, history.people if names else People(), secrets=False)
            for event in events
        ]
        place = f"{game.position}/{after + len(events)}"
        if len(views) == limit:
            return views, place
    return views, more and f"{more}/{10**9 - 1}"
