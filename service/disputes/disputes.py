"""Opens disputes, rules on them, and shows them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Annotated, TypedDict

from msgspec import json
from msgspec.structs import replace

from events.journal import Journal, unsalted
from events.schema.ids import RANDOM_ID, is_game_id
from events.schema.journal import DISPUTE_TYPES, Actor
from events.schema.journal_events import DisputeRuled, Outcome
from projections.disputes import STATUSES, Dispute, fold
from projections.game.views import Time, one_of
from service.audit.receipts import Receipt
from service.disputes.decider import DISPUTES, TYPES, NoSuchDispute, Open, Restore, Rule
from service.handling.idempotency import UNKEYED, Repeated, Request
from service.handling.recorder import Recorder


class RulingView(TypedDict):
    outcome: Outcome
    reason: str | None
    notice: str | None
    time: Time
    actor: Actor


class PublicRuling(TypedDict):
    outcome: Outcome
    voided: bool
    time: Time
    notice: str | None


class ListedDispute(TypedDict):
    id: str
    game: str
    seat: int
    status: Annotated[str, one_of(STATUSES)]
    claim: str | None
    round: int | None
    opened_at: Time
    rulings: list[RulingView]


class Disputes:
    def __init__(self, journal: Journal, recorder: Recorder) -> None:
        self._journal, self._recorder = journal, recorder

    def open(self, command: Open, request: Request, admit: Callable[[int], None]) -> Dispute:
        """`admit` gets a new dispute's size in bytes, and may refuse it. A repeat is free."""
        repository = self._recorder.repository(request, TYPES, command.game)
        # Tried out first, so that a refusal holds up none of the journal's other writers.
        with suppress(Repeated):
            DISPUTES.decide(repository.load(DISPUTES), command)
            admit(len(unsalted(command.claim).encode()) + len(command.receipts))
        return self.get(self._recorder.handle(DISPUTES, repository, command).data["dispute"])

    def rule(self, game: str, command: Rule | Restore, request: Request = UNKEYED) -> None:
        self._recorder.handle(DISPUTES, self._recorder.repository(request, TYPES, game), command)

    def get(self, id: str) -> Dispute:
        entries = self._journal.read(DISPUTE_TYPES, id) if re.fullmatch(RANDOM_ID, id) else ()
        if dispute := fold(entries).get(id):
            return dispute
        raise NoSuchDispute

    def of_games(self, games: Iterable[str], replicated: bool = False) -> list[Dispute]:
        """With `replicated`, it returns only what the replicas that are waited for hold too."""
        return list(fold(self._journal.about_any(DISPUTE_TYPES, games, replicated)).values())

    def is_void(self, game: str) -> bool:
        ruling = self._journal.newest(DisputeRuled.type, game)
        return ruling is not None and bool(ruling.data["voided"])

    def receipts(self, dispute: Dispute) -> list[Receipt]:
        (stored,) = self._journal.beside("receipts", [dispute.version])
        return json.decode(stored or "[]", type=list[Receipt])

    def views(self, disputes: Sequence[Dispute]) -> list[ListedDispute]:
        """Returns the disputes as they are shown, with their claims, reasons and notices."""
        ruled = [ruling.version for dispute in disputes for ruling in dispute.rulings]
        every = [*ruled, *(dispute.version for dispute in disputes)]
        texts = dict(zip(every, self._journal.texts("text", every), strict=True))
        notices = dict(zip(ruled, self._journal.texts("notice", ruled), strict=True))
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
                        "notice": notices[r.version],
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
        entries = list(self._journal.read([DisputeRuled.type], game))
        notices = self._journal.texts("notice", [entry.version for entry in entries])
        return [
            {
                "outcome": entry.data["outcome"],
                "voided": entry.data["voided"],
                "time": entry.time,
                "notice": notice,
            }
            for entry, notice in zip(entries, notices, strict=True)
        ]


def to_keep(receipts: Sequence[Receipt]) -> str:
    """Returns a complaint's receipts as they are stored."""
    return json.encode(list(map(_without_free_text, receipts))).decode() if receipts else ""


def _without_free_text(receipt: Receipt) -> Receipt:
    """Blanks each field that no real receipt could have, since receipts are never erased."""
    fields = {name: getattr(receipt, name) for name in ("hash", "key", "signature")}
    hexes = {n: v if re.fullmatch("([0-9a-fA-F]{64}){1,2}", v) else "" for n, v in fields.items()}
    return replace(receipt, game=receipt.game if is_game_id(receipt.game) else "", **hexes)
