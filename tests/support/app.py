"""The whole service in this process, with a clock that the test moves and jobs that it runs."""

import httpx

from events.redis import keys
from events.redis.heartbeat import Heartbeat
from events.schema import timestamps
from events.schema.journal import Actor
from projections.registry import PROJECTIONS
from service.api.app import create_app
from service.operations import backup_file
from service.runtime.jobs import BackgroundJobs
from service.settings import Settings
from service.wiring import Services
from tests.support.api import Api

SECRET = "a secret for tests, 32 characters"
OPERATOR = Actor("operator", "tests")


class Clock:
    def __init__(self):
        self.now = timestamps.now()
        self.services = None

    def __call__(self):
        return self.now

    def advance(self, seconds):
        """Time passes while the service is up, as if its background jobs had run all along."""
        for partition in range(self.services.metadata.partitions()):
            for job in ("clock", "retention"):
                Heartbeat(self.services.redis, job).beat(partition, self.now)
                key = keys.HEARTBEAT(partition, job)
                for field in ("seen", "signed"):
                    self.services.redis.call("HINCRBY", key, field, round(seconds * 1000))
        self.jump(seconds)

    def jump(self, seconds):
        """An outage, or a clock that is set."""
        self.now += round(seconds * 1000)


class App(Api):
    def __init__(self, store, folder, clock=None, projections=PROJECTIONS, **settings):
        defaults = {"secret": SECRET, "rate_limit": 0, "log_level": "warning"}
        self.clock = clock or Clock()
        self.store, self.folder = store, folder
        settings = Settings(data_dir=str(folder), **{**defaults, **settings})
        self.services = Services(settings, store, self.clock, projections)
        self.clock.services = self.services
        self.services.upgrade.note_if_new()
        self.services.keyring.adopt(self.services.signer.public_key)
        self.services.metadata.raise_partitions(settings.partitions)
        self.jobs = BackgroundJobs(self.services)
        self.flask = create_app(self.services)
        super().__init__(
            httpx.Client(transport=httpx.WSGITransport(self.flask), base_url="http://127.0.0.1")
        )

    def node(self, **settings):
        """Another worker on the same store, which has seen nothing yet."""
        return App(self.store, self.folder, self.clock, **settings)

    def token(self, role):
        return self.services.staff.create(role, "", OPERATOR)[1]

    def save_backup(self, backup=None):
        """Writes a backup, of the store as it is now or one begun earlier. Returns the file."""
        backup = backup or self.services.begin_backup()
        backup_file.write(self.folder / "backup", backup.format, backup.frames(""))
        return self.folder / "backup"

    def restore(self, file):
        self.services.restorer.run(file, self.services.signer.public_key)

    def log_results(self):
        """Runs the results log's background jobs until it has signed all that there is."""
        log = self.services.results_log
        log.extend_log(), log.backfill_log(), log.extend_log()

    def project(self):
        """Runs the projections' background jobs until all are current."""
        self.services.projections.require_current(self.services.projections.names)

    def manage(self):
        """Runs the tournaments' process manager until it has nothing more to do."""
        feed, ends = self.services.feed, None
        while ends != (ends := (feed.end(), feed.bounds(keys.TOURNAMENTS))):
            self.services.watcher.run()
