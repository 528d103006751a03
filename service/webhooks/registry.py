"""The webhooks that an admin has set up, and how each one stands."""

import secrets
from base64 import b64encode
from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Literal, get_args

from msgspec import Struct, json
from msgspec.structs import replace

from events.consumers import pending
from events.consumers.groups import SUBSCRIPTION
from events.consumers.pending import PendingDeliveries
from events.consumers.subscription import Start, Subscriptions
from events.errors import Refused
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.schema import timestamps
from events.schema.digests import digest
from events.schema.event_types import EVENT_TYPES
from events.schema.ids import random_id
from events.schema.journal import DISPUTE_TYPES
from events.schema.tournament_events import ANNOUNCED
from projections.game.views import Time, one_of
from service.webhooks.hosts import AllowedHosts
from service.webhooks.pauses import Pauses

WEBHOOK_TYPES = (*EVENT_TYPES, *DISPUTE_TYPES, *ANNOUNCED)
MAX_WEBHOOKS = 20
"""Few, since every webhook reads the whole feed."""

State = Literal["active", "disabled", "blocked"]
"""A receiver's 410 disables a webhook. It is blocked while its host is not listed."""
Failure = Literal["disabled", "missed"]

_WEBHOOKS, _FAILURES = keys.WEBHOOKS(), keys.WEBHOOK_FAILURES()
_RESERVED, _RESERVE = keys.WEBHOOKS_RESERVED(), Script(__name__, "reserve")
_RESERVED_MILLISECONDS = 60_000


class OldSecret(Struct, frozen=True):
    secret: str
    until: int


class Webhook(Struct, frozen=True):
    name: str
    url: str
    types: list[str]
    secret: str
    reader: str
    """Its name in the feed. A webhook that is deleted and made again gets another."""
    start: Start
    old_secret: OldSecret | None = None

    @property
    def secret_id(self) -> str:
        """What the journal calls the secret. Nothing can be signed with it."""
        return digest(self.secret)[:12]

    def overlap(self, now: int) -> OldSecret | None:
        """Returns the secret that was replaced, while it still signs."""
        return self.old_secret if self.old_secret and now < self.old_secret.until else None


_decode = json.Decoder(Webhook).decode


class Status(Struct, frozen=True):
    """A webhook as the API shows it."""

    name: str
    url: str
    types: list[Annotated[str, one_of(WEBHOOK_TYPES)]]
    state: State
    lag: int
    pending: int
    parked: int
    missed_at: Time | None
    """When the feed's cap last dropped events that the webhook had not read."""
    paused_until: Time | None
    overlap_until: Time | None

    @property
    def needs_care(self) -> bool:
        return self.state != "active" or self.missed_at is not None


