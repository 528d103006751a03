"""Routes that set up webhooks, and show and resend what they could not deliver."""

from collections.abc import Callable, Iterable
from functools import partial
from heapq import nsmallest

import httpx
from flask import Response
from marshmallow import ValidationError
from msgspec import Raw

from events.consumers import backlog
from events.consumers import cursor as cursors
from events.consumers.backlog import Backlog, Held
from events.journal import NewEntry
from events.schema import timestamps
from projections.game.views import View
from service.api.http.context import RequestContext
from service.api.http.routing import IDEMPOTENCY_KEY, Routes, respond
from service.api.http.sections import WEBHOOKS
from service.api.routes import delivery_schemas as schemas
from service.api.routes.groups import retried
from service.webhooks.registry import Webhook

routes = Routes(WEBHOOKS)
_add = partial(routes.add, roles=("admin",), refusals=[404])

_WEBHOOK = "/v1/webhooks/<name>"
_NEW_WEBHOOK, _ROTATION = schemas.NewWebhook(), schemas.Rotation()


@_add("GET", "/v1/webhooks", schemas.Webhooks, refusals=[])
def list_webhooks(context: RequestContext) -> View:
    """Every webhook, by name."""
    return {"webhooks": [status._asdict() for status in context.services.webhooks.statuses()]}


@_add(
    "PUT",
    _WEBHOOK,
    schemas.WebhookWithSecret,
    status=[200, 201],
    body=schemas.NewWebhook,
    refusals=[404, 409],
)
def put_webhook(context: RequestContext, name: str) -> Response:
    """Make a webhook, which starts from now, or change and enable one.

    The URL's host must be in the operator's `--webhook-hosts`. A change keeps the secret, and all
    that has not been delivered.
    """
    schemas.check_name(name)
    services, body = context.services, context.body(_NEW_WEBHOOK)
    try:
        url = services.webhooks.hosts.check(body["url"])
    except ValueError as error:
        raise ValidationError({"url": [str(error)]}) from None
    types = list(dict.fromkeys(body["types"]))
    services.webhooks.reserve(name)
    # First, since a webhook gives out names. The rest of its URL may be a secret.
    services.journal.record(
        "webhook_put", context.caller.actor, webhook=name, host=httpx.URL(url).host, types=types
    )
    webhook, is_new = services.webhooks.put(name, url, types)
    return respond(_with_secret(context, webhook), 201 if is_new else 200)


@_add(
    "POST",
    f"{_WEBHOOK}/secret",
    schemas.WebhookWithSecret,
    body=schemas.Rotation,
    body_required=False,
    headers=[IDEMPOTENCY_KEY],
)
def rotate_webhook_secret(context: RequestContext, name: str) -> View:
    """Give a webhook a new secret. For a while, each message is signed with the old one too.

    A repeat with the same `Idempotency-Key` changes nothing, and gives the secret as it stands.
    """
    services, body = context.services, context.body(_ROTATION, optional=True)
    request = context.request(f"/v1/webhooks/{name}/secret", body)

    def decide() -> NewEntry:
        webhook = services.webhooks.get(name)
        put = {"webhook": name, "host": httpx.URL(webhook.url).host, "types": webhook.types}
        rotation = {"replaced_secret": webhook.secret_id, **body}
        return NewEntry("webhook_put", context.caller.actor, put | rotation)

    # A repeat gets the first entry, which names a secret that has gone if that try got through.
    entry = services.journal.append(decide, request.id, request.body.hex())
    rotated = services.webhooks.rotate(name, entry.data["replaced_secret"], body["overlap_seconds"])
    return _with_secret(context, rotated)


@_add("GET", _WEBHOOK, schemas.Webhook)
def show_webhook(context: RequestContext, name: str) -> View:
    """A webhook's state, and how many deliveries are pending and parked."""
    webhooks = context.services.webhooks
    return webhooks.status(webhooks.get(name))._asdict()


@_add("DELETE", _WEBHOOK, None, status=[204])
def delete_webhook(context: RequestContext, name: str) -> Response:
    """Delete a webhook, and all that it has not delivered."""
    context.services.webhooks.delete(name)
    context.record_if_room("webhook_deleted", webhook=name)
    return Response(status=204)


@_add("GET", f"{_WEBHOOK}/pending", schemas.WebhookDeliveries, query=schemas.Limit)
def list_pending_deliveries(context: RequestContext, name: str, limit: int) -> View:
    """The deliveries that are due soonest, each with why its last attempt failed."""
    waiting = (held for each in _backlogs(context, name) for held in each.waiting(limit))
    return _shown(nsmallest(limit, waiting, key=lambda held: held.due or 0), None)


@_add("POST", f"{_WEBHOOK}/pending/retry", schemas.Retried, headers=[IDEMPOTENCY_KEY])
def retry_pending_deliveries(context: RequestContext, name: str) -> View:
    """Send now what would wait more than 5 seconds for its next attempt, and end a pause."""
    return _sent_now(context, name, Backlog.retry_waiting)


@_add("GET", f"{_WEBHOOK}/parked", schemas.WebhookDeliveries, query=schemas.Parked)
def list_parked_deliveries(
    context: RequestContext, name: str, cursor: str | None, limit: int
) -> View:
    """The deliveries that failed for a day, and are no longer tried."""
    return _shown(*backlog.parked_page(_backlogs(context, name), cursor, limit))


@_add("POST", f"{_WEBHOOK}/parked/retry", schemas.Retried, headers=[IDEMPOTENCY_KEY])
def retry_parked_deliveries(context: RequestContext, name: str) -> View:
    """Send the parked deliveries again, each with a new day of retries, and end a pause."""
    return _sent_now(context, name, Backlog.retry_parked)


@_add("DELETE", f"{_WEBHOOK}/parked", schemas.Discarded)
def discard_parked_deliveries(context: RequestContext, name: str) -> View:
    """Give up on the parked deliveries."""
    discarded = sum(each.discard_parked() for each in _backlogs(context, name))
    if discarded:
        context.record_if_room("deliveries_discarded", webhook=name, count=discarded)
    return {"discarded": discarded}


def _with_secret(context: RequestContext, webhook: Webhook) -> View:
    return {**context.services.webhooks.status(webhook)._asdict(), "secret": webhook.secret}


def _sent_now(context: RequestContext, name: str, retry: Callable[[Backlog, int], int]) -> View:
    webhooks = context.services.webhooks
    webhook = webhooks.get(name)
    reply = retried(context, webhooks.backlogs(webhook), retry)
    webhooks.pauses.lift(webhook.reader)
    return reply


def _backlogs(context: RequestContext, name: str) -> list[Backlog]:
    webhooks = context.services.webhooks
    return webhooks.backlogs(webhooks.get(name))


def _shown(deliveries: Iterable[Held], more: str | None) -> View:
    views = [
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
