"""The journal: one append-only, hash-chained stream, with an index by type, game and dispute.

Free text lies beside the chain, as names do beside a game's, so that it can be erased.
"""

import random
import secrets
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from more_itertools import chunked
from msgspec import DecodeError, json
from msgspec.structs import replace

from events.errors import Refused, Unavailable
from events.games import codec
from events.games.event_store import REQUEST_SECONDS
from events.games.history import PAGE
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.raw import RawKeys
from events.schema import timestamps
from events.schema.digests import digest
from events.schema.journal import ENTRY_TYPES, Actor, EntryType, JournalEntry

_APPEND = Script("events.store", "journal_append")
_FIND = Script("events.store", "journal_find")
_DELETED_END = Script("events.store", "position", "lost_end")
_ENTRIES, _INDEX = keys.JOURNAL(), keys.JOURNAL_INDEX()
_TEXTS, _RECEIPTS = keys.JOURNAL_TEXTS(), keys.JOURNAL_RECEIPTS()
_MAX_CONFLICTS = 200


class NewEntry(NamedTuple):
    type: EntryType
    actor: Actor
    data: dict[str, Any]
    text: str = ""
    """Free text. The entry gets its salted digest, as `text_digest`."""
    receipts: bytes = b""
    """JSON. The entry gets its digest, as `receipts_digest`."""
    notice: str = ""
    """A second free text, with its digest as `notice_digest`."""
    erased: Collection[str] = ()
    """Which of `text` and `notice` get their digest, and are not stored."""
    time: str = ""
    """When it happened, if that is not now."""


def notice_id(version: int) -> int:
    """Where an entry's notice lies among the texts. A backup of any release copies a number."""
    return -version


