"""The one place where the parts are put together."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from events.archive.archive import Archive
from events.redis import topology
from events.redis.client import RedisClient
from events.schema import timestamps
from events.store.feed import Feed
from events.store.groups import Groups
from events.store.heartbeat import Heartbeat
from events.store.metadata import Metadata
from events.store.redis_store import Log
from events.store.streams import Streams
from projections.projector import Projector
from projections.shelf import Shelf
from service.accounts.accounts import Accounts
from service.accounts.keyring import Keyring
from service.accounts.limits import RateLimits
from service.audit.receipts import Signer
from service.games.handler import Games
from service.games.timekeeper import Timekeeper
from service.live.admission import Admission
from service.live.hub import Hub
from service.monitoring.incidents import Incidents
from service.monitoring.metrics import Metrics
from service.settings import Settings


class Services:
    def __init__(
        self, settings: Settings, redis: RedisClient, now: Callable[[], int] = timestamps.now
    ) -> None:
        self.settings = settings
        self.redis = redis
        self.now = now
        self.meta = Metadata(redis)
        archive = Archive(settings.archive_url or str(Path(settings.data_dir, "archive")))
        self.log = Log(Streams(redis), archive, self.meta)
        self.feed = Feed(redis)
        self.groups = Groups(redis)
        self.shelf = Shelf(redis)
        self.projector = Projector(self.log, self.feed, self.shelf)
        self.accounts = Accounts(redis)
        self.keyring = Keyring(redis)
        self.hub = Hub(self.feed)
        self.metrics = Metrics(self.projector, self.groups)
        self.incidents = Incidents(redis, lambda cause: self.metrics.failures(cause).inc())
        self.admission = Admission(addresses_are_limited=bool(settings.rate_limit))
        self.limits = RateLimits(redis, settings.rate_limit, settings.secret, self.incidents.report)
        self.games = Games(redis, self.log, settings.partitions, now, self.metrics.conflicts.inc)
        self.timekeeper = Timekeeper(
            self.games, self.log, Heartbeat(redis, "clock"), self.limits, now
        )

    @classmethod
    def connect(cls, settings: Settings, timeout: float = 2) -> "Services":
        """Raises ValueError for a Redis or archive URL that cannot be used."""
        primaries = topology.from_url(settings.redis_url, timeout)
        return cls(settings, RedisClient(primaries, settings.wait_replicas, settings.embedded))

    @cached_property
    def signer(self) -> Signer:
        return Signer.from_secret(self.settings.secret)
