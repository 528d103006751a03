"""Runs every check, and reports each one that could not be made."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from events.errors import NO_ANSWER, Unavailable
from events.storage import Storage
from service.monitoring.incidents import Incidents
from service.operations.doctor.data import DataChecks
from service.operations.doctor.deliveries import check_groups, check_webhooks
from service.operations.doctor.finding import Finding, not_checked
from service.operations.doctor.results_log import LogChecks
from service.operations.doctor.servers import SERVER_CHECKS, examine_servers
from service.operations.readiness import Readiness
from service.settings import Settings
from service.tournaments.auditor import TournamentAuditor
from service.webhooks.registry import Webhooks

CHECKS = (
    *SERVER_CHECKS,
    *("format", "writes", "scripts", "restore", "secret", "archive", "feed", "projections"),
    *("webhooks", "groups", "witnesses", "audits", "journal", "log", "games", "tournaments"),
)
"""Every name that a finding can have."""

_FATAL = ("format", "restore", "secret")
_ADVICE = {
    "permission": "docs/redis.md lists the commands that the user needs.",
    "disk_full": "Make room on it, or stop the service and move the data to a larger one.",
    "persistence": "Redis's log says why.",
    "wrong_type": "Stop what else writes to `war:*`, delete that key, and run `war rebuild`. "
    "If it held the feed or accounts, restore a backup.",
}


@dataclass(frozen=True)
class Doctor:
    settings: Settings
    storage: Storage
    data: DataChecks
    readiness: Readiness
    incidents: Incidents
    webhooks: Webhooks
    log: LogChecks
    tournaments: TournamentAuditor

    def examine(
        self, skip: Collection[str] = (), on_game: Callable[[], None] = lambda: None
    ) -> list[Finding]:
        """Fatal findings come first, and `skip` hides none of them.

        Raises Unavailable if Redis cannot be reached at all.
        """
        if "games" in skip:
            # A tournament's audit reads its games.
            skip = [*skip, "tournaments"]
        found = list(dict.fromkeys(examine_servers(self.storage.admin, self.settings)))
        if not any(finding.check in ("cluster", "version") for finding in found):
            found += self._examine_store(skip, on_game)
        kept = (finding for finding in found if finding.fatal or finding.check not in skip)
        return sorted(kept, key=lambda finding: (not finding.fatal, finding.unchecked))

    def _examine_store(
        self, skip: Collection[str], on_game: Callable[[], None]
    ) -> Iterator[Finding]:
        checks: dict[str, Callable[[], Iterable[str]]] = {
            "format": self.data.format,
            "writes": self._check_writes,
            "scripts": self._check_scripts,
            "restore": self.data.restore,
            "secret": self.data.secret,
            "archive": self.data.archive,
            "feed": self.data.feed,
            "projections": self.data.projections,
            "webhooks": partial(check_webhooks, self.webhooks),
            "groups": partial(check_groups, self.storage.groups),
            "witnesses": self.log.witnesses,
            "audits": self.data.audits,
            "journal": self.data.journal,
            "log": self.log.log,
            "games": partial(self.data.games, on_game),
            "tournaments": self._check_tournaments,
        }
        for name, check in checks.items():
            if name in skip and name not in _FATAL:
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
            for warning in self.readiness.require_writable().values():
                yield f"{warning} Until that ends, writes get 503."
        except Unavailable as failure:
            if failure.cause in NO_ANSWER:
                raise
            advice = _ADVICE.get(failure.cause or "", "")
            said = f"Redis said: {failure.said}" if failure.said and not advice else ""
            yield " ".join(filter(None, [failure.detail, advice, said]))

    def _check_tournaments(self) -> Iterator[str]:
        for id, fault in self.tournaments.failures():
            yield f"Tournament {id} fails its audit. {fault} Restore a backup."

    def _check_scripts(self) -> Iterator[str]:
        for cause, seconds_ago, text in self.incidents.notes():
            if cause == "script":
                yield (
                    f"One of the service's Lua scripts failed {seconds_ago} seconds ago. Unless "
                    f"something else wrote to `war:*`, report it as a bug. Redis said: {text}"
                )
