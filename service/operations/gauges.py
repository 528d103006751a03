"""The gauges that describe the whole store. Every node reads them from Redis at each scrape."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, get_args

from prometheus_client.core import GaugeMetricFamily as Gauge

from events.consumers.cursor import distance
from events.games.schedule import Waiting
from events.redis.keys import TOURNAMENTS
from events.schema import timestamps
from events.storage import Storage
from projections import disputes
from projections.engine.runner import Runner, State
from service.monitoring.audit_failures import AuditFailures
from service.monitoring.audit_queue import AuditQueue
from service.monitoring.metrics import Metrics, Source
from service.operations.backup import NEWEST_BACKUP
from service.webhooks.registry import Webhooks

_OF_GROUPS = {
    "lag": "Events not yet delivered.",
    "pending": "Events not yet acknowledged.",
    "parked": "Events that had their last attempt.",
}
_OF_WEBHOOKS = {
    "lag": "Events of any type not yet looked at.",
    "pending": "Deliveries not yet made.",
    "parked": "Deliveries that had their last attempt.",
    "needs_care": "Whether it is disabled or blocked, or has missed events.",
}


@dataclass(frozen=True)
class StoreGauges:
    storage: Storage
    metrics: Metrics
    runner: Runner
    webhook_list: Webhooks
    audit_queue: AuditQueue
    audit_failures: AuditFailures

    def sources(self) -> list[Source]:
        consumers = [self.projections, self.groups, self.webhooks]
        return [self.memory, self.backup, self.games, self.audits, self.disputes, *consumers]

    def memory(self) -> Iterator[Gauge]:
        free, limit = min(map(_free_and_limit, self.storage.admin.info("memory")))
        yield Gauge("war_redis_memory_free_bytes", "Room in the fullest primary.", max(free, 0))
        yield Gauge("war_redis_memory_limit_bytes", "That primary's limit.", limit)

    def backup(self) -> Iterator[Gauge]:
        began = self.storage.metadata.get(NEWEST_BACKUP)
        age = self._seconds_since(int(began)) if began else math.inf
        yield Gauge("war_backup_age_seconds", "Since the newest whole backup began.", age)

    def games(self) -> Iterator[Gauge]:
        running, late = self._over_partitions(self.storage.schedule.running)
        yield Gauge("war_games_running", "Games that have not ended, lobbies included.", running)
        tournaments, due = self.storage.schedule.running(TOURNAMENTS)
        yield Gauge("war_tournaments_running", "Tournaments between start and end.", tournaments)
        late = max(late, self._seconds_since(due) if due else 0)
        yield Gauge("war_clock_lag_seconds", "Since the oldest deadline not acted on.", late)

    def audits(self) -> Iterator[Gauge]:
        waiting, wait = self._over_partitions(self.audit_queue.waiting)
        failed = self.audit_failures.count()
        yield Gauge("war_audit_pending", "Ended games that wait for their audit.", waiting)
        yield Gauge("war_audit_lag_seconds", "The longest of those waits.", wait)
        yield Gauge("war_audit_failed_games", "Games that failed, and are not dismissed.", failed)

    def disputes(self) -> Iterator[Gauge]:
        model = self.runner.models.live("disputes")
        oldest, _ = disputes.page(model, "open", None, 1)
        age = self._seconds_since(timestamps.from_text(oldest[0].opened_at)) if oldest else 0
        yield Gauge("war_disputes_open", "Disputes with no ruling.", model.counters()["open"])
        yield Gauge("war_disputes_oldest_age_seconds", "Since the oldest of them was opened.", age)

    def projections(self) -> Iterator[Gauge]:
        statuses = self.runner.statuses()
        read = Gauge("war_projection_position", "Events read.", labels=["projection"])
        behind = Gauge("war_projection_behind", "Events not read.", labels=["projection"])
        state = Gauge("war_projection_state", "1 for its state.", labels=["projection", "state"])
        for status in statuses:
            cursor = self.runner.models.live(status.name).checkpoint().cursor
            read.add_metric([status.name], distance((), cursor or ()))
            behind.add_metric([status.name], status.lag)
            for each in get_args(State):
                state.add_metric([status.name, each], status.state == each)
        slowest, skipped = max(status.lag for status in statuses), len(self.runner.skipped())
        yield from (read, behind, state)
        yield Gauge("war_projection_lag", "Events that the slowest has not read.", slowest)
        yield Gauge("war_projection_skipped_games", "Games left out as unreadable.", skipped)

    def groups(self) -> Iterator[Gauge]:
        return _by_name("group", self.storage.groups.statuses(), _OF_GROUPS)

    def webhooks(self) -> Iterator[Gauge]:
        statuses = self.webhook_list.statuses()
        # Any node may have made the webhook, so a scrape is where this one starts its counters.
        for status, outcome in product(statuses, ("delivered", "failed", "parked")):
            self.metrics.webhook_attempts(status.name, outcome)
        return _by_name("webhook", statuses, _OF_WEBHOOKS)

    def _over_partitions(self, read: Callable[[int], Waiting]) -> tuple[int, float]:
        """Returns how many games wait in all, and the seconds by which the first is overdue."""
        found = [read(partition) for partition in range(self.storage.metadata.partitions())]
        overdue = (self._seconds_since(each.first_due) for each in found if each.first_due)
        return sum(each.games for each in found), max(overdue, default=0)

    def _seconds_since(self, time: int) -> float:
        return max(0, self.storage.now() - time) / 1000


def _free_and_limit(info: dict[str, str]) -> tuple[int, int]:
    """Redis does not count its buffers for replicas and its file against `maxmemory`."""
    limit = int(info.get("maxmemory", 0)) or int(info.get("total_system_memory", 0))
    return limit - int(info["used_memory"]) + int(info.get("mem_not_counted_for_evict", 0)), limit


def _by_name(kind: str, statuses: Sequence[Any], meanings: dict[str, str]) -> Iterator[Gauge]:
    for field, meaning in meanings.items():
        gauge = Gauge(f"war_{kind}_{field}", meaning, labels=[kind])
        for status in statuses:
            gauge.add_metric([status.name], getattr(status, field))
        yield gauge
