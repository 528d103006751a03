"""Reading events from the service: all history up to a cursor, the feed after one, or one game."""

from collections.abc import Iterator, Sequence

from msgspec import Raw, Struct, json

from events.errors import Refused
from service.cli.client.http import Client
from service.cli.terminal import Failure
from service.read_ahead import fetched_ahead

_WAIT_SECONDS = 25


class FeedPage(Struct):
    events: list[Raw]
    cursor: str
    more: bool


class Place(Struct, gc=False):
    """Just enough of an event to tell which one it is."""

    game: str
    version: int
    type: str


class _HistoryPage(Struct):
    events: list[Raw]
    next: str | None
    damaged: list[str]
    cursor: str = ""


class _GamePage(Struct):
    events: list[Raw]
    next: int | None


place_of = json.Decoder(Place).decode


class HistoryReader:
    """All history up to one cursor of the feed, and nothing after it.

    The service's pages may run past their cursor. What the feed holds after it is left out.
    """

    def __init__(self, client: Client, names: bool, page_size: int | None = 10_000) -> None:
        self._client = client
        self._names = names
        self._page_size = page_size
        self.damaged: set[str] = set()
        try:
            self._page = self._fetch(None)
        except Refused as refusal:
            if refusal.code != "invalid_input":
                raise
            # An older service has only smaller pages.
            self._page_size = None
            self._page = self._fetch(None)
        self.cursor = self._read_to = self._page.cursor
        self._first_in_feed: dict[str, int] = {}
        """For each game that has moved since the cursor, its first version after it."""

    def pages(self) -> Iterator[list[Raw]]:
        for events in fetched_ahead(self._whole_pages()):
            # Only after the page: an event enters its game's stream and the feed at once, so
            # whatever the page holds from after the cursor is in the feed by now.
            self._read_feed()
            yield list(filter(self._is_before_cursor, events)) if self._first_in_feed else events

    def _whole_pages(self) -> Iterator[list[Raw]]:
        while True:
            yield self._page.events
            if self._page.next is None:
                return
            self._page = self._fetch(self._page.next)

    def _fetch(self, place: str | None) -> _HistoryPage:
        page = self._client.get_as(
            _HistoryPage, "/v1/history", next=place, limit=self._page_size, names=self._names
        )
        self.damaged.update(page.damaged)
        return page

    def _read_feed(self) -> None:
        try:
            for page in feed_pages(self._client, self._read_to):
                for event in map(place_of, page.events):
                    self._first_in_feed.setdefault(event.game, event.version)
                self._read_to = page.cursor
        except Refused as refusal:
            if refusal.code != "cursor_expired":
                raise
            raise Failure(
                "Retention overtook the export, so nothing could follow on from it. "
                "Raise WAR_FEED_SECONDS or WAR_FEED_CAP on the service, and export again."
            ) from None

    def _is_before_cursor(self, text: Raw) -> bool:
        event = place_of(text)
        first = self._first_in_feed.get(event.game)
        return first is None or event.version < first


def cursor_now(client: Client) -> str:
    """Returns the feed's cursor, for an export that reads no events."""
    return client.get_as(_HistoryPage, "/v1/history", limit=1).cursor


def feed_pages(
    client: Client, cursor: str | None, types: Sequence[str] = (), follow: bool = False
) -> Iterator[FeedPage]:
    """Yields the feed from the cursor until it has caught up, or with `follow` for ever."""
    # The first request does not wait, so that the service is known to be there.
    wait, more = 0, True
    while more or follow:
        yield (page := client.get_as(FeedPage, "/v1/feed", cursor=cursor, type=types, wait=wait))
        cursor, more, wait = page.cursor, page.more, _WAIT_SECONDS if follow else 0


def events_of(client: Client, game: str) -> list[Raw]:
    """Returns one game's events, or none if it is damaged or missing."""
    events: list[Raw] = []
    after: int | None = 0
    try:
        while after is not None:
            page = client.get_as(_GamePage, f"/v1/games/{game}/events", after=after)
            events, after = events + page.events, page.next
    except Refused as refusal:
        if refusal.code not in ("game_damaged", "game_not_found", "unknown_format"):
            raise
        return []
    return events
