"""Routes for the feed's consumer groups."""

from collections.abc import Callable
from functools import partial

from flask import Response
from msgspec import Raw

from events.consumers import backlog
from events.consumers import cursor as cursors
from events.consumers.backlog import Backlog
from projections.game.views import View
from service.api.http.context import RequestContext
from service.api.http.routing import IDEMPOTENCY_KEY, Routes, respond
from service.api.http.sections import FEED
from service.api.routes import delivery_schemas as schemas
from service.api.routes.feed_schemas import NOW
from service.live.waiting import pull_group

routes = Routes(FEED)
_add = partial(routes.add, roles=("feed", "admin"), refusals=[404])

_GROUP = "/v1/feed/groups/<name>"
_NEW_GROUP, _PULL, _ACKNOWLEDGEMENT = schemas.NewGroup(), schemas.Pull(), schemas.Acknowledgement()


@_add("GET", "/v1/feed/groups", schemas.Groups, refusals=[])
def list_groups(context: RequestContext) -> View:
    """Every group, by name."""
    groups = context.services.groups
    return {"groups": [status._asdict() for status in groups.statuses() if status.ack_seconds]}


@_add(
    "PUT",
    _GROUP,
    schemas.Group,
    status=[200, 201],
    body=schemas.NewGroup,
    body_required=False,
    refusals=[404, 410],
)
def put_group(context: RequestContext, name: str) -> Response:
    """Make a durable consumer group, or change one. A setting that is left out stays."""
    schemas.check_name(name)
    services, settings = context.services, context.body(_NEW_GROUP, optional=True)
    if settings.get("cursor") == NOW:
        settings["cursor"] = services.feed.end()
    is_new, moved = services.groups.put(name, **settings), "cursor" in settings
    # A consumer may put its group at every start, and that changes nothing worth an entry.
    if is_new or moved:
        services.journal.record("group_put", context.caller.actor, group=name, moved=moved)
    return respond(show_group(context, name), 201 if is_new else 200)


@_add("GET", _GROUP, schemas.Group)
def show_group(context: RequestContext, name: str) -> View:
    """A group's lag and pending deliveries. `passed` says that it cannot go on from where it is."""
    return context.services.groups.status(name)._asdict()


@_add("DELETE", _GROUP, None, status=[204])
def delete_group(context: RequestContext, name: str) -> Response:
    """Delete a group and what it has parked, so that it no longer holds back retention."""
    context.services.groups.delete(name)
    context.record_if_room("group_deleted", group=name)
    return Response(status=204)


@_add(
    "POST",
    f"{_GROUP}/pull",
    schemas.Deliveries,
    body=schemas.Pull,
    refusals=[404, 410],
    is_read=True,
)
def pull(context: RequestContext, name: str) -> View:
    """Take deliveries. One that is not acknowledged in time comes again, after new ones."""
    services, wanted = context.services, context.body(_PULL)
    consumer, limit, wait = wanted["consumer"], wanted["limit"], wanted["wait"]
    deliveries = pull_group(services.hub, services.groups, name, consumer, limit, wait, context)
    return {"deliveries": deliveries}


@_add("POST", f"{_GROUP}/ack", schemas.Acknowledged, body=schemas.Acknowledgement)
def acknowledge(context: RequestContext, name: str) -> View:
    """Acknowledge deliveries, once their events are safely stored. Parked ones are discarded."""
    ids = context.body(_ACKNOWLEDGEMENT)["ids"]
    return {"acknowledged": context.services.groups.acknowledge(name, ids)}


@_add("GET", f"{_GROUP}/parked", schemas.ParkedDeliveries, query=schemas.Parked)
def list_parked(context: RequestContext, name: str, cursor: str | None, limit: int) -> View:
    """Events that were delivered `max_attempts` times and never acknowledged."""
    found, more = backlog.parked_page(context.services.groups.park_overdue(name), cursor, limit)
    deliveries = [{"id": d.id, "attempt": d.attempts, "event": Raw(d.event)} for d in found]
    return {"deliveries": deliveries, "next": more and cursors.wrap(more)}


@_add("POST", f"{_GROUP}/parked/retry", schemas.Retried, headers=[IDEMPOTENCY_KEY])
def retry_parked(context: RequestContext, name: str) -> View:
    """Deliver the parked events again. Each has `max_attempts` anew."""
    return retried(context, context.services.groups.park_overdue(name), Backlog.retry_parked)


def retried(
    context: RequestContext, backlogs: list[Backlog], retry: Callable[[Backlog, int], int]
) -> View:
    services, request = context.services, context.request(context.http.path.rstrip("/"), None)
    counts = (retry(each, services.now()) for each in backlogs)
    return {"retried": services.repeats.count_once(request, partial(sum, counts))}
