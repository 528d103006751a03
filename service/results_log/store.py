"""The log in Redis. All its keys share a hash tag, and each change is one compare-and-set.

So any number of workers may write at once, and one whose reply is lost finds its own change made.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple, TypeAlias

from more_itertools import chunked, unique_everseen
from msgspec import msgpack

from events.redis import keys
from events.redis.client import RedisClient, Script, as_dict
from events.turns import taking_turns
from service.results_log import entries, index
from service.results_log.entries import Entry
from service.results_log.full_tiles import FullTiles, name_of, packed
from service.results_log.head import Head, Identity
from service.results_log.merkle import leaf_hash
from service.results_log.notes import Note, Proof
from service.results_log.tiles import WIDTH, Edge, from_bundle, to_bundle

_REMEMBERED = 4096
"""For this many of the newest entries, the log remembers what each was made from."""

_COMMIT = Script(__name__, "commit")
_KEYS = _HEAD, _TILES, _INDEX, _RECENT = (
    keys.LOG_HEAD(),
    keys.LOG_TILES(),
    keys.LOG_INDEX(),
    keys.LOG_RECENT(),
)
_INDEXED = "size"
"""The field of the index that says how many entries it covers."""
_CURSOR = "place:"
"""What the name of a cursor's field in the head begins with."""

_Fields: TypeAlias = dict[tuple[str, str | bytes], str | bytes]
"""Values by key and field. The empty value stands for no field."""


class Subject(NamedTuple):
    """What entries are made from, such as a game."""

    source: str
    id: str


class Recent(NamedTuple):
    place: int
    subject: Subject
    entry: Entry


class LogStore:
    """A *place* is an entry's index in the log. A *cursor* is how far a source has been read."""

    def __init__(self, redis: RedisClient, tiles: FullTiles) -> None:
        self._redis, self.tiles = redis, tiles

    def head(self, replicated: bool = False) -> Head:
        """With `replicated`, it returns only once the replicas that are waited for have it too."""
        read = self._redis.write if replicated else self._redis.call
        return Head(as_dict(read("HGETALL", _HEAD)), self.tiles)

    def cursor(self, name: str) -> str:
        return self._redis.text("HGET", _HEAD, _CURSOR + name) or ""

    def find(self, entry_keys: Collection[str]) -> dict[str, int]:
        """Returns the place of each entry that the log has, by its key."""
        _, records = self._records(entry_keys)
        found = {key: index.find(records[index.field_of(key)], key) for key in entry_keys}
        return {key: place for key, place in found.items() if place is not None}

    def proof(self, id: str) -> Proof | None:
        """Returns the proof of a game's result or of a tournament's end, once that is signed."""
        head, key = self.head(), entries.reference(id)
        place = self.find([key]).get(key)
        if head.note is None or place is None or place >= head.signed_size:
            return None
        return head.inclusion_proof(place, head.note)

    def append(
        self, new: Sequence[tuple[Subject, Entry]], start: Mapping[str, str], end: Mapping[str, str]
    ) -> bool:
        """Adds the entries that the log lacks, and moves cursors from `start` to `end` with them.

        Returns False, and does nothing, if one of the cursors is no longer at its start.
        """
        new = list(unique_everseen(new, key=lambda each: each[1].key))
        while all(self.cursor(name) == cursor for name, cursor in start.items()):
            expected, writes = _cursors(start), _cursors(end)
            if new:
                head = self.head()
                indexed, records = self._records([entry.key for _, entry in new])
                if indexed != head.size:
                    self.complete_index()
                    continue
                expected |= _as_read(head, "root") | _index_size(indexed)
                writes |= _appending(head, records, new)
            if self._commit(expected, writes):
                return True
        return False

    def recent(self, head: Head) -> Iterator[Recent]:
        """Yields the newest entries in order, each with its place and what it was made from."""
        remembered = dict(
            text.decode().split(" ", 1) for text in self._redis.fields(_RECENT).values()
        )
        start = max(0, head.size - _REMEMBERED)
        for place, entry in enumerate(head.entries(start), start):
            if subject := remembered.get(str(place)):
                yield Recent(place, Subject(*subject.split()), entries.from_bytes(entry))

    def cut(self, head: Head, size: int, why: str) -> bool:
        """Drops the entries from `size` on, ends the origin, and has every source read anew."""
        indexed, records = self._records([entries.from_bytes(e).key for e in head.entries(size)])
        kept = list(head.entries(size - size % WIDTH))[: size % WIDTH]
        dropped = [name for name in head.fields if name.startswith(_CURSOR)] + ["checkpoint"]
        writes: _Fields = {
            **_tree(head.tree.edge_at(size), kept),
            (_HEAD, "must_renew"): why,
            **{(_HEAD, name): "" for name in dropped},
            **{(_INDEX, field): index.before(each, size) for field, each in records.items()},
            **_index_size(min(indexed, size)),
        }
        return self._commit(_as_read(head, "root") | _index_size(indexed), writes)

    def set_identity(self, head: Head, identity: Identity) -> bool:
        """Returns False if the log has changed since `head`, from which the identity follows."""
        writes: _Fields = {(_HEAD, "identity"): msgpack.encode(identity), (_HEAD, "must_renew"): ""}
        if head.identity and head.identity.origin != identity.origin:
            writes[_HEAD, "checkpoint"] = ""
        return self._commit(_as_read(head, "identity", "must_renew", "root"), writes)

    def publish(self, head: Head, note: Note) -> bool:
        expected = _as_read(head, "identity", "must_renew", "checkpoint")
        return self._commit(expected, {(_HEAD, "checkpoint"): str(note)})

    def complete_index(self) -> None:
        """Adds to the index whatever entries it lacks, as after a restore."""
        while (start := self._indexed()) != (head := self.head()).size:
            if start > head.size:
                self._redis.call("UNLINK", _INDEX)
            for some in chunked(taking_turns(head.entries(start)), 4 * WIDTH):
                entry_keys = [entries.from_bytes(entry).key for entry in some]
                writes = _indexing(self._records(entry_keys)[1], entry_keys, start)
                if not self._commit(_as_read(head, "root") | _index_size(start), writes):
                    break
                start += len(some)

    def rebuild_index(self) -> None:
        self._redis.call("UNLINK", _INDEX)
        self.complete_index()

    def copy(self, head: Head) -> Iterator[tuple[str, list[bytes]]]:
        """Yields keys with fields for a backup. Restored, the log goes on under a new origin."""
        if head.fields:
            fields = head.fields | {"must_renew": b"a restore"}
            fields.pop("checkpoint", None)
            yield _HEAD, [part for name, value in fields.items() for part in (name.encode(), value)]
        for name in head.names_of_full_tiles():
            yield _TILES, [name.encode(), self.tiles.stored(name)]

    def take_lease(self, holder: str, seconds: int) -> bool:
        """Takes or renews the right to backfill. It only saves work, so a race does no harm."""
        key = keys.LOG_LEASE()
        if self._redis.call("GET", key) not in (None, holder.encode()):
            return False
        return bool(self._redis.call("SET", key, holder, "EX", seconds))

    def _indexed(self) -> int:
        return int(self._redis.call("HGET", _INDEX, _INDEXED) or 0)

    def _records(self, entry_keys: Iterable[str]) -> tuple[int, dict[bytes, bytes]]:
        """Returns how many entries the index covers, and its fields that these keys belong in."""
        fields = list(set(map(index.field_of, entry_keys)))
        size, *found = self._redis.call("HMGET", _INDEX, _INDEXED, *fields)
        return int(size or 0), {
            field: each or b"" for field, each in zip(fields, found, strict=True)
        }

    def _commit(self, expected: _Fields, writes: _Fields) -> bool:
        arguments: list[int | str | bytes] = [len(expected)]
        for (key, field), value in chain(expected.items(), writes.items()):
            arguments += (_KEYS.index(key) + 1, field, value)
        return bool(self._redis.run(_COMMIT, _KEYS, *arguments))


