"""The queries and replies of the feed's routes."""

from typing import Final, Literal

from marshmallow import fields, validate

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.games.history import PAGE
from events.schema.event_types import EVENT_TYPES
from service.api.http import fields as typed
from service.api.http.queries import MAX_WAIT, Query, page_size
from service.api.http.replies import Event
from service.api.http.shapes import flag, many, shape, text
from service.operations import exporting

NOW: Final = "now"


def cursor_or_now(text: str) -> Cursor | Literal["now"]:
    return NOW if text.strip().lower() == NOW else cursors.from_text(text)


class Feed(Query):
    cursor = typed.Parsed(cursor_or_now, load_default=None)
    limit = page_size(PAGE)
    type = fields.List(typed.choice(EVENT_TYPES), load_default=list)
    wait = fields.Float(validate=validate.Range(0, MAX_WAIT), load_default=0)


class AllEvents(Query):
    place = typed.position(exporting.PLACE, data_key="next", load_default=None)
    limit = typed.whole(1, exporting.LARGEST_PAGE, strict=False, load_default=PAGE)
    names = fields.Boolean(load_default=False)


FeedPage = shape("FeedPage", events=many(Event), cursor=text(), more=flag())
HistoryPage = shape(
    "HistoryPage",
    events=many(Event),
    next=text(null=True),
    damaged=many(text()),
    cursor=fields.String(),
)