class Journal:
    def __init__(self, redis: RedisClient, now: Callable[[], int]) -> None:
        self._redis = redis
        self._now = now

    def record(self, type: EntryType, actor: Actor, **data: Any) -> JournalEntry:
        """Appends an entry that depends on no earlier one."""
        return self.append(lambda: NewEntry(type, actor, data))

    def append(
        self, decide: Callable[[], NewEntry], request: str = "", body: str = ""
    ) -> JournalEntry:
        """Appends what `decide` returns, and has it decide again if another entry came first.

        `request` and `body` are digests by which a repeat is known. It gets the first entry.
        """
        for attempt in range(_MAX_CONFLICTS):
            head = self.head()
            if request and (earlier := self._written_by(request, body)):
                return earlier
            if entry := self._try_append(head, decide(), f"{request}:{body}" if request else ""):
                return entry
            time.sleep(random.uniform(0, min(attempt, 20) / 1000))
        raise Unavailable("The journal kept growing while this request was decided.")

    def head(self) -> JournalEntry | None:
        newest = self._redis.call("XREVRANGE", _ENTRIES, "+", "-", "COUNT", 1)
        return _entry(newest[0]) if newest else None

    def has_lost_its_end(self) -> bool:
        """Whether its newest entries were deleted. Redis remembers the last id even so."""
        return bool(self._redis.run(_DELETED_END, [_ENTRIES]))

    def has(self, version: int, hash: str) -> bool:
        """Whether this very entry is there. After a restore, its version may be another's."""
        found = self._redis.call("XRANGE", _ENTRIES, version, version)
        return bool(found) and _entry(found[0]).hash == hash

    def require(self, version: int, hash: str | None) -> None:
        """Raises Refused unless a reader who has read up to this entry can go on from there."""
        head = self.head()
        if version > (head.version if head else 0) or (hash and not self.has(version, hash)):
            raise Refused(
                "cursor_expired",
                f"The journal has no such entry {version}. A restore or a failover may have lost "
                "it. Read the journal again from its start, and replace what you have stored.",
            )

    def page(
        self, after: int, limit: int, types: Collection[str] = ENTRY_TYPES, about: str = ""
    ) -> list[JournalEntry]:
        """Returns entries in order. `about` is a game's or a dispute's id."""
        bounds = [b for t in types for b in (f"({_member(about, t, after)}", f"({about}|{t}|~")]
        found = self._redis.run(_FIND, [_ENTRIES, _INDEX], "ZRANGEBYLEX", limit, *bounds)
        return sorted(map(_entry, found), key=lambda entry: entry.version)[:limit]

    def read(
        self, after: int = 0, types: Collection[str] = ENTRY_TYPES, about: str = ""
    ) -> Iterator[JournalEntry]:
        """Like `page`, to the end."""
        while True:
            yield from (entries := self.page(after, PAGE, types, about))
            if len(entries) < PAGE:
                return
            after = entries[-1].version

    def newest(self, type: EntryType, about: str) -> JournalEntry | None:
        found = self._newest(about, type)
        return _entry(found) if found else None

    def everything(self) -> Iterator[JournalEntry]:
        """Yields the stream itself, whatever the index says."""
        return map(_entry, self._stream())

    def texts(self, versions: Sequence[int]) -> list[str | None]:
        """Returns the free text of each entry, or None where it has been erased."""
        stored = self._redis.call("HMGET", _TEXTS, *versions) if versions else []
        return [text and text.decode().partition(":")[2] for text in stored]

    def every_text(self) -> Iterator[tuple[int, str]]:
        """Yields each text that is not erased, with the number that it lies under."""
        for fields in RawKeys(self._redis).read_hash(_TEXTS):
            for id, text in chunked(fields, 2):
                yield int(id), text.decode().partition(":")[2]

    def entry(self, version: int) -> JournalEntry:
        return _entry(self._redis.call("XRANGE", _ENTRIES, version, version)[0])

    def is_whole_beside(self, entry: JournalEntry) -> bool:
        """Whether the entry's texts, unless erased, and its receipts match their digests."""
        for key, id, field in (
            (_TEXTS, entry.version, "text_digest"),
            (_TEXTS, notice_id(entry.version), "notice_digest"),
            (_RECEIPTS, entry.version, "receipts_digest"),
        ):
            if field in entry.data:
                stored = self._redis.call("HGET", key, id)
                erased = stored is None and key == _TEXTS
                if (
                    not erased
                    and digest((stored or b"").decode(errors="replace")) != entry.data[field]
                ):
                    return False
        return True

    def receipts(self, version: int) -> bytes | None:
        stored: bytes | None = self._redis.call("HGET", _RECEIPTS, version)
        return stored

    def erase_texts(self, versions: Sequence[int]) -> None:
        if versions:
            self._redis.write("HDEL", _TEXTS, *versions)

    def reindex(self) -> None:
        """Adds whatever the index lacks."""
        members = (m for raw in self._stream() for m in _members(_entry(raw), raw[1][5].decode()))
        for some in chunked(members, PAGE):
            self._redis.call("ZADD", _INDEX, *(part for member in some for part in (0, member)))

    def _try_append(
        self, head: JournalEntry | None, new: NewEntry, request: str
    ) -> JournalEntry | None:
        version, previous = (head.version + 1, head.hash) if head else (1, "")
        text, notice = (t and f"{secrets.token_hex(16)}:{t}" for t in (new.text, new.notice))
        beside = {"text": text, "notice": notice, "receipts": new.receipts.decode()}
        data = new.data | {f"{name}_digest": digest(each) for name, each in beside.items() if each}
        time = new.time or timestamps.to_text(self._now())
        entry = JournalEntry(version, new.type, time, new.actor, data, "")
        entry = replace(entry, hash=entry.hash_after(previous))
        stored = self._redis.run(
            _APPEND,
            [_ENTRIES, _INDEX, _TEXTS, _RECEIPTS],
            *(version, f'"hash":"{previous}"', json.encode(entry), secrets.token_hex(8), request),
            *(
                "" if name in new.erased else beside[name]
                for name in ("text", "receipts", "notice")
            ),
            *_members(entry, request),
            wait=True,
        )
        return entry if stored else None

    def _written_by(self, request: str, body: str) -> JournalEntry | None:
        # As a write, since the first try may not have waited long enough for the replicas.
        found = self._newest(request, "request", wait=True)
        if (
            not found
            or self._now() - timestamps.from_text(_entry(found).time) > REQUEST_SECONDS * 1000
        ):
            return None
        if found[1][5].decode() != f"{request}:{body}":
            raise Refused(
                "idempotency_key_reused",
                "This Idempotency-Key was used with another body. Use a new key for a new request.",
            )
        return _entry(found)

    def _newest(self, about: str, type: str, wait: bool = False) -> Any:
        bounds = f"({about}|{type}|~", f"({about}|{type}|"
        found = self._redis.run(_FIND, [_ENTRIES, _INDEX], "ZREVRANGEBYLEX", 1, *bounds, wait=wait)
        return found[0] if found else None

    def _stream(self) -> Iterator[Any]:
        after = "0-0"
        while found := self._redis.call("XRANGE", _ENTRIES, f"({after}", "+", "COUNT", PAGE):
            yield from found
            after = found[-1][0].decode()


def _entry(raw: Any) -> JournalEntry:
    try:
        return json.decode(raw[1][1], type=JournalEntry)
    except (DecodeError, LookupError):
        raise Unavailable(
            f"Entry {codec.version_of(raw[0])} of the journal cannot be read. Restore a backup.",
            cause="wrong_type",
        ) from None


def _member(about: str, type: str, version: int) -> str:
    return f"{about}|{type}|{version:016}"


def _members(entry: JournalEntry, request: str) -> Iterable[str]:
    subjects = {"", entry.data.get("game", ""), entry.data.get("dispute", "")}
    members = [_member(about, entry.type, entry.version) for about in subjects]
    return members + (
        [_member(request.partition(":")[0], "request", entry.version)] if request else []
    )
