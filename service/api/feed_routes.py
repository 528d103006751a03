"""Routes for analytics: the feed, its consumer groups, and all history."""

from functools import partial

from flask import Response
from marshmallow import ValidationError
from msgspec import Raw, json

from events.errors import Unavailable
from events.store import cursor as cursors
from events.store.cursor import Cursor
from projections.game.views import View
from service.api import bodies, fields, queries, replies
from service.api.context import RequestContext
from service.api.routing import (
    LAST_EVENT_ID,
    NDJSON,
    SSE,
    Routes,
    event_stream,
    preferred,
    raw,
    respond,
)
from service.live.follower import follow_feed, poll, read_feed

routes = Routes("Feed", "Every public event. These routes take a feed or admin token.")
_add = partial(routes.add, roles=("feed", "admin"))

CLOUDEVENTS = "application/cloudevents-batch+json"

_NEW_GROUP, _PULL, _ACKNOWLEDGEMENT = bodies.NewGroup(), bodies.Pull(), bodies.Acknowledgement()
_GROUP_NAME = fields.matching(*queries.NAME_OF_GROUP)


@_add(
    "GET",
    "/v1/feed",
    replies.FeedPage,
    query=queries.Feed,
    headers=[LAST_EVENT_ID],
    media=[NDJSON, SSE, CLOUDEVENTS],
    refusals=[410],
)
def read(
    context: RequestContext, cursor: Cursor | None, limit: int, type: list[str], wait: float
) -> Response:
    """Events after a cursor, or from the oldest that is kept.

    `Accept` chooses the form. The next cursor is also in the `Feed-Cursor` header, and in
    server-sent events it is each message's id.
    """
    hub, feed = context.services.hub, context.services.feed
    media_type = preferred(context, NDJSON, SSE, CLOUDEVENTS)
    if media_type == SSE:
        # An empty read, so that a cursor which has expired is refused before the stream starts.
        start = feed.read(_last_event_id(context) or cursor, 0).cursor
        return event_stream(context, follow_feed(hub, feed, start, limit, type))
    page = read_feed(hub, feed, cursor, limit, type, wait, context.admit)
    events, next_cursor = [entry.event for entry in page.entries], cursors.to_text(page.cursor)
    if media_type == NDJSON:
        response = raw(b"".join(event + b"\n" for event in events), NDJSON)
    elif media_type == CLOUDEVENTS:
        response = raw(
            json.encode([_cloud_event(json.decode(event)) for event in events]), CLOUDEVENTS
        )
    else:
        response = respond(
            {"events": list(map(Raw, events)), "cursor": next_cursor, "more": page.more}
        )
    response.headers["Feed-Cursor"] = next_cursor
    return response


@_add("GET", "/v1/history", replies.HistoryPage, query=queries.AllEvents)
def read_history(context: RequestContext, place: str | None, limit: int, names: bool) -> View:
    """Every event, however old, a game at a time.

    The first page has a feed `cursor`. The pages hold all events before it, and may hold some
    after it. `names=true` adds `personal`. `damaged` names games that could not be read.
    """
    exporter = context.services.exporter
    start = {"cursor": cursors.to_text(exporter.begin())} if place is None else {}
    events, more, damaged = exporter.page(place, limit, names)
    return {"events": events, "next": more and cursors.wrap(more), "damaged": damaged, **start}


@_add(
    "PUT",
    "/v1/feed/groups/<name>",
    replies.Group,
    status=[200, 201],
    body=bodies.NewGroup,
    body_required=False,
    refusals=[404, 410],
)
def put_group(context: RequestContext, name: str) -> Response:
    """Make a durable consumer group, or change one. A setting that is left out stays."""
    try:
        _GROUP_NAME.deserialize(name)
    except ValidationError as error:
        raise ValidationError({"name": error.messages}) from None
    settings = context.body(_NEW_GROUP, optional=True)
    is_new = context.services.groups.put(name, **settings)
    moved = settings["cursor"] is not None
    # A consumer may put its group at every start, and that changes nothing worth an entry.
    if is_new or moved:
        context.services.journal.record("group_put", context.caller.actor, group=name, moved=moved)
    return respond(show_group(context, name), 201 if is_new else 200)


@_add("GET", "/v1/feed/groups/<name>", replies.Group, refusals=[404])
def show_group(context: RequestContext, name: str) -> View:
    """A group's lag and pending deliveries. `passed` says that it cannot go on from where it is."""
    return context.services.groups.status(name)._asdict()


@_add("DELETE", "/v1/feed/groups/<name>", None, status=[204], refusals=[404])
def delete_group(context: RequestContext, name: str) -> Response:
    """Delete a group, so that it no longer holds back retention."""
    context.services.groups.delete(name)
    # Deleting a group is a way to free a full Redis, so it must not fail for want of room.
    try:
        context.services.journal.record("group_deleted", context.caller.actor, group=name)
    except Unavailable as failure:
        context.services.incidents.report(failure)
    return Response(status=204)


@_add(
    "POST", "/v1/feed/groups/<name>/pull", replies.Deliveries, body=bodies.Pull, refusals=[404, 410]
)
def pull(context: RequestContext, name: str) -> View:
    """Take deliveries. One that is not acknowledged in time comes again."""
    services, wanted = context.services, context.body(_PULL)
    fetch = partial(services.groups.pull, name, wanted["consumer"], wanted["limit"])
    deliveries = poll(
        services.hub, services.metadata.partitions(), wanted["wait"], fetch, context.admit
    )
    return {
        "deliveries": [
            {"id": id, "attempt": attempt, "event": Raw(event)} for id, attempt, event in deliveries
        ]
    }


@_add(
    "POST",
    "/v1/feed/groups/<name>/ack",
    replies.Acknowledged,
    body=bodies.Acknowledgement,
    refusals=[404],
)
def acknowledge(context: RequestContext, name: str) -> View:
    """Acknowledge deliveries, once their events are safely stored."""
    return {
        "acknowledged": context.services.groups.acknowledge(
            name, context.body(_ACKNOWLEDGEMENT)["ids"]
        )
    }


def _cloud_event(event: View) -> View:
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
        "data": event["data"],
    }


def _last_event_id(context: RequestContext) -> Cursor | None:
    text = context.http.headers.get("Last-Event-ID")
    try:
        return cursors.from_text(text) if text else None
    except ValueError as error:
        raise ValidationError({"Last-Event-ID": [str(error)]}) from None
