"""Audits a stored game for a caller, who pays for the work."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from events.redis.keyring import Keyring
from events.schema.ids import is_game_id
from service.audit.audit import Audit, audit_lost, audit_stored
from service.audit.receipts import Receipt
from service.limits.rate_limit import RECEIPT_COST, RateLimiter
from service.monitoring.audit_failures import AuditFailures


@dataclass(frozen=True)
class Auditor:
    games: GameStore
    keyring: Keyring
    is_void: Callable[[str], bool]
    require_no_failover: Callable[[], None]
    failures: AuditFailures

    def audit(self, game: str, receipts: Sequence[Receipt], limiter: RateLimiter) -> Audit:
        limiter.on_read(len(receipts) * RECEIPT_COST)
        keys = self.keyring.all()
        try:
            history = self.games.read(game, limiter.on_read)
        except (Damaged, NoSuchGame) as loss:
            report = audit_lost(game, loss, receipts, keys, is_game_id(game) and self.is_void(game))
        else:
            limiter.replay(history.version)
            report = audit_stored(history, receipts, keys, self.is_void(game), limiter.on_read)
        if report["verdict"] == "failed":
            # A replaced primary lacks the newest events, which would look like fraud.
            self.require_no_failover()
            self.failures.note(game, report["first_bad_version"])
        return report
