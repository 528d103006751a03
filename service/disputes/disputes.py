"""Opens disputes and rules on them. Each is decided on the game's entries in the journal."""

import re
from collections.abc import Callable, Sequence
from typing import Any, cast

from msgspec import json
from msgspec.structs import replace

from events.errors import Refused
from events.journal import Journal, NewEntry, notice_id
from events.schema.ids import RANDOM_ID, is_game_id, random_id
from events.schema.journal import DISPUTE_TYPES, Actor, EntryType, JournalEntry
from projections.disputes import Dispute, fold
from service.audit.receipts import Receipt
from service.disputes.texts import Texts, ids_of
from service.disputes.views import ListedDispute, PublicRuling
from service.handling.idempotency import Request


class Disputes:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.texts = Texts(journal)

    def open(
        self,
        game: str,
        seat: int,
        round: int | None,
        claim: str,
        receipts: Sequence[Receipt],
        actor: Actor,
        request: Request,
        admit: Callable[[int], None],
    ) -> Dispute:
        """`admit` is told the bytes that a new dispute takes, and may refuse. A repeat is free."""
        kept = json.encode(list(map(_without_free_text, receipts))) if receipts else b""

        def decide() -> NewEntry:
            for earlier in self.of_game(game):
                if earlier.seat == seat and earlier.status == "open":
                    raise Refused(
                        "dispute_open",
                        f"This seat has an open dispute, {earlier.id}. Wait for its ruling.",
                    )
            admit(len(claim.encode()) + len(kept))
            data = {"dispute": random_id(), "game": game, "seat": seat, "round": round}
            return NewEntry(
                "dispute_opened", actor, data, receipts=kept, **self._kept(game, text=claim)
            )

        entry = self._journal.append(decide, request.id, request.body.hex())
        return self.get(entry.data["dispute"])

    def rule(
        self, dispute: Dispute, outcome: str, texts: dict[str, str], actor: Actor, request: Request
    ) -> Dispute:
        """`texts` has the reason as `text`, and may have a `notice`."""

        def decide() -> NewEntry:
            data = self._ruling(dispute.game, dispute.id, outcome)
            return NewEntry("dispute_ruled", actor, data, **self._kept(dispute.game, **texts))

        self._journal.append(decide, request.id, request.body.hex())
        return self.get(dispute.id)

    def restore(self, opened: JournalEntry, ruled: JournalEntry) -> None:
        """Makes a ruling from a saved journal again, with its dispute, actor and time.

        It does nothing if the store has that ruling already, or a later one on that dispute.
        """
        id, game = ruled.data["dispute"], ruled.data["game"]
        entries = list(self._journal.read(0, DISPUTE_TYPES, id))
        if any(_origin(each) == _origin(ruled) or each.time > ruled.time for each in entries):
            return

        def again(entry: JournalEntry, changes: dict[str, Any]) -> NewEntry:
            # A saved journal has no texts, which then read as erased, and no receipts.
            data = entry.data | changes | {"restored_from": _origin(entry)}
            data.pop("receipts_digest", None)
            return NewEntry(cast(EntryType, entry.type), entry.actor, data, time=entry.time)

        if not entries:
            self._journal.append(lambda: again(opened, {}))
        self._journal.append(lambda: again(ruled, self._ruling(game, id, ruled.data["outcome"])))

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

    def views(self, disputes: Sequence[Dispute]) -> list[ListedDispute]:
        """Returns the disputes as they are shown, with their claims, reasons and notices."""
        ids = ids_of(disputes)
        texts = dict(zip(ids, self._journal.texts(ids), strict=True))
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
                        "notice": texts[notice_id(r.version)],
                        "time": r.time,
                        "actor": r.actor,
                    }
                    for r in dispute.rulings
                ],
            }
            for dispute in disputes
        ]

    def rulings(self, game: str) -> list[PublicRuling]:
        """Returns what anyone with the game's id may know of its rulings, oldest first."""
        entries = list(self._journal.read(0, ["dispute_ruled"], game))
        notices = self._journal.texts([notice_id(entry.version) for entry in entries])
        return [
            {
                "outcome": entry.data["outcome"],
                "voided": entry.data["voided"],
                "time": entry.time,
                "notice": notice,
            }
            for entry, notice in zip(entries, notices, strict=True)
        ]

    def _ruling(self, game: str, id: str, outcome: str) -> dict[str, Any]:
        others = (other for other in self.of_game(game) if other.id != id)
        # The entry records what follows for the game, so that no reader need work it out.
        voided = outcome == "void" or any(other.voids for other in others)
        return {"dispute": id, "game": game, "outcome": outcome, "voided": voided}

    def _kept(self, game: str, **texts: str) -> dict[str, Any]:
        """Marks each text that names someone who was erased from the game, to be left out."""
        return {**texts, "erased": self.texts.naming_the_erased(game, texts)}


def _origin(entry: JournalEntry) -> str:
    """The hash that an entry had when it was first written, however often it was restored."""
    return str(entry.data.get("restored_from", entry.hash))


def _without_free_text(receipt: Receipt) -> Receipt:
    """Blanks each field that no real receipt could have, since receipts are never erased."""
    fields = {name: getattr(receipt, name) for name in ("hash", "key", "signature")}
    hexes = {n: v if re.fullmatch("([0-9a-fA-F]{64}){1,2}", v) else "" for n, v in fields.items()}
    return replace(receipt, game=receipt.game if is_game_id(receipt.game) else "", **hexes)
