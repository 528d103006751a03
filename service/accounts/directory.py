"""Finds registered players by name, or by the start of a word of one.

The index is derived from the accounts. It is built whenever it does not cover them all, as after an
upgrade or a restore.
"""

import threading
from collections.abc import Callable, Iterator, Sequence

from more_itertools import chunked
from msgspec import Struct, json

from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.raw import RawKeys
from events.schema.names import findable_words, name_key
from events.store.event_store import PAGE

PLAYERS, INDEX = keys.PLAYERS(), keys.PLAYER_INDEX()
ACCOUNT_KEYS = [PLAYERS, INDEX, keys.PLAYER_NAMES(), keys.PLAYER_TOKENS(), keys.EXTERNAL_IDS()]
"""The keys that each script on accounts is given, in this order."""

_IS_INDEXED = Script("service.accounts.accounts", "is_indexed")
_REINDEX = Script("service.accounts.accounts", "reindex")
_BUILT = "built|2"
"""The member that marks the index as built. Its number rises when names are split in a new way."""
_AFTER_ANY_TEXT = b"\xff"


class Player(Struct, omit_defaults=True):
    id: str
    name: str | None
    """None once the player has been erased."""
    token_digest: str
    external_id: str | None = None

    def for_scripts(self) -> bytes:
        """The account, and all that points to it, as `accounts.lua` reads it."""
        key = name_key(self.name or "")
        words = sorted(findable_words(self.name or ""))
        kind = "shared" if self.external_id else "own"
        return json.encode(
            {
                "id": self.id,
                "row": json.encode(self).decode(),
                "token": self.token_digest,
                "external_id": self.external_id or "",
                # A player with an external id keeps nobody else from their name.
                "name": "" if self.external_id else key,
                "members": [
                    f"name|{key}\n{kind}\n{self.id}",
                    *(f"word|{w}\n{self.id}" for w in words),
                ],
            }
        )


class Directory:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._building = threading.Lock()

    def named(self, name: str) -> list[str]:
        """Returns the ids of everyone whose name is the same as this one."""
        self.complete()
        return [id for ids in self._starting(f"name|{name_key(name)}\n") for id in ids]

    def is_taken(self, name: str) -> bool:
        """Whether a player with no external id has the name."""
        self.complete()
        return any(self._starting(f"name|{name_key(name)}\nown\n"))

    def candidates(self, words: Sequence[str]) -> Iterator[list[str]]:
        """Yields pages of ids of those whose name has a word starting with the rarest of these."""
        self.complete()
        starts = [f"word|{word}" for word in words]
        return self._starting(
            min(starts, key=lambda start: self._redis.call("ZLEXCOUNT", INDEX, *_bounds(start)))
        )

    def complete(self) -> None:
        """Returns once the index covers every account."""
        if not self._is_complete():
            with self._building:
                if not self._is_complete():
                    self._add_everyone()

    def rebuild(self) -> None:
        self._redis.call("UNLINK", INDEX)
        self._add_everyone()

    def _is_complete(self) -> bool:
        return bool(self._redis.run(_IS_INDEXED, [PLAYERS, INDEX], _BUILT))

    def _add_everyone(self) -> None:
        # These would outlive an erasure: a name that was claimed under an older rule of sameness,
        # and what a backup copied just before its player was erased.
        self._sweep(keys.PLAYER_NAMES(), lambda player: name_key(player.name or ""))
        self._sweep(keys.EXTERNAL_IDS(), lambda player: player.external_id or "")
        for pairs in self._pairs(PLAYERS):
            accounts = (json.decode(row, type=Player).for_scripts() for _, row in pairs)
            self._redis.run(_REINDEX, ACCOUNT_KEYS, *accounts)
        self._redis.call("ZADD", INDEX, 0, _BUILT)

    def _sweep(self, key: str, claim_of: Callable[[Player], str]) -> None:
        """Deletes each field that points to a player who does not claim it."""
        for pairs in self._pairs(key):
            rows = self._redis.call("HMGET", PLAYERS, *(id for _, id in pairs))
            stale = [
                field
                for (field, _), row in zip(pairs, rows, strict=True)
                if not row or field.decode() != claim_of(json.decode(row, type=Player))
            ]
            if stale:
                self._redis.call("HDEL", key, *stale)

    def _pairs(self, key: str) -> Iterator[list[list[bytes]]]:
        pages = RawKeys(self._redis).read_hash(key, 200)
        return (list(chunked(fields, 2)) for fields in pages if fields)

    def _starting(self, start: str) -> Iterator[list[str]]:
        low, high = _bounds(start)
        while members := self._redis.call("ZRANGEBYLEX", INDEX, low, high, "LIMIT", 0, PAGE):
            yield [member.rpartition(b"\n")[2].decode() for member in members]
            if len(members) < PAGE:
                return
            low = b"(" + members[-1]


def _bounds(start: str) -> tuple[bytes, bytes]:
    return b"[" + start.encode(), b"(" + start.encode() + _AFTER_ANY_TEXT
