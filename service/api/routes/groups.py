"""Routes for the feed's consumer groups."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any, TypedDict

from flask import Response
from marshmallow import ValidationError
from msgspec import Raw

from events.consumers import cursor as cursors
from events.consumers import pending
from events.consumers.feed import Feed
from events.consumers.groups import DELIVERY_ID, Delivery, Groups, GroupStatus
from events.schema.event_types import EVENT_TYPES
from events.schema.journal_events import GroupDeleted, GroupPut
from events.store.event_store import PAGE
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Reply, Routes
from service.api.http.schemas import Body, Query
from service.api.routes.feed import NOW, cursor_or_now
from service.handling.recorder import Recorder
from service.live.hub import Hub
from service.live.waiting import wait_for_deliveries

routes = Routes("Feed")
_add = partial(routes.add, roles=("feed", "admin"), refusals=[404])

_NAME = ("[A-Za-z0-9][A-Za-z0-9._:@-]{0,99}", "1 to 100 ASCII letters, digits and . _ : @ -")
_GROUP = "/v1/feed/groups/<name>"


def check_name(name: str) -> None:
    """For the name of a new group or webhook, which is in the path."""
    if not re.fullmatch(_NAME[0], name):
        raise ValidationError({"name": [f"Must be {_NAME[1]}."]})


class _DeliveryIds(typed.Few):
    """A thousand good ids are checked in one match, which is 20 times as quick."""

    _ALL = re.compile(f"(?:{DELIVERY_ID},)*")

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> list[Any]:
        if isinstance(value, list) and all(isinstance(id, str) for id in value):
            joined = ",".join([*value, ""])
            if joined.count(",") == len(value) and self._ALL.fullmatch(joined):
                return value
        return super()._deserialize(value, *arguments, **options)


_delivery_ids = partial(_DeliveryIds, typed.matching(DELIVERY_ID, "a delivery's id"), 0, PAGE)


class NewGroup(Body):
    examples = {
        "everything": ("Every event, from the oldest that is kept", {"ack_seconds": 60}),
        "results": (
            "Results from now on, parked after five attempts",
            {"cursor": NOW, "types": ["game_ended"], "max_attempts": 5},
        ),
    }

    ack_seconds = typed.whole(1, 86_400, metadata={"description": "It is 30 in a new group."})
    cursor = typed.Parsed(
        cursor_or_now,
        metadata={"description": "Starts the group here, or moves it. `now` is the feed's end."},
    )
    types = typed.Few(
        typed.choice(EVENT_TYPES), 0, 100, allow_none=True, metadata={"description": "Null is all."}
    )
    max_attempts = typed.whole(
        1,
        1_000_000,
        allow_none=True,
        metadata={"description": "After so many deliveries an event is parked. Null is no limit."},
    )


class Pull(Body):
    examples = {"ten": ("Up to ten deliveries", {"consumer": "worker-1", "limit": 10})}

    consumer = typed.matching(*_NAME, required=True)
    limit = typed.whole(1, PAGE, load_default=100)
    wait = typed.wait()
    ack = _delivery_ids(metadata={"description": "Deliveries to acknowledge first."})


class Acknowledgement(Body):
    examples = {"one": ("Put the ids that a pull gave in the list", {"ids": ["0:1798190000000-1"]})}

    ids = _delivery_ids(required=True)


class LimitQuery(Query):
    limit = typed.page_size()


class ParkedQuery(LimitQuery):
    cursor = typed.position(pending.PLACE, load_default=None)


GroupsView = TypedDict("GroupsView", {"groups": list[GroupStatus]})
Deliveries = TypedDict("Deliveries", {"deliveries": list[Delivery]})
ParkedDeliveries = TypedDict("ParkedDeliveries", {"deliveries": list[Delivery], "next": str | None})
Acknowledged = TypedDict("Acknowledged", {"acknowledged": int})
Retried = TypedDict("Retried", {"retried": int})


@_add("GET", "/v1/feed/groups", refusals=[])
def list_groups(groups: Groups) -> GroupsView:
    """Every group, by name."""
    return {"groups": [each for each in groups.statuses() if each.ack_seconds]}


@_add("PUT", _GROUP, status=[200, 201], body=NewGroup, body_required=False, refusals=[404, 410])
def put_group(
    context: RequestContext, feed: Feed, groups: Groups, recorder: Recorder, name: str
) -> Reply[GroupStatus]:
    """Make a durable consumer group, or change one. A setting that is left out stays."""
    check_name(name)
    settings = context.body()
    if settings.get("cursor") == NOW:
        settings["cursor"] = feed.end()
    is_new, moved = groups.put(name, **settings), "cursor" in settings
    # A consumer may put its group at every start, and that changes nothing worth an entry.
    if is_new or moved:
        recorder.record(GroupPut(name, moved), context.caller.actor)
    return Reply(groups.status(name), 201 if is_new else 200)


@_add("GET", _GROUP)
def show_group(groups: Groups, name: str) -> GroupStatus:
    """A group's lag and pending deliveries. `passed` says that it cannot go on from where it is."""
    return groups.status(name)


@_add("DELETE", _GROUP, status=[204])
def delete_group(context: RequestContext, groups: Groups, name: str) -> Response:
    """Delete a group and what it has parked, so that it no longer holds back retention."""
    groups.delete(name)
    context.record_if_room(GroupDeleted(name))
    return Response(status=204)


@_add("POST", f"{_GROUP}/pull", body=Pull, refusals=[404, 410], is_read=True)
def pull(context: RequestContext, hub: Hub, groups: Groups, name: str) -> Deliveries:
    """Take deliveries. One that is not acknowledged in time comes again, after new ones."""
    wanted = context.body()
    consumer, limit, wait = wanted["consumer"], wanted["limit"], wanted["wait"]
    found = groups.pull(name, consumer, limit, wanted.get("ack") or ())
    if wait and not found:
        found = wait_for_deliveries(hub, groups, name, consumer, limit, wait, context)
    return {"deliveries": found}


@_add("POST", f"{_GROUP}/ack", body=Acknowledgement)
def acknowledge(context: RequestContext, groups: Groups, name: str) -> Acknowledged:
    """Acknowledge deliveries, once their events are safely stored. Parked ones are discarded."""
    return {"acknowledged": groups.acknowledge(name, context.body()["ids"])}


@_add("GET", f"{_GROUP}/parked", query=ParkedQuery)
def list_parked(groups: Groups, name: str, cursor: str | None, limit: int) -> ParkedDeliveries:
    """Events that were delivered `max_attempts` times and never acknowledged."""
    found, more = pending.parked_page(groups.park_overdue(name), cursor, limit)
    deliveries = [Delivery(held.id, held.attempts, Raw(held.event)) for held in found]
    return {"deliveries": deliveries, "next": more and cursors.wrap(more)}


@_add("POST", f"{_GROUP}/parked/retry", idempotent=True)
def retry_parked(
    context: RequestContext, groups: Groups, now: Callable[[], int], name: str
) -> Retried:
    """Deliver the parked events again. Each has `max_attempts` anew."""
    counts = (each.retry_parked(now()) for each in groups.park_overdue(name))
    return {"retried": context.count_once(counts)}
