"""The journal on the event store: one stream, with an index by type, game and dispute attached.

Free text lies beside the chain, as names do beside a game's, so that it can be erased.
"""

import secrets
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from more_itertools import chunked, flatten
from msgspec import DecodeError, json, to_builtins
from msgspec.structs import replace

from events.errors import Unavailable
from events.redis import keys
from events.redis.client import RedisClient, Script
from events.redis.raw import RawKeys
from events.schema.digests import digest
from events.schema.journal import ENTRY_TYPES, Actor, JournalEntry
from events.schema.journal_events import JournalEvent
from events.store.event_store import PAGE, Entry, Position
from events.store.redis_store import Attached, KeyCommand, RedisEventStore, entry_of

Part: TypeAlias = Literal["text", "notice", "receipts"]
"""What can lie beside an entry. The entry has its digest, as `<part>_digest`."""

_FIND = Script(__name__, "find")
_SUBJECTS_AT_ONCE = 250
_ENTRIES, _INDEX = keys.JOURNAL(), keys.JOURNAL_INDEX()
_TEXTS, _RECEIPTS = keys.JOURNAL_TEXTS(), keys.JOURNAL_RECEIPTS()
_PLACES: dict[Part, tuple[str, int]] = {
    "text": (_TEXTS, 1),
    "notice": (_TEXTS, -1),
    "receipts": (_RECEIPTS, 1),
}
"""The Redis hash that keeps each part, and the sign that an entry's version has as its field there.

Notices share the hash of texts, under negative fields, so that an older release backs them up too.
"""


class NewEntry(NamedTuple):
    event: JournalEvent
    actor: Actor
    beside: Mapping[Part, str] = {}
    time: str = ""
    """When it happened, if that is not now."""


def salted(text: str) -> str:
    """Returns free text as it is stored. Once that is erased, its digest confirms no guess."""
    return text and f"{secrets.token_hex(16)}:{text}"


def unsalted(stored: str) -> str:
    return stored.partition(":")[2]


