"""A reader's pending deliveries: a queue of those that wait for another attempt, or are parked.

Consumer groups and webhooks share this. Each delivery holds a copy of its event, so it outlives
retention. A reader has one queue beside each feed that it reads, and one beside the journal.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import Literal, NamedTuple, TypeAlias, cast

from events.consumers.cursor import number
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.keys import FeedName
from events.redis.raw import RawKeys
from events.store.event_store import PAGE

Source: TypeAlias = FeedName | Literal["journal"]

PLACE = r"[0-9]{1,4}:[0-9]{1,14}"
"""A place in a reader's parked deliveries: which queue, and the last number seen in it."""

MOST_PARKED = 100_000
"""In one queue. Beyond it, a delivery that has had its last attempt goes on being tried."""
CLAIM_MILLISECONDS = 5000
"""A worker renews its claims while it waits for answers. If it dies, they run out."""

_PARKED = 2**52


_CLAIM, _EXTEND, _POSTPONE, _FINISH, _RETRY, _LIST, _RESCHEDULE = (
    Script(__name__, function)
    for function in ("claim", "extend", "postpone", "finish", "retry", "list", "reschedule")
)


class Held(NamedTuple):
    source: Source
    entry_id: str
    attempts: int
    error: str
    """Why the last attempt failed, if that is known."""
    event: bytes
    due: int | None
    """When it is tried next, unless an attempt that is under way succeeds. None if it is parked."""

    @property
    def id(self) -> str:
        return f"{self.source}:{self.entry_id}"


class PendingDeliveries:
    def __init__(self, redis: RedisClient, source: Source, reader: str) -> None:
        self._redis, self.source, self.reader = redis, source, reader
        self.keys = [keys.PENDING(source, reader), keys.PENDING_DUE(source, reader)]

    def claim(self, now: int) -> Held | None:
        """Takes a delivery that is due. It is due again soon, in case the taker dies."""
        found = self._redis.run(_CLAIM, self.keys, now, now + CLAIM_MILLISECONDS)
        return found and self._held(*found)

    def extend(self, held: Held, now: int) -> bool:
        """Keeps a claim for longer, and waits until the replicas have the delivery and its event.

        Returns False if it is gone, as when a failover has lost it since the claim.
        """
        until = now + CLAIM_MILLISECONDS
        event: bytes | None = self._redis.run(_EXTEND, self.keys, held.entry_id, until, wait=True)
        return event == held.event

    def postpone(self, entry_id: str, attempts: int, until: int | None, error: str) -> None:
        """With no time, the delivery is parked."""
        line = " ".join(error.split())
        self._redis.run(_POSTPONE, self.keys, entry_id, attempts, until or "", line)

    def finish(self, *entry_ids: str) -> int:
        return int(self._redis.run(_FINISH, self.keys, *entry_ids))

    def retry_parked(self, now: int) -> int:
        """Makes what is parked due now, with its attempts counted from 0. Returns how many."""
        return self._retry(str(_PARKED), "+inf", self.counts()[1], now)

    def retry_waiting(self, now: int) -> int:
        """Makes what waits for a later attempt due now. Returns how many.

        What is due within a claim's time is left, since it may be under way.
        """
        return self._retry(f"({now + CLAIM_MILLISECONDS}", f"({_PARKED}", self.counts()[0], now)

    def waiting(self, limit: int) -> list[Held]:
        return self._list("-inf", f"({_PARKED}", limit)

    def parked(self, after: int, limit: int) -> list[Held]:
        return self._list(f"({_PARKED + after}", "+inf", limit)

    def counts(self) -> tuple[int, int]:
        """Returns how many wait, and how many are parked."""
        due = self.keys[1]
        waiting, parked = self._redis.send(
            due, ("ZCOUNT", due, "-inf", f"({_PARKED}"), ("ZCOUNT", due, _PARKED, "+inf")
        )
        return waiting, parked

    def has_room_to_park(self) -> bool:
        return self.counts()[1] < MOST_PARKED

    def discard_parked(self) -> int:
        discarded = 0
        while some := self.parked(0, PAGE):
            discarded += self.finish(*(each.entry_id for each in some))
        return discarded

    def delete(self) -> None:
        self._redis.call("UNLINK", *self.keys)

    def reschedule(self, last: int) -> None:
        """Works out what is due from what is held. `last` numbers the source's last entry."""
        for fields in RawKeys(self._redis).read_hash(self.keys[0]):
            self._redis.run(_RESCHEDULE, self.keys, last, *fields[::2])

    def _retry(self, low: str, high: str, most: int, now: int) -> int:
        """`most` ends it, however fast deliveries fail again."""
        steps = (min(PAGE, most - done) for done in range(0, most, PAGE))
        return sum(self._redis.run(_RETRY, self.keys, low, high, n, now, wait=True) for n in steps)

    def _list(self, low: str, high: str, limit: int) -> list[Held]:
        return [self._held(*row) for row in self._redis.run(_LIST, self.keys, low, high, limit)]

    def _held(self, id: bytes, attempts: int, error: bytes, event: bytes, score: int = 0) -> Held:
        due = score if score < _PARKED else None
        return Held(self.source, id.decode(), attempts, error.decode(), event, due)


def parked_page(
    queues: Sequence[PendingDeliveries], place: str | None, limit: int
) -> tuple[list[Held], str | None]:
    """Returns a reader's parked deliveries, each source's in order, and the next page's place."""
    first, after = map(int, (place or "0:0").split(":"))
    found: list[tuple[int, Held]] = []
    for at in range(first, len(queues)):
        page = queues[at].parked(after if at == first else 0, limit + 1 - len(found))
        found += ((at, each) for each in page)
        if len(found) > limit:
            at, last = found[limit - 1]
            return [each for _, each in found[:limit]], f"{at}:{number(last.entry_id)}"
    return [each for _, each in found], None


def totals(queues: Iterable[PendingDeliveries]) -> tuple[int, int]:
    """Returns how many deliveries wait, and how many are parked."""
    counts = [queue.counts() for queue in queues]
    return sum(waiting for waiting, _ in counts), sum(parked for _, parked in counts)


def every_queue(redis: RedisClient) -> Iterator[PendingDeliveries]:
    for key in RawKeys(redis).names(keys.PENDING):
        tag = keys.tag_of(key)
        reader = key.removeprefix(keys.PENDING(tag, ""))
        yield PendingDeliveries(redis, int(tag) if tag.isdigit() else cast(Source, tag), reader)
