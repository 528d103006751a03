"""The one place where the parts are put together."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path

from events import timestamps, topology
from events.archive import Archive
from events.feed import Feed
from events.groups import Groups
from events.log import Log
from events.meta import Meta
from events.store import Store
from events.streams import Streams
from projections.projector import Projector
from projections.shelf import Shelf
from service.accounts.accounts import Accounts
from service.accounts.keyring import Keyring
from service.audit.receipts import Signer
from service.games.handler import Games
from service.live.hub import Hub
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
        self.games = Games(store, self.log, settings.partitions, now, self.metrics.conflicts.inc)

    @classmethod
    def connect(cls, settings: Settings, timeout: float = 2) -> "Services":
        """Raises ValueError for a Redis or archive URL that cannot be used."""
        return cls(
            settings, Store(topology.from_url(settings.redis_url, timeout), settings.wait_replicas)
        )

    @cached_property
    def signer(self) -> Signer:
        return Signer.from_secret(self.settings.secret)
