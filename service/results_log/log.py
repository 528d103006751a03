"""The results log as a whole: its parts, and the jobs that keep it current."""

from dataclasses import dataclass

from events.consumers.cursor import Cursor
from events.redis.metadata import Metadata
from service.results_log.publisher import Publisher
from service.results_log.sequencer import Sequencer
from service.results_log.sources import EndedGames
from service.results_log.store import LogStore
from service.results_log.witnesses import Witnesses


@dataclass(frozen=True)
class ResultsLog:
    """The jobs rest during a restore, which writes the log's keys one by one."""

    store: LogStore
    sequencer: Sequencer
    publisher: Publisher
    witnesses: Witnesses
    metadata: Metadata

    def extend_log(self) -> None:
        """Adds what is new, and signs. What is in the log is signed even if a source fails."""
        if not self.metadata.get("restoring"):
            try:
                self.sequencer.follow()
            finally:
                self.publisher.publish()

    def backfill_log(self) -> None:
        if not self.metadata.get("restoring"):
            self.sequencer.backfill()

    def feed_cursor(self) -> Cursor | None:
        """Returns how far the log has read the feed, if it has begun to."""
        stored = self.store.cursor(EndedGames.name)
        return tuple(stored.split(",")) if stored else None
