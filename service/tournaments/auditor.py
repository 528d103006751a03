"""Audits a stored tournament against its stored games."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from events.games.history import OnRead
from events.games.store import GameStore
from events.redis.keyring import Keyring
from events.schema import timestamps
from projections.game import replay
from projections.game.views import View
from service.audit.evidence import among
from service.audit.findings import Findings
from service.audit.receipts import Receipt
from service.limits.rate_limit import REQUEST_COST
from service.tournaments.audit import Outside, TournamentAudit, audit
from service.tournaments.decider import NoSuchTournament
from service.tournaments.referee import Glimpse
from service.tournaments.store import DamagedTournament
from service.tournaments.views import TournamentViews

_EVENT_COST = 5
"""Deciding a tournament's event again takes as long as auditing this many of a game's."""


@dataclass(frozen=True)
class TournamentAuditor:
    views: TournamentViews
    games: GameStore
    keyring: Keyring

    def audit(self, id: str, receipts: Sequence[Receipt], on_read: OnRead) -> TournamentAudit:
        """Each game has an audit of its own. This one checks only that its result was taken in."""
        findings, store = Findings(), self.views.store

        def events() -> Iterator[View]:
            try:
                yield from self.views.events(
                    store.events(id, on_read=lambda n: on_read(n * _EVENT_COST))
                )
            except DamagedTournament as damage:
                findings.add("chain", damage.version, "an event", "that it cannot be read")

        if last := store.deleted_end(id):
            findings.add("versions", last, f"events up to version {last}", "them deleted")
        outside = Outside(
            partial(self._glimpse, on_read),
            receipts,
            among(self.keyring.all()),
            voided_at=partial(self._voided_at, on_read),
        )
        report = audit(id, events(), outside, findings)
        if not (report["version"] or findings):
            raise NoSuchTournament
        return report

    def failures(self) -> Iterator[tuple[str, str]]:
        """Yields each tournament that fails its audit, with a fault that was found in it."""
        for id in self.views.store.ids():
            checks = self.audit(id, [], lambda events: None)["checks"]
            if faults := [check["detail"] for check in checks if not check["ok"]]:
                yield id, faults[0]

    def _voided_at(self, on_read: OnRead, game: str) -> int | None:
        on_read(REQUEST_COST)
        voids = (each for each in self.views.disputes.rulings(game) if each["voided"])
        return min((timestamps.from_text(each["time"]) for each in voids), default=None)

    def _glimpse(self, on_read: OnRead, game: str, version: int) -> Glimpse:
        on_read(REQUEST_COST)
        history = self.games.read(game, on_read)
        if history.version == version:
            return Glimpse(replay.current(history), None)
        return Glimpse(replay.at_version(history, version), history.event(version + 1).time)