class Webhooks:
    def __init__(
        self,
        redis: RedisClient,
        subscriptions: Subscriptions,
        hosts: AllowedHosts,
        now: Callable[[], int],
    ) -> None:
        self._redis, self._subscriptions, self.hosts = redis, subscriptions, hosts
        self._now, self.pauses = now, Pauses(redis)

    def reserve(self, name: str) -> None:
        """Holds one of the places for `put`, so that no webhook is journalled and then refused."""
        now = self._now()
        arguments = (name, MAX_WEBHOOKS, now, now + _RESERVED_MILLISECONDS)
        if not self._redis.run(_RESERVE, [_WEBHOOKS, _RESERVED], *arguments):
            raise Refused("too_many_webhooks", f"There are {MAX_WEBHOOKS} webhooks. Delete one.")

    def put(self, name: str, url: str, types: Sequence[str]) -> tuple[Webhook, bool]:
        """Makes a webhook that starts now, or changes and enables one. Says whether it is new."""
        reader = SUBSCRIPTION + random_id()
        new = Webhook(name, url, list(types), _secret(), reader, self._subscriptions.now())
        webhook = self._change(name, lambda old: replace(old or new, url=url, types=new.types))
        self._redis.call("ZREM", _RESERVED, name)
        self.pauses.lift(webhook.reader)
        self._redis.write("HDEL", _FAILURES, *_fields(webhook.reader))
        return webhook, webhook.reader == reader

    def rotate(self, name: str, secret_id: str, overlap_seconds: int) -> Webhook:
        """Replaces this secret, unless that has been done. It still signs during the overlap."""

        def rotated(old: Webhook | None) -> Webhook:
            if (webhook := old or self.get(name)).secret_id != secret_id:
                return webhook
            until = self._now() + overlap_seconds * 1000
            kept = OldSecret(webhook.secret, until) if overlap_seconds else None
            return replace(webhook, secret=_secret(), old_secret=kept)

        return self._change(name, rotated)

    def find(self, name: str) -> Webhook | None:
        row = self._redis.call("HGET", _WEBHOOKS, name)
        return _decode(row) if row else None

    def get(self, name: str) -> Webhook:
        if webhook := self.find(name):
            return webhook
        raise Refused("webhook_not_found", "There is no webhook with this name. PUT it first.")

    def all(self) -> list[Webhook]:
        rows = self._redis.fields(_WEBHOOKS)
        return [_decode(rows[name]) for name in sorted(rows)]

    def delete(self, name: str) -> None:
        webhook = self.get(name)
        self._redis.write("HDEL", _WEBHOOKS, name)
        self._forget(webhook.reader)

    def sweep(self) -> None:
        """Removes what a worker stored for a webhook at the moment when it was deleted."""
        readers = set(self._subscriptions.readers())
        for reader in readers - {webhook.reader for webhook in self.all()}:
            self._forget(reader)

    def reschedule(self) -> None:
        """Works out again when each delivery is due, as after a restore."""
        self._subscriptions.reschedule({webhook.reader: webhook.start for webhook in self.all()})

    def queues(self, webhook: Webhook) -> list[PendingDeliveries]:
        return self._subscriptions.queues(webhook.reader)

    def retry(self, webhook: Webhook, parked: bool) -> Iterator[int]:
        """Makes what is parked, or else what waits, due now. Yields each queue's count."""
        for queue in self.queues(webhook):
            yield queue.retry_parked(self._now()) if parked else queue.retry_waiting(self._now())
        self.pauses.lift(webhook.reader)

    def note(self, webhook: Webhook, failure: Failure, now: int) -> None:
        """Notes a failure, which stands until the webhook is put again."""
        self._redis.write("HSET", _FAILURES, f"{webhook.reader}:{failure}", timestamps.to_text(now))

    def state(self, webhook: Webhook) -> State:
        try:
            self.hosts.check(webhook.url)
        except ValueError:
            return "blocked"
        return "disabled" if self._time_of(webhook, "disabled") else "active"

    def status(self, webhook: Webhook) -> Status:
        now, pause = self._now(), self.pauses.find(webhook.reader)
        overlap = webhook.overlap(now)
        return Status(
            webhook.name,
            webhook.url,
            webhook.types,
            self.state(webhook),
            self._subscriptions.lag(webhook.reader, webhook.start),
            *pending.totals(self.queues(webhook)),
            self._time_of(webhook, "missed"),
            timestamps.to_text(pause.end) if pause and pause.holds(now) else None,
            timestamps.to_text(overlap.until) if overlap else None,
        )

    def statuses(self) -> list[Status]:
        return [self.status(webhook) for webhook in self.all()]

    def _change(self, name: str, change: Callable[[Webhook | None], Webhook]) -> Webhook:
        """Stores what `change` returns, and asks it again if another change came first."""

        def changed(row: bytes) -> bytes:
            return json.encode(change(_decode(row) if row else None))

        return _decode(self._redis.update(_WEBHOOKS, name, changed, wait=True))

    def _time_of(self, webhook: Webhook, failure: Failure) -> str | None:
        return self._redis.text("HGET", _FAILURES, f"{webhook.reader}:{failure}")

    def _forget(self, reader: str) -> None:
        self._redis.call("HDEL", _FAILURES, *_fields(reader))
        self.pauses.lift(reader)
        self._subscriptions.delete(reader)


def _secret() -> str:
    return f"whsec_{b64encode(secrets.token_bytes(32)).decode()}"


def _fields(reader: str) -> list[str]:
    return [f"{reader}:{failure}" for failure in get_args(Failure)]
