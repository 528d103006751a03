"""The one way to follow a stream: read from a checkpoint, and commit the result with the next.

Projections and webhooks follow both the feed and the journal like this. Any number of workers may
follow for one consumer at once, since a commit from a checkpoint that has moved is refused.
"""

from collections.abc import Collection
from itertools import count
from typing import Generic, NamedTuple, Protocol, TypeVar

from events.errors import Refused

Item = TypeVar("Item")
Place = TypeVar("Place")


class Page(NamedTuple, Generic[Item, Place]):
    entries: list[Item]
    cursor: Place
    """Where to read on from."""
    more: bool


class CursorExpired(Refused):
    """The source no longer has what came after a place."""

    def __init__(self, detail: str, lost: bool) -> None:
        super().__init__("cursor_expired", detail)
        self.lost = lost
        """Whether a restore or a failover has lost the place itself. Otherwise it was trimmed."""


class Source(Protocol[Item, Place]):
    def read(self, cursor: Place, limit: int, types: Collection[str]) -> Page[Item, Place]:
        """Returns what comes after the cursor, of these types. Raises CursorExpired."""


class Consumer(Protocol[Item, Place]):
    types: Collection[str]
    limit: int

    def checkpoint(self) -> Place | None:
        """Returns the stored place, or None if the consumer takes no more for now."""

    def commit(self, start: Place, page: Page[Item, Place]) -> bool:
        """Stores what the page brings about together with its cursor, if still at `start`.

        Returns False if the checkpoint must be read again.
        """

    def recover(self, start: Place, expired: CursorExpired) -> None:
        """Moves the checkpoint to a place that the source has, or stops the consumer."""


def follow(source: Source[Item, Place], consumer: Consumer[Item, Place], pages: int = 0) -> bool:
    """Returns whether the consumer has caught up, in at most `pages` if that is given."""
    for _ in range(pages) if pages else count():
        if (start := consumer.checkpoint()) is None:
            break
        try:
            page = source.read(start, consumer.limit, consumer.types)
        except CursorExpired as expired:
            consumer.recover(start, expired)
            continue
        if page.cursor == start or (consumer.commit(start, page) and not page.more):
            return True
    return False
