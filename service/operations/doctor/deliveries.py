"""Checks on what webhooks and consumer groups have not been able to take."""

from collections.abc import Iterator

import httpx

from events.consumers.groups import Groups
from service.webhooks.registry import Status, Webhooks


def check_webhooks(webhooks: Webhooks) -> Iterator[str]:
    for status in webhooks.statuses():
        yield from (f"The webhook {status.name} {trouble}" for trouble in _troubles(status))


def check_groups(groups: Groups) -> Iterator[str]:
    for status in groups.statuses():
        parked = f"/v1/feed/groups/{status.name}/parked"
        if status.parked:
            yield (
                f"The group {status.name} has parked events: {status.parked:,}. GET {parked} "
                f"lists them. Mend the consumer, then POST {parked}/retry."
            )


def _troubles(status: Status) -> Iterator[str]:
    path = f"/v1/webhooks/{status.name}"
    if status.state == "blocked":
        # The rest of its URL may be a secret.
        host = httpx.URL(status.url).netloc.decode()
        yield (
            f"sends nothing, since {host} is not in --webhook-hosts. "
            f"Restart the service with that host listed, or DELETE {path}."
        )
    if status.state == "disabled":
        yield f"is disabled, since its receiver answered 410. PUT {path} again, or DELETE it."
    if status.parked:
        yield (
            f"has parked deliveries: {status.parked:,}. GET {path}/parked says why. "
            f"Mend the receiver, then POST {path}/parked/retry."
        )
    if status.missed_at:
        yield (
            f"missed events that the feed dropped, last at {status.missed_at}. "
            f"Catch up with `war export`, then PUT {path} again."
        )
