"""Puts the parts of the service together, on top of the storage."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from events.archive.files import Folder
from events.redis import topology
from events.redis.client import RedisClient
from events.schema import timestamps
from events.storage import Storage
from projections.engine.runner import Runner
from projections.projection import Projection
from projections.registry import PROJECTIONS
from service.accounts.accounts import Accounts
from service.accounts.staff import StaffTokens
from service.audit.receipts import Signer
from service.disputes.auditor import Auditor
from service.disputes.disputes import Disputes
from service.disputes.older_erasures import OlderErasures
from service.games.cache import StateCache
from service.games.handler import CommandHandler
from service.games.rematch import RematchOffers
from service.games.repository import GameRepository
from service.games.timekeeper import Timekeeper
from service.handling.decider import handle
from service.handling.recorder import Recorder
from service.handling.traced import Handle, handle_traced
from service.limits.admission import Admission
from service.limits.rate_limit import RateLimits
from service.live.hub import Hub
from service.monitoring.audit_failures import AuditFailures
from service.monitoring.audit_queue import AuditQueue
from service.monitoring.incidents import Incidents
from service.monitoring.metrics import Metrics
from service.operations.archiving import Archiver
from service.operations.background_audit import BackgroundAudit
from service.operations.backup import Backup
from service.operations.doctor.data import DataChecks
from service.operations.doctor.examination import Doctor
from service.operations.doctor.results_log import LogChecks
from service.operations.erasure import Eraser
from service.operations.exporting import Exporter
from service.operations.gauges import StoreGauges
from service.operations.readiness import Readiness
from service.operations.rebuild import Rebuilder
from service.operations.restore import Restorer
from service.results_log.anchor import Anchor
from service.results_log.full_tiles import FullTiles
from service.results_log.gauges import LogGauges
from service.results_log.log import ResultsLog
from service.results_log.publisher import Publisher
from service.results_log.sequencer import Sequencer
from service.results_log.sources import EndedGames, EndedTournaments, Rulings, Source
from service.results_log.store import LogStore
from service.results_log.witnesses import Witnesses, parse_witnesses
from service.settings import Settings
from service.tournaments.agenda import Agenda
from service.tournaments.auditor import TournamentAuditor
from service.tournaments.directory import Directory, erase_names_of
from service.tournaments.handler import TournamentHandler
from service.tournaments.manager import Manager
from service.tournaments.repository import TournamentRepository, new_cache, rebuild_tournaments
from service.tournaments.store import TournamentStore
from service.tournaments.views import TournamentViews
from service.tournaments.watcher import Watcher
from service.webhooks.dispatcher import Dispatcher
from service.webhooks.hosts import AllowedHosts
from service.webhooks.payloads import Payloads
from service.webhooks.registry import Webhooks

if TYPE_CHECKING:
    from service.monitoring.tracer import Tracer


class Services(Storage):
    """Every part of the service. Routes, commands and background jobs take theirs from here."""

    def __init__(
        self,
        settings: Settings,
        redis: RedisClient,
        now: Callable[[], int] = timestamps.now,
        projections: Sequence[Projection] = PROJECTIONS,
        tracer: "Tracer | None" = None,
    ) -> None:
        self.settings = settings

        # The event store.
        location = settings.archive_url or str(Path(settings.data_dir, "archive"))
        super().__init__(redis, location, settings.embedded, now)
        store, journal, clock = self.games, self.journal, self.heartbeat
        self.tournaments = tournaments = TournamentStore(redis)
        hosts = AllowedHosts(settings.webhook_hosts)
        self.webhooks = Webhooks(redis, self.subscriptions, hosts, now)

        # The read side.
        self.projections = Runner(projections, self)
        self.read_models = self.projections.models
        self.hub = Hub(self.feed)
        self.admission = Admission(addresses_are_limited=bool(settings.rate_limit))

        # Monitoring.
        self.metrics = metrics = Metrics()
        self.tracer = tracer
        self.incidents = Incidents(redis, lambda cause: metrics.failures(cause).inc())
        self.audit_queue = AuditQueue(redis, self.feed, self.schedule, now)
        self.audit_failures = AuditFailures(
            redis, metrics.audit_failures.inc, self.incidents.report
        )

        # The write side.
        self.handle: Handle = partial(handle_traced, tracer) if tracer else handle
        self.recorder = recorder = Recorder(journal, now, self.handle)
        self.accounts = Accounts(redis, recorder)
        self.signer = Signer.from_secret(settings.secret)
        self.limits = RateLimits(redis, settings.rate_limit, settings.secret, self.incidents.report)
        self.cache = StateCache(store)
        for_game = partial(GameRepository, store, self.cache, now, metrics.conflicts.inc)
        self.handler = CommandHandler(store, for_game, settings.partitions, now, self.handle)
        self.timekeeper = Timekeeper(self.handler, store, self.schedule, clock, self.limits, now)
        self.staff, self.disputes = StaffTokens(redis, recorder, now), Disputes(journal, recorder)
        no_failover, failures = redis.require_no_failover, self.audit_failures
        self.auditor = Auditor(store, self.keyring, self.disputes.is_void, no_failover, failures)
        self.rematches = RematchOffers(redis, store)

        # Tournaments.
        self.tournament_directory = Directory(redis)
        repository = partial(TournamentRepository, tournaments, new_cache(), now, self.handle)
        manager = Manager(
            repository, tournaments, store, self.handler, self.disputes, clock, self.limits, now
        )
        self.tournament_handler = TournamentHandler(
            repository, tournaments, manager, self.upgrade, settings.partitions
        )
        self.tournament_views = views = TournamentViews(
            repository, tournaments, self.accounts, self.disputes
        )
        self.tournament_auditor = TournamentAuditor(views, store, self.keyring)
        self.watcher = Watcher(manager, Agenda(redis), self.feed, journal, self.incidents.report)

        self.dispatcher = Dispatcher(
            self.webhooks,
            self.subscriptions,
            Payloads(store, self.accounts, self.disputes.is_void, views.for_a_webhook),
            now,
            lambda name, outcome: self.metrics.webhook_attempts(name, outcome).inc(),
            self.incidents.report,
        )

        # Operations.
        self.results_log = log = self._results_log()
        metrics.sources.append(LogGauges(log, self.feed).results_log)
        self.readiness = Readiness(self, self.incidents, self.projections.names)
        self.background_audit = BackgroundAudit(
            self, self.audit_queue, failures, metrics.audits.inc
        )
        metrics.sources += StoreGauges(
            self, metrics, self.projections, self.webhooks, self.audit_queue, failures
        ).sources()
        self.exporter = Exporter(store, self.projections)
        self.archiver = Archiver(self)
        indexes = [journal.reindex, self.accounts.directory.rebuild, self.webhooks.reschedule]
        indexes.append(log.sequencer.rebuild)
        indexes.append(partial(rebuild_tournaments, tournaments, now))
        self.rebuilder = Rebuilder(store, indexes, self.projections, now)
        erase_tournaments_of = partial(erase_names_of, tournaments, self.tournament_directory)
        self.eraser = Eraser(self, self.accounts, recorder, erase_tournaments_of, self.projections)
        self.older_erasures = OlderErasures(journal, self.metadata)
        self.restorer = Restorer(self, self.rebuilder)

    def _results_log(self) -> ResultsLog:
        settings, redis, journal = self.settings, self.redis, self.journal
        store = LogStore(redis, FullTiles(redis, self.archive))
        sources: list[Source] = [
            EndedGames(self.games, journal, self.feed),
            Rulings(self.games, journal),
            EndedTournaments(self.tournaments, self.feed),
        ]
        if settings.archive_url and not settings.embedded:
            anchor = Anchor(self.archive.files, is_shared=True)
        else:
            anchor = Anchor(Folder(Path(settings.data_dir)), is_shared=False)
        witnesses = Witnesses(redis, store, parse_witnesses(settings.log_witnesses))
        publisher = Publisher(settings, store, anchor, witnesses, self.keyring, journal, self.admin)
        sequencer = Sequencer(store, sources, redis.require_no_failover)
        return ResultsLog(store, sequencer, publisher, witnesses, self.metadata)

    @classmethod
    def connect(
        cls, settings: Settings, timeout: float = 2, tracer: "Tracer | None" = None
    ) -> "Services":
        """Raises ValueError for a Redis or archive URL that cannot be used."""
        primaries = topology.from_url(settings.redis_url, timeout)
        redis = RedisClient(primaries, settings.wait_replicas, settings.embedded)
        return cls(settings, redis, tracer=tracer)

    @cached_property
    def doctor(self) -> Doctor:
        public_key = self.signer.public_key if self.settings.secret else None
        data = DataChecks(self, self.projections, public_key, self.audit_failures)
        return Doctor(
            self.settings,
            self,
            data,
            self.readiness,
            self.incidents,
            self.webhooks,
            LogChecks(self.results_log),
            self.tournament_auditor,
        )

    def begin_backup(self) -> Backup:
        """The backup holds the store as it is at this call."""
        return Backup(self, self.results_log.store, self.tournaments)
