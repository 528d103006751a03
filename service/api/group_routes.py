"""Routes for the feed's consumer groups."""

from functools import partial

from flask import Response
from marshmallow import ValidationError
from msgspec import Raw

from events.errors import Unavailable
from projections.game.views import View
from service.api import bodies, fields, queries, replies
from service.api.context import RequestContext
from service.api.routing import (
    Routes,
    respond,
)
from service.live.follower import poll

routes = Routes("Groups", "Durable readers of the feed. These routes take a feed or admin token.")
_add = partial(routes.add, roles=("feed", "admin"))

_NEW_GROUP, _PULL, _ACKNOWLEDGEMENT = bodies.NewGroup(), bodies.Pull(), bodies.Acknowledgement()
_GROUP_NAME = fields.matching(*queries.NAME_OF_GROUP)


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