def _appending(
    head: Head, records: dict[bytes, bytes], new: Sequence[tuple[Subject, Entry]]
) -> _Fields:
    new = [(s, e) for s, e in new if index.find(records[index.field_of(e.key)], e.key) is None]
    if not new:
        return {}
    encoded = [entry.to_bytes() for _, entry in new]
    edge, filled = head.tree.edge.grown(b"".join(map(leaf_hash, encoded)))
    waiting = from_bundle(head.partial_bundle) + encoded
    writes: _Fields = {}
    for level, root, hashes in filled:
        writes[_TILES, name_of(root, "hashes")] = packed(hashes)
        if level == 0:
            writes[_TILES, name_of(root, "entries")] = packed(to_bundle(waiting[:WIDTH]))
            del waiting[:WIDTH]
    for place, (subject, _) in enumerate(new, head.size):
        writes[_RECENT, str(place % _REMEMBERED)] = f"{place} {subject.source} {subject.id}"
    return writes | _tree(edge, waiting) | _indexing(records, [e.key for _, e in new], head.size)


def _indexing(records: dict[bytes, bytes], entry_keys: Sequence[str], start: int) -> _Fields:
    writes: _Fields = {}
    for place, key in enumerate(entry_keys, start):
        field = index.field_of(key)
        writes[_INDEX, field] = records[field] = records[field] + index.record(key, place)
    return writes | _index_size(start + len(entry_keys))


def _tree(edge: Edge, partial_bundle: Iterable[bytes]) -> _Fields:
    """`root` follows from `edge`. It is stored too, as a short value to compare."""
    return {
        (_HEAD, "root"): edge.root,
        (_HEAD, "edge"): msgpack.encode(edge),
        (_HEAD, "bundle"): packed(to_bundle(partial_bundle)),
    }


def _index_size(size: int) -> _Fields:
    return {(_INDEX, _INDEXED): str(size or "")}


def _cursors(cursors: Mapping[str, str]) -> _Fields:
    return {(_HEAD, _CURSOR + name): cursor for name, cursor in cursors.items()}


def _as_read(head: Head, *names: str) -> _Fields:
    return {(_HEAD, name): head.fields.get(name, b"") for name in names}
