"""Delivers what webhooks have waiting. Any number of workers, on any nodes, may do so at once."""

import logging
import random
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from events.consumers.pending import Held, PendingDeliveries, Source
from events.consumers.subscription import Subscriptions
from events.errors import Unavailable
from service.webhooks import sender
from service.webhooks.pauses import LONGEST_SECONDS
from service.webhooks.payloads import Payloads
from service.webhooks.registry import Webhook, Webhooks
from service.webhooks.sender import Answer

_MINUTES, _HOURS = (1, 5, 15), (1, 2, 4, 8, 10)
PAUSES = (2, 5, 10, 30, *(60 * n for n in _MINUTES), *(3600 * n for n in _HOURS))
"""Seconds before each retry, 25 hours in all. What fails after the last is parked."""
AT_ONCE = 8
"""Attempts under way for one webhook in one worker. Each webhook has its own."""

_RECHECK_MILLISECONDS = 10_000
"""How long a source that has not grown is left unread. A failover may have put a reader back."""
_GONE = 410

logger = logging.getLogger(__name__)


@dataclass
class Dispatcher:
    webhooks: Webhooks
    subscriptions: Subscriptions
    payloads: Payloads
    now: Callable[[], int]
    count: Callable[[str, str], None]
    """Is given a webhook's name and an attempt's outcome."""
    report: Callable[[Unavailable], None]
    _under_way: dict[threading.Thread, tuple[PendingDeliveries, Held]] = field(default_factory=dict)
    _ends: dict[Source, str] = field(default_factory=dict)
    """Of the sources that answer. One that does not must hold up no other."""
    _read_to: dict[tuple[str, Source], str] = field(default_factory=dict)
    _period = 0

    def run(self) -> list[threading.Thread]:
        """Takes in new events, and starts a thread for each that is due and has room."""
        started = []
        busy = Counter(queue.reader for queue, _ in list(self._under_way.values()))
        if webhooks := self.webhooks.all():
            self._ends = self.subscriptions.ends(self.report)
        if (period := self.now() // _RECHECK_MILLISECONDS) != self._period:
            self._period, self._read_to = period, {}
        for webhook in webhooks:
            for queue in self._queues(webhook):
                self._take_in(webhook, queue)
            # After a pause, one attempt finds out whether the receiver is well again.
            room = 1 if self.webhooks.pauses.find(webhook.reader) else AT_ONCE
            for _ in range(room - busy[webhook.reader]):
                if not (claim := self._claim(webhook)):
                    break
                thread = threading.Thread(target=self._work, args=(webhook, *claim), daemon=True)
                self._under_way[thread] = claim
                thread.start()
                started.append(thread)
        return started

    def renew_claims(self) -> None:
        for queue, held in list(self._under_way.values()):
            if queue.source in self._ends:
                queue.extend(held, self.now())

    def _queues(self, webhook: Webhook) -> list[PendingDeliveries]:
        return [each for each in self.webhooks.queues(webhook) if each.source in self._ends]

    def _take_in(self, webhook: Webhook, queue: PendingDeliveries) -> None:
        place, end = (webhook.reader, queue.source), self._ends[queue.source]
        if self._read_to.get(place) == end:
            return
        intake = self.subscriptions.take_in(queue, webhook.start, webhook.types, self.now())
        if intake == "done":
            self._read_to[place] = end
        elif intake == "missed":
            self.webhooks.note(webhook, "missed", self.now())
            logger.error("the webhook %s has missed events: the feed's cap passed it", webhook.name)

    def _claim(self, webhook: Webhook) -> tuple[PendingDeliveries, Held] | None:
        pause = self.webhooks.pauses.find(webhook.reader)
        if not (pause and pause.holds(self.now())) and self.webhooks.state(webhook) == "active":
            queues = self._queues(webhook)
            for queue in random.sample(queues, len(queues)):
                if held := queue.claim(self.now()):
                    return queue, held
        return None

    def _work(self, webhook: Webhook, queue: PendingDeliveries, held: Held) -> None:
        """Attempts one delivery after another. After a failure here, its claim runs out."""
        try:
            while True:
                self._attempt(webhook, queue, held)
                current = self.webhooks.find(webhook.name)
                if not current or not (claim := self._claim(current)):
                    return
                webhook, (queue, held) = current, claim
                self._under_way[threading.current_thread()] = claim
        except Unavailable as failure:
            self.report(failure)
        finally:
            del self._under_way[threading.current_thread()]

    def _attempt(self, webhook: Webhook, queue: PendingDeliveries, held: Held) -> None:
        # This waits for the replicas, so that nobody is paid for what a failover then loses.
        if not queue.extend(held, self.now()):
            return
        overlap = webhook.overlap(self.now())
        secrets = [webhook.secret, overlap.secret] if overlap else [webhook.secret]
        try:
            answer = sender.send(webhook.url, secrets, *self.payloads.build(held.event))
        except Unavailable:
            raise
        except Exception:  # It is counted as an attempt, so that it is parked in the end.
            logger.exception("a delivery of the webhook %s could not be made", webhook.name)
            answer = Answer("The service failed. Its log says why.")
        self._pace(webhook, answer)
        if answer.error is None:
            queue.finish(held.entry_id)
            self.count(webhook.name, "delivered")
            return
        attempts, pause = held.attempts + 1, _pause(held.attempts, answer)
        if not pause and not queue.has_room_to_park():
            pause = PAUSES[-1] * 1000
        queue.postpone(held.entry_id, attempts, pause and self.now() + pause, answer.error)
        self.count(webhook.name, "failed" if pause else "parked")
        if answer.status == _GONE and self.webhooks.find(webhook.name) == webhook:
            self.webhooks.note(webhook, "disabled", self.now())
            logger.warning("the webhook %s is disabled: its receiver answered 410", webhook.name)
        elif not pause:
            logger.warning("the webhook %s has parked a delivery: %s", webhook.name, answer.error)

    def _pace(self, webhook: Webhook, answer: Answer) -> None:
        if not answer.slows_sender:
            self.webhooks.pauses.forget_if_over(webhook.reader, self.now())
        elif self.webhooks.find(webhook.name) == webhook:
            self.webhooks.pauses.extend(webhook.reader, self.now(), answer.retry_after)


def _pause(earlier_attempts: int, answer: Answer) -> int | None:
    """Returns the milliseconds until the next attempt, or None if this was the last."""
    if earlier_attempts >= len(PAUSES):
        return None
    seconds = PAUSES[earlier_attempts] * random.uniform(1, 1.1)
    return round(1000 * max(seconds, min(answer.retry_after, LONGEST_SECONDS)))
