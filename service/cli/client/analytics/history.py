"""All history up to one cursor of the feed, and nothing after it."""

from collections.abc import Iterator

from events.errors import Refused
from projections.game.views import View
from service.cli.client.http import Client
from service.cli.terminal import Failure


class HistoryReader:
    """The service's pages may run past their cursor. What the feed holds after it is left out."""

    def __init__(self, client: Client, names: bool) -> None:
        self._client = client
        self._names = names
        self.damaged: set[str] = set()
        self._page = self._fetch(None)
        self.cursor: str = self._page["cursor"]
        self._read_to = self.cursor
        self._first_in_feed: dict[str, int] = {}
        """For each game that has moved since the cursor, its first version after it."""

    def pages(self) -> Iterator[list[View]]:
        while True:
            # Only after the page: an event enters its game's stream and the feed at once, so
            # whatever the page holds from after the cursor is in the feed by now.
            self._read_feed()
            yield [event for event in self._page["events"] if self._is_before_cursor(event)]
            if self._page["next"] is None:
                return
            self._page = self._fetch(self._page["next"])

    def _fetch(self, place: str | None) -> View:
        page: View = self._client.get("/v1/history", next=place, names=self._names)
        self.damaged.update(page["damaged"])
        return page

    def _read_feed(self) -> None:
        more = True
        while more:
            try:
                page = self._client.get("/v1/feed", cursor=self._read_to)
            except Refused as refusal:
                if refusal.code != "cursor_expired":
                    raise
                raise Failure(
                    "Retention overtook the export, so nothing could follow on from it. "
                    "Raise WAR_FEED_SECONDS or WAR_FEED_CAP on the service, and export again."
                ) from None
            for event in page["events"]:
                self._first_in_feed.setdefault(event["game"], event["version"])
            self._read_to, more = page["cursor"], page["more"]

    def _is_before_cursor(self, event: View) -> bool:
        first = self._first_in_feed.get(event["game"])
        return first is None or event["version"] < first
