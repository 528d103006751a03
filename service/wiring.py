"""The one place where the parts are put together."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from events import timestamps, topology
from events.archive import Archive
from events.feed import Feed
from events.groups import Groups
from events.heartbeat import Heartbeat
from events.log import Log
from events.meta import Meta
from events.store import Store
from events.streams import Streams
from projections.projector import Projector
from projections.shelf import Shelf
from service.accounts.accounts import Accounts
from service.accounts.keyring import Keyring
from service.accounts.limits import Limiter
from service.audit.receipts import Signer
from service.games.handler import Games
from service.games.timekeeper import Timekeeper
from service.live.admission import Admission
from service.live.hub import Hub
from service.runtime.incidents import Incidents
from service.runtime.metrics import Metrics
from service.runtime.settings import Settings


class Services:
    def __init__(
        self, settings: Settings, store: Store, now: Callable[[], int] = timestamps.now
    ) -> None:
        self.settings = settings
        self.store = store
        self.now = now
        self.meta = Meta(store)
        archive = Archive(settings.archive_url or str(Path(settings.data_dir, "archive")))
        self.log = Log(Streams(store), archive, self.meta)
        self.feed = Feed(store)
        self.groups = Groups(store)
        self.shelf = Shelf(store)
        self.projector = Projector(self.log, self.feed, self.shelf)
        self.accounts = Accounts(store)
        self.keyring = Keyring(store)
        self.hub = Hub(self.feed)
        self.metrics = Metrics(self.projector, self.groups)
        self.incidents = Incidents(store, lambda cause: self.metrics.failures(cause).inc())
        self.admission = Admission(addresses_are_limited=bool(settings.rate_limit))
        self.limiter = Limiter(store, settings.rate_limit, settings.secret, self.incidents.report)
        self.games = Games(store, self.log, settings.partitions, now, self.metrics.conflicts.inc)
        self.timekeeper = Timekeeper(
            self.games, self.log, Heartbeat(store, "clock"), self.limiter, now
        )

    @classmethod
    def connect(cls, settings: Settings, timeout: float = 2) -> "Services":
        """Raises ValueError for a Redis or archive URL that cannot be used."""
        primaries = topology.from_url(settings.redis_url, timeout)
        return cls(settings, Store(primaries, settings.wait_replicas, settings.embedded))

    @cached_property
    def signer(self) -> Signer:
        return Signer.from_secret(self.settings.secret)
