"""What can be done to the service, as opposed to what can happen in a game.

Each class is the `data` of one type of journal entry. None holds a token, a player's name or a
card. A field that has a default is left out while it has that value.
"""

from typing import ClassVar, Literal, TypeAlias

from msgspec import Struct

Outcome: TypeAlias = Literal["stands", "void"]


class JournalEvent(Struct, frozen=True, omit_defaults=True):
    type: ClassVar[str]


class DisputeOpened(JournalEvent, frozen=True):
    type = "dispute_opened"
    dispute: str
    game: str
    seat: int
    round: int | None
    text_digest: str
    receipts_digest: str = ""
    restored_from: str = ""
    """The hash that the entry had in a saved journal, if a restore has made it again."""


class DisputeRuled(JournalEvent, frozen=True):
    type = "dispute_ruled"
    dispute: str
    game: str
    outcome: Outcome
    voided: bool
    """Whether the game is void after this ruling, given those on its other disputes."""
    text_digest: str
    notice_digest: str = ""
    restored_from: str = ""


class HiddenCardsViewed(JournalEvent, frozen=True):
    type = "hidden_cards_viewed"
    game: str
    version: int
    route: str


class TokenCreated(JournalEvent, frozen=True):
    type = "token_created"
    token: str
    role: str


class TokenRevoked(JournalEvent, frozen=True):
    type = "token_revoked"
    token: str
    role: str


class PlayerTokenReplaced(JournalEvent, frozen=True):
    type = "player_token_replaced"
    player: str
    token: str


class NameErased(JournalEvent, frozen=True):
    """From a player's account, or else from some seats of a game."""

    type = "name_erased"
    player: str = ""
    game: str = ""
    seats: list[int] = []
    text_digest: str = ""


class BackupTaken(JournalEvent, frozen=True):
    type = "backup_taken"


class StoreRestored(JournalEvent, frozen=True):
    type = "store_restored"
    games: int
    with_journal: bool


class KeyRotated(JournalEvent, frozen=True):
    type = "key_rotated"
    key: str


class GroupPut(JournalEvent, frozen=True):
    type = "group_put"
    group: str
    moved: bool


class GroupDeleted(JournalEvent, frozen=True):
    type = "group_deleted"
    group: str


class WebhookPut(JournalEvent, frozen=True):
    type = "webhook_put"
    webhook: str
    host: str
    types: list[str]
    replaced_secret: str = ""
    overlap_seconds: int | None = None


class WebhookDeleted(JournalEvent, frozen=True):
    type = "webhook_deleted"
    webhook: str


class DeliveriesDiscarded(JournalEvent, frozen=True):
    type = "deliveries_discarded"
    webhook: str
    count: int


JOURNAL_EVENTS = {kind.type: kind for kind in JournalEvent.__subclasses__()}
