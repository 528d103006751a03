"""The journal's entries: what was done to the service, as opposed to what happened in play.

Entries are hash-chained like a game's events. They hold no token, player's name or card.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, get_args

from msgspec import Struct, to_builtins

from events.schema.chain import link
from events.schema.digests import canonical

EntryType = Literal[
    "dispute_opened",
    "dispute_ruled",
    "hidden_cards_viewed",
    "token_created",
    "token_revoked",
    "player_token_replaced",
    "name_erased",
    "backup_taken",
    "store_restored",
    "key_rotated",
    "group_put",
    "group_deleted",
    "webhook_put",
    "webhook_deleted",
    "deliveries_discarded",
]
ENTRY_TYPES: tuple[EntryType, ...] = get_args(EntryType)
DISPUTE_TYPES: tuple[EntryType, ...] = ("dispute_opened", "dispute_ruled")


class Actor(Struct, frozen=True):
    role: str
    """A staff token's role, or `seat`, `player`, or `operator` for a command on the store."""
    id: str
    """The token's id, the seat's number, the player's id, or the operator's login."""


class JournalEntry(Struct, frozen=True):
    version: int
    type: str
    time: str
    actor: Actor
    data: dict[str, Any]
    hash: str

    def hash_after(self, previous_hash: str) -> str:
        body = to_builtins(self)
        del body["hash"]
        return link(previous_hash, canonical(body))


class BrokenChain(ValueError):
    def __init__(self, version: int) -> None:
        super().__init__(f"entry {version} is missing, or does not match its hash")


def chained(entries: Iterable[JournalEntry]) -> Iterator[JournalEntry]:
    """Yields a journal's entries from its first. Raises BrokenChain at one that does not follow."""
    previous = ""
    for version, entry in enumerate(entries, 1):
        if (entry.version, entry.hash) != (version, entry.hash_after(previous)):
            raise BrokenChain(version)
        previous = entry.hash
        yield entry
