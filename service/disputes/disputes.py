"""Opens disputes and rules on them. Each is decided on the game's entries in the journal."""

import re
from collections.abc import Callable, Collection, Sequence

from msgspec import json
from msgspec.structs import replace

from events.errors import Refused
from events.schema.ids import RANDOM_ID, is_game_id, random_id
from events.schema.journal import DISPUTE_TYPES, Actor
from events.schema.names import words_of
from events.store.journal import Journal, NewEntry
from projections.disputes import Dispute, Ruling, fold
from projections.game.views import View
from service.accounts.idempotency import Request
from service.audit.receipts import Receipt


class Disputes:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal

    def open(
        self,
        game: str,
        seat: int,
        round: int | None,
        claim: str,
        receipts: Sequence[Receipt],
        actor: Actor,
        request: Request,
        admit: Callable[[], None],
    ) -> Dispute:
        """`admit` may refuse a dispute that would be new. A repeat does not reach it."""

        def decide() -> NewEntry:
            for earlier in self.of_game(game):
                if earlier.seat == seat and earlier.status == "open":
                    raise Refused(
                        "dispute_open",
                        f"This seat has an open dispute, {earlier.id}. Wait for its ruling.",
                    )
            admit()
            data = {"dispute": random_id(), "game": game, "seat": seat, "round": round}
            kept = json.encode(list(map(_without_free_text, receipts))) if receipts else b""
            return NewEntry("dispute_opened", actor, data, claim, kept)

        entry = self._journal.append(decide, request.id, request.body.hex())
        return self.get(entry.data["dispute"])

    def rule(
        self, dispute: Dispute, outcome: str, reason: str, actor: Actor, request: Request
    ) -> Dispute:
        def decide() -> NewEntry:
            others = (other for other in self.of_game(dispute.game) if other.id != dispute.id)
            data = {
                "dispute": dispute.id,
                "game": dispute.game,
                "outcome": outcome,
                # The entry records what follows for the game, so that no reader need work it out.
                "voided": outcome == "void" or any(other.voids for other in others),
            }
            return NewEntry("dispute_ruled", actor, data, reason)

        self._journal.append(decide, request.id, request.body.hex())
        return self.get(dispute.id)

    def get(self, id: str) -> Dispute:
        entries = self._journal.read(0, DISPUTE_TYPES, id) if re.fullmatch(RANDOM_ID, id) else ()
        if dispute := fold(entries).get(id):
            return dispute
        raise Refused("dispute_not_found", "There is no dispute with this id. Check the id.")

    def of_game(self, game: str) -> list[Dispute]:
        return list(fold(self._journal.read(0, DISPUTE_TYPES, game)).values())

    def is_void(self, game: str) -> bool:
        ruling = self._journal.newest("dispute_ruled", game)
        return ruling is not None and bool(ruling.data["voided"])

    def receipts(self, dispute: Dispute) -> list[Receipt]:
        return json.decode(self._journal.receipts(dispute.version) or b"[]", type=list[Receipt])

    def views(self, disputes: Sequence[Dispute]) -> list[View]:
        """Returns the disputes as they are shown, with their claims and reasons."""
        versions = [each.version for dispute in disputes for each in _with_rulings(dispute)]
        texts = dict(zip(versions, self._journal.texts(versions), strict=True))
        return [
            {
                "id": dispute.id,
                "game": dispute.game,
                "seat": dispute.seat,
                "status": dispute.status,
                "claim": texts[dispute.version],
                "round": dispute.round,
                "opened_at": dispute.opened_at,
                "rulings": [
                    {
                        "outcome": r.outcome,
                        "reason": texts[r.version],
                        "time": r.time,
                        "actor": r.actor,
                    }
                    for r in dispute.rulings
                ],
            }
            for dispute in disputes
        ]

    def erase(self, game: str, seats: Collection[int], names: Collection[str]) -> None:
        """Erases these seats' claims, and every other text about the game that has a name in it."""
        disputes = self.of_game(game)
        own = {dispute.version for dispute in disputes if dispute.seat in seats}
        versions = [each.version for dispute in disputes for each in _with_rulings(dispute)]
        phrases = [f" {' '.join(words_of(name))} " for name in names]
        self._journal.erase_texts(
            [
                version
                for version, text in zip(versions, self._journal.texts(versions), strict=True)
                if version in own
                or any(p in f" {' '.join(words_of(text or ''))} " for p in phrases if p.strip())
            ]
        )


def _with_rulings(dispute: Dispute) -> list[Dispute | Ruling]:
    return [dispute, *dispute.rulings]


def _without_free_text(receipt: Receipt) -> Receipt:
    """Blanks each field that no real receipt could have, since receipts are never erased."""
    fields = {name: getattr(receipt, name) for name in ("hash", "key", "signature")}
    hexes = {n: v if re.fullmatch("([0-9a-fA-F]{64}){1,2}", v) else "" for n, v in fields.items()}
    return replace(receipt, game=receipt.game if is_game_id(receipt.game) else "", **hexes)
