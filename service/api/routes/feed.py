"""Routes for analytics: the feed, and all history."""

from functools import partial
from typing import Annotated, Any, Final, Literal, NotRequired, TypedDict

from flask import Response
from marshmallow import ValidationError, fields
from msgspec import Raw, json

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from events.consumers.feed import Feed
from events.schema.event_types import EVENT_TYPES
from events.store.event_store import PAGE
from projections.game.views import EventView, Time, one_of
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import (
    LAST_EVENT_ID,
    NDJSON,
    SSE,
    EncodedEvent,
    Reply,
    Routes,
    event_stream,
    preferred,
    raw,
)
from service.api.http.schemas import Query
from service.live.hub import Hub
from service.live.waiting import follow_feed, read_feed
from service.operations import exporting
from service.operations.exporting import Exporter

routes = Routes("Feed")
_add = partial(routes.add, roles=("feed", "admin"))

NOW: Final = "now"
CLOUDEVENTS = "application/cloudevents-batch+json"


def cursor_or_now(text: str) -> Cursor | Literal["now"]:
    return NOW if text.strip().lower() == NOW else cursors.from_text(text)


class FeedQuery(Query):
    cursor = typed.Parsed(cursor_or_now, load_default=None)
    limit = typed.page_size()
    type = fields.List(typed.choice(EVENT_TYPES), load_default=list)
    wait = typed.wait()


class AllEventsQuery(Query):
    place = typed.position(exporting.PLACE, data_key="next", load_default=None)
    limit = typed.whole(1, exporting.LARGEST_PAGE, strict=False, load_default=PAGE)
    names = fields.Boolean(load_default=False)


FeedPage = TypedDict("FeedPage", {"events": list[EncodedEvent], "cursor": str, "more": bool})


class HistoryPage(TypedDict):
    events: list[EncodedEvent]
    next: str | None
    damaged: list[str]
    cursor: NotRequired[str]


class CloudEvent(TypedDict):
    specversion: str
    id: str
    source: str
    type: Annotated[str, one_of(f"war.{type}" for type in EVENT_TYPES)]
    subject: str
    time: Time
    sequence: str
    datacontenttype: str
    dataschema: str
    data: dict[str, Any]


@_add(
    "GET",
    "/v1/feed",
    query=FeedQuery,
    headers=[LAST_EVENT_ID],
    media=[NDJSON, SSE, CLOUDEVENTS],
    refusals=[410],
)
def read(
    context: RequestContext,
    hub: Hub,
    feed: Feed,
    cursor: Cursor | Literal["now"] | None,
    limit: int,
    type: list[str],
    wait: float,
) -> Reply[FeedPage] | Response:
    """Events after a cursor, or from the oldest that is kept.

    `cursor=now` starts at the end. `Accept` chooses the form. The next cursor is also in the
    `Feed-Cursor` header, and in server-sent events it is each message's id.
    """
    cursor = feed.end() if cursor == NOW else cursor
    media_type = preferred(context, NDJSON, SSE, CLOUDEVENTS)
    if media_type == SSE:
        # An empty read, so that a cursor which has expired is refused before the stream starts.
        start = feed.read(last_event_id(context) or cursor, 0).cursor
        return event_stream(context, follow_feed(hub, feed, start, limit, type, context))
    page = read_feed(hub, feed, cursor, limit, type, wait, context)
    events, next_cursor = [entry.event for entry in page.entries], cursors.to_text(page.cursor)
    headers = {"Feed-Cursor": next_cursor}
    if media_type == NDJSON:
        return raw(b"\n".join([*events, b""]), NDJSON, headers)
    if media_type == CLOUDEVENTS:
        schemas = f"{context.http.url_root}v1/schemas"
        batch = [_cloud_event(json.decode(event), schemas) for event in events]
        return raw(json.encode(batch), CLOUDEVENTS, headers)
    body: FeedPage = {"events": list(map(Raw, events)), "cursor": next_cursor, "more": page.more}
    return Reply(body, 200, headers)


@_add("GET", "/v1/history", query=AllEventsQuery)
def read_history(exporter: Exporter, place: str | None, limit: int, names: bool) -> HistoryPage:
    """Every event, however old, a game at a time.

    The first page has a feed `cursor`. The pages hold all events before it, and may hold some
    after it. `names=true` adds `personal`. `damaged` names games that could not be read.
    """
    start = cursors.to_text(exporter.begin()) if place is None else None
    events, more, damaged = exporter.page(place, limit, names)
    page: HistoryPage = {"events": events, "next": more and cursors.wrap(more), "damaged": damaged}
    return page if start is None else {**page, "cursor": start}


def _cloud_event(event: EventView, schemas: str) -> CloudEvent:
    return {
        "specversion": "1.0",
        "id": event["hash"],
        "source": f"/v1/games/{event['game']}",
        "type": f"war.{event['type']}",
        "subject": event["game"],
        "time": event["time"],
        # Padded, since CloudEvents compares sequences as text.
        "sequence": f"{event['version']:010}",
        "datacontenttype": "application/json",
        "dataschema": f"{schemas}/{event['type']}",
        "data": event["data"],
    }


def last_event_id(context: RequestContext) -> Cursor | None:
    text = context.http.headers.get("Last-Event-ID")
    try:
        return cursors.from_text(text) if text else None
    except ValueError as error:
        raise ValidationError({"Last-Event-ID": [str(error)]}) from None
