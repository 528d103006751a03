"""The bodies, queries and replies of consumer groups and webhooks."""

import re
from typing import Any, get_args

from marshmallow import ValidationError, fields, validate

from events.consumers import backlog
from events.consumers.groups import DELIVERY_ID
from events.games.history import PAGE
from events.schema.event_types import EVENT_TYPES
from events.schema.journal import DISPUTE_TYPES
from service.api.http import fields as typed
from service.api.http.bodies import Body
from service.api.http.queries import MAX_WAIT, Query, page_size
from service.api.http.replies import Event
from service.api.http.shapes import flag, many, number, one, shape, text, time
from service.api.openapi.unions import ref
from service.api.routes.feed_schemas import NOW, cursor_or_now
from service.webhooks import registry
from service.webhooks.hosts import MAX_URL

WEBHOOK_TYPES = (*EVENT_TYPES, *DISPUTE_TYPES)

_NAME = ("[A-Za-z0-9][A-Za-z0-9._:@-]{0,99}", "1 to 100 ASCII letters, digits and . _ : @ -")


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
    wait = fields.Float(validate=validate.Range(0, MAX_WAIT), load_default=0)


class Acknowledgement(Body):
    examples = {"one": ("Put the ids that a pull gave in the list", {"ids": ["0:1798190000000-1"]})}

    ids = _DeliveryIds(typed.matching(DELIVERY_ID, "a delivery's id"), 0, PAGE, required=True)


class NewWebhook(Body):
    examples = {
        "payouts": (
            "Results and rulings. The service must run with --webhook-hosts 127.0.0.1",
            {"url": "http://127.0.0.1:8001/webhook", "types": ["game_ended", "dispute_ruled"]},
        )
    }

    url = typed.text(required=True, metadata={"maxLength": MAX_URL})
    types = typed.Few(typed.choice(WEBHOOK_TYPES), 1, 100, required=True)


class Rotation(Body):
    examples = {"an_hour": ("The old secret signs too for an hour", {"overlap_seconds": 3600})}

    overlap_seconds = typed.whole(
        0,
        604_800,
        load_default=86_400,
        metadata={"description": "How long the old secret signs too. Take 0 if it has leaked."},
    )


class Limit(Query):
    limit = page_size(PAGE)


class Parked(Limit):
    cursor = typed.position(backlog.PLACE, load_default=None)


Group = shape(
    "Group",
    name=text(),
    ack_seconds=number(),
    types=fields.List(text(*EVENT_TYPES), required=True, allow_none=True),
    max_attempts=number(null=True),
    lag=number(),
    pending=number(),
    parked=number(),
    passed=flag(),
)
Groups = shape("Groups", groups=many(Group))
Delivery = shape("Delivery", id=text(), attempt=number(), event=one(Event))
Deliveries = shape("Deliveries", deliveries=many(Delivery))
ParkedDeliveries = shape("ParkedDeliveries", deliveries=many(Delivery), next=text(null=True))
Acknowledged = shape("Acknowledged", acknowledged=number())
Retried = shape("Retried", retried=number())
Discarded = shape("Discarded", discarded=number())

Webhook = shape(
    "Webhook",
    name=text(),
    url=text(),
    types=many(text(*WEBHOOK_TYPES)),
    state=text(*get_args(registry.State)),
    lag=number(),
    pending=number(),
    parked=number(),
    missed_at=time(null=True),
    paused_until=time(null=True),
    overlap_until=time(null=True),
)


class WebhookWithSecret(Webhook):  # type: ignore[misc,valid-type]
    secret = text()


Webhooks = shape("Webhooks", webhooks=many(Webhook))
WebhookDeliveries = shape(
    "WebhookDeliveries",
    deliveries=many(
        shape(
            "WebhookDelivery",
            id=text(),
            attempt=number(),
            error=text(null=True),
            due_at=time(null=True),
            event=fields.Raw(required=True, metadata={"allOf": [ref("WebhookEvent")]}),
        )
    ),
    next=text(null=True),
)
