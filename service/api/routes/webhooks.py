"""Routes that set up webhooks, and show and resend what they could not deliver."""

from collections.abc import Iterable
from functools import partial
from heapq import nsmallest
from typing import Annotated, TypedDict

import httpx
from flask import Response
from marshmallow import ValidationError
from msgspec import Meta, Raw, structs

from events.consumers import cursor as cursors
from events.consumers import pending
from events.consumers.pending import Held, PendingDeliveries
from events.redis.upgrade import Upgrade
from events.schema import timestamps
from events.schema.journal_events import DeliveriesDiscarded, WebhookDeleted, WebhookPut
from events.schema.tournament_events import ANNOUNCED
from projections.game.views import Time
from service.api.http import fields as typed
from service.api.http.context import RequestContext
from service.api.http.routing import Reply, Routes, ref
from service.api.http.schemas import Body
from service.api.routes.groups import LimitQuery, ParkedQuery, Retried, check_name
from service.handling.recorder import Recorder
from service.webhooks.hosts import MAX_URL
from service.webhooks.registry import WEBHOOK_TYPES, Status, Webhook, Webhooks

routes = Routes("Webhooks")
_add = partial(routes.add, roles=("admin",), refusals=[404])

_WEBHOOK = "/v1/webhooks/<name>"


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


class WebhookWithSecret(Status, frozen=True):
    secret: str


class WebhookDelivery(TypedDict):
    id: str
    attempt: int
    error: str | None
    due_at: Time | None
    event: Annotated[Raw, Meta(extra_json_schema={"allOf": [ref("WebhookEvent")]})]


class WebhookDeliveries(TypedDict):
    deliveries: list[WebhookDelivery]
    next: str | None


WebhooksView = TypedDict("WebhooksView", {"webhooks": list[Status]})
Discarded = TypedDict("Discarded", {"discarded": int})


@_add("GET", "/v1/webhooks", refusals=[])
def list_webhooks(webhooks: Webhooks) -> WebhooksView:
    """Every webhook, by name."""
    return {"webhooks": webhooks.statuses()}


@_add("PUT", _WEBHOOK, status=[200, 201], body=NewWebhook, refusals=[404, 409])
def put_webhook(
    context: RequestContext, webhooks: Webhooks, recorder: Recorder, upgrade: Upgrade, name: str
) -> Reply[WebhookWithSecret]:
    """Make a webhook, which starts from now, or change and enable one.

    The URL's host must be in the operator's `--webhook-hosts`. A change keeps the secret, and all
    that has not been delivered.
    """
    check_name(name)
    body = context.body()
    try:
        url = webhooks.hosts.check(body["url"])
    except ValueError as error:
        raise ValidationError({"url": [str(error)]}) from None
    types = list(dict.fromkeys(body["types"]))
    if set(types) & set(ANNOUNCED):
        upgrade.require_newest_format()
    webhooks.reserve(name)
    # Journalled first, since a webhook gives out names. Only the host: a URL may hold a secret.
    recorder.record(WebhookPut(name, httpx.URL(url).host, types), context.caller.actor)
    webhook, is_new = webhooks.put(name, url, types)
    return Reply(_with_secret(webhooks, webhook), 201 if is_new else 200)


@_add("POST", f"{_WEBHOOK}/secret", body=Rotation, body_required=False, idempotent=True)
def rotate_webhook_secret(
    context: RequestContext, webhooks: Webhooks, recorder: Recorder, name: str
) -> WebhookWithSecret:
    """Give a webhook a new secret. For a while, each message is signed with the old one too.

    A repeat with the same `Idempotency-Key` changes nothing, and gives the secret as it stands.
    """
    body = context.body()
    request = context.request(f"/v1/webhooks/{name}/secret", body)
    old = webhooks.get(name)
    put = WebhookPut(name, httpx.URL(old.url).host, old.types, old.secret_id, **body)
    # A repeat gets the first try's entry. If the secret that it names is gone, nothing rotates.
    entry = recorder.record(put, context.caller.actor, request)
    rotated = webhooks.rotate(name, entry.data["replaced_secret"], body["overlap_seconds"])
    return _with_secret(webhooks, rotated)


@_add("GET", _WEBHOOK)
def show_webhook(webhooks: Webhooks, name: str) -> Status:
    """A webhook's state, and how many deliveries are pending and parked."""
    return webhooks.status(webhooks.get(name))


@_add("DELETE", _WEBHOOK, status=[204])
def delete_webhook(context: RequestContext, webhooks: Webhooks, name: str) -> Response:
    """Delete a webhook, and all that it has not delivered."""
    webhooks.delete(name)
    context.record_if_room(WebhookDeleted(name))
    return Response(status=204)


@_add("GET", f"{_WEBHOOK}/pending", query=LimitQuery)
def list_pending_deliveries(webhooks: Webhooks, name: str, limit: int) -> WebhookDeliveries:
    """The deliveries that are due soonest, each with why its last attempt failed."""
    waiting = (held for each in _queues(webhooks, name) for held in each.waiting(limit))
    return _shown(nsmallest(limit, waiting, key=lambda held: held.due or 0), None)


@_add("POST", f"{_WEBHOOK}/pending/retry", idempotent=True)
def retry_pending_deliveries(context: RequestContext, webhooks: Webhooks, name: str) -> Retried:
    """Send now what would wait more than 5 seconds for its next attempt, and end a pause."""
    return {"retried": context.count_once(webhooks.retry(webhooks.get(name), parked=False))}


@_add("GET", f"{_WEBHOOK}/parked", query=ParkedQuery)
def list_parked_deliveries(
    webhooks: Webhooks, name: str, cursor: str | None, limit: int
) -> WebhookDeliveries:
    """The deliveries that failed for a day, and are no longer tried."""
    return _shown(*pending.parked_page(_queues(webhooks, name), cursor, limit))


@_add("POST", f"{_WEBHOOK}/parked/retry", idempotent=True)
def retry_parked_deliveries(context: RequestContext, webhooks: Webhooks, name: str) -> Retried:
    """Send the parked deliveries again, each with a new day of retries, and end a pause."""
    return {"retried": context.count_once(webhooks.retry(webhooks.get(name), parked=True))}


@_add("DELETE", f"{_WEBHOOK}/parked")
def discard_parked_deliveries(context: RequestContext, webhooks: Webhooks, name: str) -> Discarded:
    """Give up on the parked deliveries."""
    discarded = sum(each.discard_parked() for each in _queues(webhooks, name))
    if discarded:
        context.record_if_room(DeliveriesDiscarded(name, discarded))
    return {"discarded": discarded}


def _with_secret(webhooks: Webhooks, webhook: Webhook) -> WebhookWithSecret:
    return WebhookWithSecret(**structs.asdict(webhooks.status(webhook)), secret=webhook.secret)


def _queues(webhooks: Webhooks, name: str) -> list[PendingDeliveries]:
    return webhooks.queues(webhooks.get(name))


def _shown(deliveries: Iterable[Held], more: str | None) -> WebhookDeliveries:
    views: list[WebhookDelivery] = [
        {
            "id": held.id,
            "attempt": held.attempts,
            "error": held.error or None,
            "due_at": None if held.due is None else timestamps.to_text(held.due),
            "event": Raw(held.event),
        }
        for held in deliveries
    ]
    return {"deliveries": views, "next": more and cursors.wrap(more)}
