"""Signs checkpoints, so that no two of one origin ever conflict. Every worker runs it.

Whenever it cannot rule out that signed entries were lost, the log goes on under a new origin.
"""

import logging
import secrets
from typing import NamedTuple

from msgspec.structs import replace

from events.errors import Unavailable
from events.journal import Journal
from events.redis import keys
from events.redis.admin import RedisAdmin
from events.redis.keyring import Keyring
from events.schema.ids import random_id
from events.schema.journal_events import StoreRestored
from service.results_log.anchor import Anchor
from service.results_log.head import Head, Identity
from service.results_log.notes import Checkpoint, Note
from service.results_log.store import LogStore
from service.results_log.witnesses import Witnesses
from service.settings import Settings

MOST_KEYS = 8
"""A verifier must accept 16 signatures. This leaves as many for witnesses."""

_UNNAMED = "war-log"
_TRIES = 6

logger = logging.getLogger(__name__)


class Published(NamedTuple):
    head: Head
    identity: Identity
    note: Note


class Publisher:
    def __init__(
        self,
        settings: Settings,
        store: LogStore,
        anchor: Anchor,
        witnesses: Witnesses,
        keyring: Keyring,
        journal: Journal,
        admin: RedisAdmin,
    ) -> None:
        self._store, self._anchor, self._witnesses = store, anchor, witnesses
        self._keyring, self._journal, self._admin = keyring, journal, admin
        self._sees_every_loss = anchor.is_shared or settings.wait_replicas > 0
        self._name_to_give = settings.log_origin
        """A worker names the log only once, or two with different settings would take turns."""

    def current(self) -> Published:
        """Returns the log with its newest checkpoint. One that has none yet is signed now."""
        head = self._store.head()
        if head.note is None:
            self.publish()
            head = self._store.head()
        if head.identity is None or head.note is None:
            raise Unavailable("The results log has no checkpoint yet.")
        return Published(head, head.identity, head.note)

    def publish(self) -> None:
        """Signs the log as it is now. If its identity must change first, that takes one try."""
        for _ in range(_TRIES):
            head = self._store.head()
            if not (head.note and head.signed_size == head.size):
                head = self._store.head(replicated=True)
            identity, why = self._identity_for(head)
            checkpoint = Checkpoint(identity.origin, head.size, head.tree.edge.root)
            if identity == head.identity and not self._anchor.advance(head, checkpoint):
                identity, why = _renewed(identity), "a loss of signed entries"
            if identity != head.identity:
                # This is refused if the anchor was ahead only because another worker went on.
                if self._store.set_identity(head, identity) and why:
                    left = identity.earlier[-1]
                    logger.warning("the results log has left the origin %s, after %s", left, why)
            elif self._sign(head, identity, checkpoint):
                self._name_to_give = ""
                return

    def _sign(self, head: Head, identity: Identity, checkpoint: Checkpoint) -> bool:
        own = Note(checkpoint, tuple(key.sign(checkpoint) for key in identity.keys))
        note = Note(checkpoint, own.signatures + self._witnesses.cosignatures(head, own))
        return note == head.note or self._store.publish(head, note)

    def _identity_for(self, head: Head) -> tuple[Identity, str]:
        """Returns the identity that the log must have to sign, and any reason for a new origin."""
        # Asked after the head was read, so a head from a new primary never goes with an old mark.
        failover = self._admin.last_failover(keys.LOG_HEAD())
        identity, why = head.identity or Identity(_UNNAMED, "", [], [], "", ""), ""
        if (name := self._name_to_give or identity.name) != identity.name or not identity.origin:
            identity = self._named(identity, name)
        elif head.must_renew:
            identity, why = _renewed(identity), head.must_renew
        if failover and failover != identity.failover:
            identity = replace(identity, failover=failover)
            # Another node may have signed what the new primary lacks, and be down by now.
            if not self._sees_every_loss:
                identity, why = _renewed(identity), "a failover that may have lost signed entries"
        receipts_key = self._keyring.current() or ""
        if receipts_key != identity.receipts_key or not identity.private_keys:
            private_keys = [secrets.token_bytes(32), *identity.private_keys][:MOST_KEYS]
            identity = replace(identity, private_keys=private_keys, receipts_key=receipts_key)
        return identity, why

    def _named(self, identity: Identity, name: str) -> Identity:
        """The origin is the name itself, unless that may have signed another history."""
        earlier = _with_present_origin(identity)
        was_restored = self._journal.newest(StoreRestored.type, about="")
        is_unused = name != _UNNAMED and name not in earlier and not was_restored
        origin = name if is_unused else f"{name}/{random_id()}"
        return replace(identity, name=name, origin=origin, earlier=earlier)


def _renewed(identity: Identity) -> Identity:
    """The new origin is random, since a count could be lost and given out again."""
    origin = f"{identity.name}/{random_id()}"
    return replace(identity, origin=origin, earlier=_with_present_origin(identity))


def _with_present_origin(identity: Identity) -> list[str]:
    return [*identity.earlier, identity.origin] if identity.origin else []
