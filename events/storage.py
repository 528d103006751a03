"""All that is kept in one Redis and its archive, put together."""

from collections.abc import Callable

from events.consumers.feed import Feed
from events.consumers.groups import Groups
from events.consumers.retention import Retention
from events.consumers.subscription import Subscriptions
from events.games.own_archive import OwnArchive
from events.games.schedule import Schedule
from events.games.store import GameStore
from events.journal import Journal
from events.redis.admin import RedisAdmin
from events.redis.client import RedisClient
from events.redis.heartbeat import Heartbeat
from events.redis.keyring import Keyring
from events.redis.metadata import Metadata
from events.redis.raw import RawKeys
from events.redis.upgrade import Upgrade
from events.store.redis_store import RedisEventStore


class Storage:
    """An operation on the whole store, such as a backup, takes this. Other code takes a part."""

    def __init__(
        self, redis: RedisClient, archive_location: str, embedded: bool, now: Callable[[], int]
    ) -> None:
        self.redis, self.now = redis, now
        self.admin, self.raw = RedisAdmin(redis), RawKeys(redis)
        self.metadata, self.keyring = Metadata(redis), Keyring(redis)
        self.heartbeat = Heartbeat(redis, "clock")
        self.upgrade = Upgrade(self.metadata, self.heartbeat, embedded)
        self.streams, self.journal = RedisEventStore(redis), Journal(redis)
        self.archive = OwnArchive(archive_location, self.metadata)
        self.games, self.schedule = GameStore(redis, self.archive), Schedule(redis)
        self.feed, self.groups = Feed(redis), Groups(redis, now)
        self.subscriptions = Subscriptions(redis, self.groups, self.journal)
        self.retention = Retention(redis, self.groups)
