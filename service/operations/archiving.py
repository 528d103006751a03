"""Moves ended games from Redis to the archive: copy, check the copy, and only then delete."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TypeAlias

from events.archive.packing import Packed
from events.errors import Damaged, NoSuchGame, Unavailable
from events.games.history import History
from events.storage import Storage
from service.audit.audit import audit_stored

MoveAll: TypeAlias = Callable[[list[str]], Iterable[str | None]]
"""Calls `Archiver.try_to_move` for each game, and gives the results in order."""

_GAMES_AT_ONCE = 200


@dataclass
class Archiver:
    storage: Storage
    _left: set[str] = field(default_factory=set)

    def run(
        self, older_than: int, move_all: MoveAll | None = None
    ) -> Iterator[tuple[str, str | None]]:
        """Yields each game, with the reason if it had to stay. Such a game is not tried again."""
        ended_by = self.storage.now() - older_than * 1000
        for partition in range(self.storage.metadata.partitions()):
            while games := self._due(partition, ended_by):
                self.storage.archive.claim()
                # Shuffled, so that workers share the games instead of racing for each.
                random.shuffle(games)
                failures = move_all(games) if move_all else map(self.try_to_move, games)
                for game, failure in zip(games, failures, strict=True):
                    if failure:
                        self._left.add(game)
                    yield game, failure

    def try_to_move(self, game: str) -> str | None:
        """Returns the reason if the game has to stay in Redis."""
        try:
            return self._move(game)
        except Damaged as damage:
            return damage.detail
        except NoSuchGame:
            return "Its stream is missing."
        except Unavailable as error:
            if error.cause != "wrong_type":
                raise
            return error.detail

    def _due(self, partition: int, ended_by: int) -> list[str]:
        limit = _GAMES_AT_ONCE + len(self._left)
        games = self.storage.schedule.ended_by(partition, ended_by, limit)
        return [game for game in games if game not in self._left]

    def _move(self, game: str) -> str | None:
        while True:
            history = self.storage.games.read(game)
            history.keep_pages()
            if not history.is_archived and (failure := self._copy(history)):
                return failure
            if self.storage.games.remove(game, len(history.people)):
                return None

    def _copy(self, history: History) -> str | None:
        # The archive keeps few hashes, so packing a bad history would destroy the evidence.
        report = audit_stored(history, [], [])
        if report["verdict"] != "verified":
            return str(report["summary"])
        content = Packed.of(
            history.format, history.game, history.people, history.events()
        ).to_bytes()
        packed = Packed.from_bytes(history.game, content)
        unpacked = chain.from_iterable(map(packed.chunk, range(len(packed.chunks))))
        if any(kept != copy for kept, copy in zip(history.events(), unpacked, strict=True)):
            return "Its packed copy differs from its stream."

        def unless_changed(_: bytes | None) -> bytes | None:
            # Another node may have archived the game, and a name may have been erased since.
            stored = self.storage.games.load(history.game)
            return content if stored.head and stored.people == history.people else None

        self.storage.archive.update(history.game, unless_changed)
        # If the archive was unmounted just now, the copy is in the wrong place.
        self.storage.archive.require()
        return None
