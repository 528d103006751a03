"""Routes for analytics: the feed, and all history."""

from functools import partial
from typing import Literal

from flask import Response
from marshmallow import ValidationError
from msgspec import Raw, json

from events.consumers import cursor as cursors
from events.consumers.cursor import Cursor
from projections.game.views import View
from service.api.http.context import RequestContext
from service.api.http.routing import (
    LAST_EVENT_ID,
    NDJSON,
    SSE,
    Routes,
    event_stream,
    preferred,
    raw,
    respond,
)
from service.api.http.sections import FEED
from service.api.routes import feed_schemas
from service.live.waiting import follow_feed, read_feed

routes = Routes(FEED)
_add = partial(routes.add, roles=("feed", "admin"))

CLOUDEVENTS = "application/cloudevents-batch+json"


@_add(
    "GET",
    "/v1/feed",
    feed_schemas.FeedPage,
    query=feed_schemas.Feed,
    headers=[LAST_EVENT_ID],
    media=[NDJSON, SSE, CLOUDEVENTS],
    refusals=[410],
)
def read(
    context: RequestContext,
    cursor: Cursor | Literal["now"] | None,
    limit: int,
    type: list[str],
    wait: float,
) -> Response:
    """Events after a cursor, or from the oldest that is kept.

    `cursor=now` starts at the end. `Accept` chooses the form. The next cursor is also in the
    `Feed-Cursor` header, and in server-sent events it is each message's id.
    """
    hub, feed = context.services.hub, context.services.feed
    cursor = feed.end() if cursor == feed_schemas.NOW else cursor
    media_type = preferred(context, NDJSON, SSE, CLOUDEVENTS)
    if media_type == SSE:
        # An empty read, so that a cursor which has expired is refused before the stream starts.
        start = feed.read(_last_event_id(context) or cursor, 0).cursor
        return event_stream(context, follow_feed(hub, feed, start, limit, type, context))
    page = read_feed(hub, feed, cursor, limit, type, wait, context)
    events, next_cursor = [entry.event for entry in page.entries], cursors.to_text(page.cursor)
    if media_type == NDJSON:
        response = raw(b"\n".join([*events, b""]), NDJSON)
    elif media_type == CLOUDEVENTS:
        schemas = f"{context.http.url_root}v1/schemas"
        batch = [_cloud_event(json.decode(event), schemas) for event in events]
        response = raw(json.encode(batch), CLOUDEVENTS)
    else:
        response = respond(
            {"events": list(map(Raw, events)), "cursor": next_cursor, "more": page.more}
        )
    response.headers["Feed-Cursor"] = next_cursor
    return response


@_add("GET", "/v1/history", feed_schemas.HistoryPage, query=feed_schemas.AllEvents)
def read_history(context: RequestContext, place: str | None, limit: int, names: bool) -> View:
    """Every event, however old, a game at a time.

    The first page has a feed `cursor`. The pages hold all events before it, and may hold some
    after it. `names=true` adds `personal`. `damaged` names games that could not be read.
    """
    exporter = context.services.exporter
    start = {"cursor": cursors.to_text(exporter.begin())} if place is None else {}
    events, more, damaged = exporter.page(place, limit, names)
    return {"events": events, "next": more and cursors.wrap(more), "damaged": damaged, **start}


def _cloud_event(event: View, schemas: str) -> View:
    return {
        "specversion": "1.0",
        "id": event["hash"],
        "source": f"/v1/games/{event['game']}",
        "type": f"war.{event['type']}",
        "subject": event["game"],
        "time": event["time"],
        # It is compared as text.
        "sequence": f"{event['version']:010}",
        "datacontenttype": "application/json",
        "dataschema": f"{schemas}/{event['type']}",
        "data": event["data"],
    }


def _last_event_id(context: RequestContext) -> Cursor | None:
    text = context.http.headers.get("Last-Event-ID")
    try:
        return cursors.from_text(text) if text else None
    except ValueError as error:
        raise ValidationError({"Last-Event-ID": [str(error)]}) from None