class Journal:
    def __init__(self, redis: RedisClient) -> None:
        self._redis, self._store = redis, RedisEventStore(redis)

    def append(
        self, head: JournalEntry | None, new: Sequence[NewEntry], now: str, request: str = ""
    ) -> JournalEntry:
        """Appends after `head`, or raises Conflict. Returns the last entry.

        `request` is `<id>:<digest of the body>`, by which `written_by` knows a repeat.
        """
        version, hash = (head.version, head.hash) if head else (0, "")
        expected, append_id = Position(version, hash.encode()), secrets.token_hex(8).encode()
        entries = []
        writes: list[KeyCommand] = []
        for version, (event, actor, beside, time) in enumerate(new, expected.version + 1):
            entry = JournalEntry(version, event.type, time or now, actor, to_builtins(event), "")
            entry = replace(entry, hash=(hash := entry.hash_after(hash)))
            entries.append(
                (b"entry", json.encode(entry), b"append", append_id, b"request", request.encode())
            )
            writes.append(("ZADD", _INDEX, *_scored_members(entry, request)))
            writes += (
                ("HSET", *_place(part, version), text) for part, text in beside.items() if text
            )
        self._store.append(_ENTRIES, expected, entries, Attached(writes))
        return entry

    def head(self) -> JournalEntry | None:
        newest = self._store.head(_ENTRIES).entry
        return _decode(newest) if newest else None

    def end(self) -> int:
        """Returns the newest entry's version."""
        head = self.head()
        return head.version if head else 0

    def entry(self, version: int) -> JournalEntry | None:
        return next(map(_decode, self._store.read(_ENTRIES, version - 1, version)), None)

    def has(self, version: int, hash: str) -> bool:
        """Whether this very entry is there. After a restore, its version may be another's."""
        entry = self.entry(version)
        return entry is not None and entry.hash == hash

    def require_replicated(self, entry: JournalEntry) -> None:
        """Raises Unavailable unless the replicas that are waited for have this very entry."""
        self._store.head(_ENTRIES, replicated=True)
        if not self.has(entry.version, entry.hash):
            raise Unavailable("Redis is changing to another primary.")

    def has_lost_its_end(self) -> bool:
        return bool(self._store.deleted_end(_ENTRIES))

    def page(
        self, after: int, limit: int, types: Collection[str] = ENTRY_TYPES, about: str = ""
    ) -> list[JournalEntry]:
        """Returns entries in order. `about` is a game's or a dispute's id."""
        bounds = [b for t in types for b in (f"({_member(about, t, after)}", f"({about}|{t}|~")]
        return list(map(_decode, sorted(self._find("ZRANGEBYLEX", limit, *bounds))[:limit]))

    def read(
        self, types: Collection[str] = ENTRY_TYPES, about: str = "", after: int = 0
    ) -> Iterator[JournalEntry]:
        """Yields entries as `page` selects them, to the journal's end."""
        while True:
            yield from (entries := self.page(after, PAGE, types, about))
            if len(entries) < PAGE:
                return
            after = entries[-1].version

    def about_any(
        self, types: Collection[str], subjects: Iterable[str], replicated: bool
    ) -> list[JournalEntry]:
        """Returns, in order, the entries about any of some games."""
        found = []
        for some in chunked(subjects, _SUBJECTS_AT_ONCE):
            bounds = [f"({about}|{t}|{end}" for about in some for t in types for end in ("", "~")]
            found += self._find("ZRANGEBYLEX", -1, *bounds, wait=replicated)
        return list(map(_decode, sorted(found)))

    def newest(self, type: str, about: str) -> JournalEntry | None:
        return next(map(_decode, self._newest(about, type)), None)

    def written_by(self, request_id: str) -> tuple[JournalEntry, str] | None:
        """Returns a request's newest entry, and the digest of the body that it came with."""
        # This waits for the replicas, since the first try may have given up on them.
        for found in self._newest(request_id, "request", wait=True):
            return _decode(found), _request_of(found).partition(":")[2]
        return None

    def everything(self) -> Iterator[JournalEntry]:
        """Yields the stream itself, whatever the index says."""
        return map(_decode, self._stream())

    def beside(self, part: Part, versions: Sequence[int]) -> list[str | None]:
        """Returns that part of each entry as it is stored, or None where there is none."""
        key, sign = _PLACES[part]
        found = self._redis.call("HMGET", key, *(sign * v for v in versions)) if versions else []
        return [each and each.decode(errors="replace") for each in found]

    def texts(self, part: Part, versions: Sequence[int]) -> list[str | None]:
        return [each and unsalted(each) for each in self.beside(part, versions)]

    def every_text(self) -> Iterator[tuple[Part, int, str]]:
        """Yields each free text that is not erased, with its entry's version."""
        for fields in RawKeys(self._redis).read_hash(_TEXTS):
            for id, text in chunked(fields, 2):
                yield "text" if int(id) > 0 else "notice", abs(int(id)), unsalted(text.decode())

    def erase(self, part: Part, version: int) -> None:
        self._redis.write("HDEL", *_place(part, version))

    def is_whole_beside(self, entry: JournalEntry) -> bool:
        """Whether the entry's receipts, and its texts unless erased, match their digests."""
        for part in _PLACES:
            if wanted := entry.data.get(f"{part}_digest"):
                (stored,) = self.beside(part, [entry.version])
                if (stored or part == "receipts") and digest(stored or "") != wanted:
                    return False
        return True

    def reindex(self) -> None:
        """Adds whatever the index lacks."""
        members = (m for e in self._stream() for m in _scored_members(_decode(e), _request_of(e)))
        for some in chunked(members, 2 * PAGE):
            self._redis.call("ZADD", _INDEX, *some)

    def _newest(self, about: str, type: str, wait: bool = False) -> list[Entry]:
        return self._find("ZREVRANGEBYLEX", 1, f"({about}|{type}|~", f"({about}|{type}|", wait=wait)

    def _find(self, *arguments: Any, wait: bool = False) -> list[Entry]:
        return list(
            map(entry_of, self._redis.run(_FIND, [_ENTRIES, _INDEX], *arguments, wait=wait))
        )

    def _stream(self) -> Iterator[Entry]:
        return map(entry_of, flatten(RawKeys(self._redis).read_stream(_ENTRIES, "0", "+")))


def _decode(entry: Entry) -> JournalEntry:
    try:
        return json.decode(entry.fields[1], type=JournalEntry)
    except DecodeError:
        raise Unavailable(
            f"Entry {entry.version} of the journal cannot be read. Restore a backup.",
            cause="wrong_type",
        ) from None


def _request_of(entry: Entry) -> str:
    return entry.fields[5].decode()


def _place(part: Part, version: int) -> tuple[str, int]:
    key, sign = _PLACES[part]
    return key, sign * version


def _member(about: str, type: str, version: int) -> str:
    """The index sorts as text, so a subject's entries of one type lie together, in order."""
    return f"{about}|{type}|{version:016}"


def _scored_members(entry: JournalEntry, request: str) -> list[str | int]:
    """Returns an entry's members of the index, each after its score, as ZADD takes them."""
    subjects = {"", entry.data.get("game", ""), entry.data.get("dispute", "")}
    members = [_member(about, entry.type, entry.version) for about in subjects]
    if request:
        members.append(_member(request.partition(":")[0], "request", entry.version))
    return [part for member in members for part in (0, member)]
