"""Changes to one read model, gathered in memory and then stored all together or not at all."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Any, TypeVar

from msgspec import msgpack

from events.consumers.cursor import Cursor
from events.redis import keys
from events.redis.keys import Key
from projections.packed_index import Calls
from projections.read_model import Checkpoint, ReadModel, Write

_T = TypeVar("_T")


class Changes:
    """A read model has rows by key, counters by name, and one index of texts in sorted order."""

    def __init__(self, model: ReadModel, games: Sequence[str]) -> None:
        self._model = model
        self._stamps: set[str] = set()
        """The read model's stamp at each read."""
        # A row is often kept under its game's id, so those are fetched together.
        self._stored = dict(zip(games, self._fields(keys.ROWS, games), strict=True))
        self._rows: dict[str, bytes | None] = {}
        self._counters: Counter[str] = Counter()
        self._index: dict[str, bool] = {}
        self._settled: dict[str, bool] = {}
        versions = (int(each or 0) for each in self._fields(keys.VERSIONS, games))
        self._versions = dict(zip(games, versions, strict=True))
        self._advanced: set[str] = set()
        self._skipped: set[str] = set()

    def get(self, key: str, type: type[_T]) -> _T | None:
        """Returns a row as it is with the changes so far, or None if there is none."""
        if key not in self._rows and key not in self._stored:
            (self._stored[key],) = self._fields(keys.ROWS, [key])
        row = self._rows[key] if key in self._rows else self._stored[key]
        return None if row is None else msgpack.decode(row, type=type)

    def put(self, key: str, row: Any) -> None:
        """Sets a row to any value that msgspec can encode. None deletes it."""
        self._rows[key] = None if row is None else msgpack.encode(row)

    def count(self, counter: str, amount: int = 1) -> None:
        """Adds a whole number to a counter, which starts at 0."""
        self._counters[counter] += amount

    def index(self, *texts: str) -> None:
        self._index |= dict.fromkeys(texts, True)

    def unindex(self, *texts: str) -> None:
        self._index |= dict.fromkeys(texts, False)

    def index_settled(self, *texts: str, present: bool = True) -> None:
        """Adds or removes texts that seldom change. See `Projection.packs_index`."""
        self._settled |= dict.fromkeys(texts, present)

    # The rest is for the runner.

    def version(self, game: str) -> int:
        """The last version of the game that the read model has taken in."""
        return self._versions[game]

    def advance(self, game: str, version: int) -> None:
        if version > self._versions[game]:
            self._versions[game] = version
            self._advanced.add(game)

    def skip(self, game: str) -> None:
        """Notes a game that could not be read to its end."""
        self._skipped.add(game)

    def commit(
        self, start: Checkpoint, cursor: Cursor | None, seen: Cursor | None, *more: Write
    ) -> bool:
        """Stores the changes, unless the read model is not at `start`, or was not at some read.

        A failover can lose another worker's commit, and so put it back at `start`.
        """
        writes = [*self.writes(), *more]
        return self._stamps <= {start.stamp} and self._model.commit(start, writes, cursor, seen)

    def writes(self) -> Iterator[Write]:
        for key, row in self._rows.items():
            yield ("HDEL", keys.ROWS, (key,)) if row is None else ("HSET", keys.ROWS, (key, row))
        for counter in self._counters.items():
            yield "HINCRBY", keys.COUNTERS, counter
        members: Iterable[tuple[str | bytes, bool]] = self._settled.items()
        if self._settled and self._model.checkpoint().is_packed:
            read = partial(self._read, "ZREVRANGEBYLEX", keys.INDEX)
            members = self._model.packed_index.rewritten(self._settled, read)
        for text, present in chain(self._index.items(), members):
            yield ("ZADD", keys.INDEX, (0, text)) if present else ("ZREM", keys.INDEX, (text,))
        for game in self._advanced:
            yield "HSET", keys.VERSIONS, (game, self._versions[game])
        for game in self._skipped:
            yield "SADD", keys.SKIPPED, (game,)

    def _fields(self, part: Key, names: Sequence[str]) -> list[bytes | None]:
        return self._read("HGET", part, [(name,) for name in names]) if names else []

    def _read(self, command: str, part: Key, calls: Calls) -> list[Any]:
        stamp, replies = self._model.read(command, part, calls)
        self._stamps.add(stamp)
        return replies
