"""The results log's metrics, read from Redis at each scrape."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily as Gauge

from events.consumers.cursor import distance
from events.consumers.feed import Feed
from service.results_log.log import ResultsLog


class LogGauges:
    def __init__(self, log: ResultsLog, feed: Feed) -> None:
        self._log, self._feed = log, feed

    def results_log(self) -> Iterator[Gauge]:
        head, is_backfilling = self._log.store.head(), self._log.sequencer.is_backfilling()
        signed, earlier = head.signed_size, head.identity.earlier if head.identity else []
        lag = distance(self._log.feed_cursor() or (), self._feed.end())
        yield Gauge("war_log_size", "Entries under the newest checkpoint.", signed)
        yield Gauge("war_log_unsigned", "Entries after it.", head.size - signed)
        yield Gauge("war_log_lag", "Events that the log has not read.", lag)
        yield Gauge("war_log_backfilling", "Whether it looks through all games.", is_backfilling)
        yield Gauge("war_log_earlier_origins", "Origins that the log has left.", len(earlier))
        up = Gauge("war_log_witness_up", "Whether it cosigned when asked.", labels=["witness"])
        behind = Gauge("war_log_witness_lag", "Entries it has not cosigned.", labels=["witness"])
        for name, status in self._log.witnesses.statuses().items():
            up.add_metric([name], not status.trouble)
            behind.add_metric([name], max(0, signed - status.size))
        yield from (up, behind)
