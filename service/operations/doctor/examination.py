"""Runs every check, and reports each one that could not be made."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

from events.errors import NO_ANSWER, Unavailable
from events.redis.admin import RedisAdmin
from service.monitoring.incidents import Incidents
from service.operations.doctor.data import DataChecks
from service.operations.doctor.deliveries import DeliveryChecks
from service.operations.doctor.finding import Finding, not_checked
from service.operations.doctor.results_log import LogChecks
from service.operations.doctor.servers import SERVER_CHECKS, examine_servers
from service.operations.readiness import Readiness
from service.settings import Settings
from service.tournaments.auditor import TournamentAuditor

CHECKS = (
    *SERVER_CHECKS,
    *("format", "writes", "scripts", "restore", "secret", "archive", "feed", "projections"),
    *("webhooks", "groups", "witnesses", "audits", "journal", "log", "games", "tournaments"),
)
"""Every name that a finding can have."""

_FATAL = ("format", "restore", "secret")
_SLOW = {"journal": "journal", "log": "log", "games": "games", "tournaments": "games"}
"""The checks that read a whole history, each with the name that keeps it from being run."""
_ADVICE = {
    "permission": "docs/redis.md lists the commands that the user needs.",
    "disk_full": "Make room on it, or stop the service and move the data to a larger one.",
    "persistence": "Redis's log says why.",
    "wrong_type": "Stop what else writes to `war:*`, delete that key, and run `war rebuild`. "
    "If it held the feed or accounts, restore a backup.",
}


class Doctor:
    def __init__(
        self,
        settings: Settings,
        admin: RedisAdmin,
        data: DataChecks,
        readiness: Readiness,
        incidents: Incidents,
        deliveries: DeliveryChecks,
        log: LogChecks,
        tournaments: TournamentAuditor,
    ) -> None:
        self._log = log
        self._settings, self._admin, self._data = settings, admin, data
        self._readiness, self._incidents, self._deliveries = readiness, incidents, deliveries
        self._tournaments = tournaments

    def examine(
        self, skip: Collection[str] = (), on_game: Callable[[], None] = lambda: None
    ) -> list[Finding]:
        """Fatal findings come first. Raises Unavailable if Redis cannot be reached at all."""
        found = list(dict.fromkeys(examine_servers(self._admin, self._settings)))
        if not any(finding.check in ("cluster", "version") for finding in found):
            found += self._examine_store(skip, on_game)
        kept = (finding for finding in found if finding.fatal or finding.check not in skip)
        return sorted(kept, key=lambda finding: (not finding.fatal, finding.unchecked))

    def _examine_store(
        self, skip: Collection[str], on_game: Callable[[], None]
    ) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterable[str]]] = {
            "format": self._data.format,
            "writes": self._check_writes,
            "scripts": self._check_scripts,
            "restore": self._data.restore,
            "secret": self._data.secret,
            "archive": self._data.archive,
            "feed": self._data.feed,
            "projections": self._data.projections,
            "webhooks": self._deliveries.webhooks,
            "groups": self._deliveries.groups,
            "witnesses": self._log.witnesses,
            "audits": self._data.audits,
            "journal": self._data.journal,
            "log": self._log.log,
            "games": partial(self._data.games, on_game),
            "tournaments": self._check_tournaments,
        }
        for name, check in checks.items():
            if _SLOW.get(name) in skip:
                continue
            try:
                for text in check():
                    yield Finding(name, text, fatal=name in _FATAL)
                    if name == "format":
                        return
            except Unavailable as failure:
                if failure.cause in NO_ANSWER:
                    raise
                yield not_checked(name, f"the {name}", failure, "Put that right, and check again.")

    def _check_writes(self) -> Iterator[str]:
        try:
            for warning in self._readiness.require_writable().values():
                yield (f"{warning} Until that ends, writes get 503.")
        except Unavailable as failure:
            if failure.cause in NO_ANSWER:
                raise
            advice = _ADVICE.get(failure.cause or "", "")
            said = f"Redis said: {failure.said}" if failure.said and not advice else ""
            yield (" ".join(filter(None, [failure.detail, advice, said])))

    def _check_tournaments(self) -> Iterator[str]:
        for id, fault in self._tournaments.failures():
            yield (f"Tournament {id} fails its audit. {fault} Restore a backup.")

    def _check_scripts(self) -> Iterator[str]:
        for cause, seconds_ago, text in self._incidents.notes():
            if cause == "script":
                yield (
                    f"One of the service's Lua scripts failed {seconds_ago} seconds ago. Unless "
                    f"something else wrote to `war:*`, report it as a bug. Redis said: {text}"
                )
