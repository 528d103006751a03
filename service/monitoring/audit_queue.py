"""The ended games that wait for their audit. A consumer of the feed adds each one as it ends."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from events.consumers.cursor import BEGINNING
from events.consumers.feed import Entry, Feed, Partition
from events.consumers.following import CursorExpired, Page, follow
from events.games.schedule import Schedule, Waiting, waiting_in
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.heartbeat import GAP
from events.schema.event_types import GameEnded
from events.schema.ids import partition_of

CLAIM = 5 * 60 * 1000
"""A game that a worker took and did not finish is given to another after this long."""

_COMMIT = Script(__name__, "commit")
_CLAIM = Script(__name__, "claim")


@dataclass(frozen=True)
class AuditQueue:
    redis: RedisClient
    feed: Feed
    schedule: Schedule
    now: Callable[[], int]

    def follow(self, partition: int) -> None:
        """Adds the games that have ended since any worker last looked."""
        endings = _Endings(self, partition)
        if endings.checkpoint() is None:
            endings.start_again("")
        follow(Partition(self.redis, partition), endings)

    def add(self, games: Sequence[str]) -> None:
        """Queues games, which must all be of one partition."""
        now, key = self.now(), keys.AUDIT_QUEUE(partition_of(games[0]))
        self.redis.call("ZADD", key, "NX", *(part for game in games for part in (now, game)))

    def claim(self, partition: int) -> str | None:
        """Takes the newest game, so that a backlog does not delay the games that end now."""
        now, key = self.now(), keys.AUDIT_QUEUE(partition)
        game = self.redis.run(_CLAIM, [key], now, now + CLAIM, now + 2 * CLAIM)
        return game.decode() if game else None

    def has(self, game: str) -> bool:
        return self.redis.call("ZSCORE", keys.AUDIT_QUEUE(partition_of(game)), game) is not None

    def remove(self, game: str) -> None:
        self.redis.call("ZREM", keys.AUDIT_QUEUE(partition_of(game)), game)

    def waiting(self, partition: int) -> Waiting:
        return waiting_in(self.redis, keys.AUDIT_QUEUE(partition))


class _Endings:
    """Consumes one partition's `game_ended` events. It holds back no trimming of the feed."""

    types: Collection[str] = (GameEnded.type,)
    limit = 1000

    def __init__(self, queue: AuditQueue, partition: int) -> None:
        self._queue, self._partition = queue, partition
        self._key = keys.AUDIT_CHECKPOINT(partition)

    def checkpoint(self) -> str | None:
        return self._queue.redis.text("HGET", self._key, "position")

    def commit(self, start: str, page: Page[Entry, str]) -> bool:
        queue, games = self._queue, (entry.game for entry in page.entries)
        both = [self._key, keys.AUDIT_QUEUE(self._partition)]
        return bool(queue.redis.run(_COMMIT, both, start, page.cursor, queue.now(), *games))

    def recover(self, start: str, expired: CursorExpired) -> None:
        self.start_again(start)

    def start_again(self, start: str) -> None:
        """Goes on at the feed's end, and finds the games before it in the list of ended games.

        A game that has left that list was audited on its way to the archive.
        """
        queue = self._queue
        _, end = queue.feed.bounds(self._partition)
        # An id begins with its entry's time, unless a clock was once ahead. Then the time of the
        # last commit is the earlier one. `GAP` allows for nodes whose clocks disagree.
        committed = int(queue.redis.call("HGET", self._key, "time") or 0)
        since = min(int((start or BEGINNING).partition("-")[0]), committed) - GAP
        for games in queue.schedule.ended_since(self._partition, since):
            queue.add(games)
        self.commit(start, Page([], end, more=False))
