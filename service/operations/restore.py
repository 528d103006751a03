"""Fills an empty store from a backup."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from events.consumers.cursor import BEGINNING, number
from events.errors import Refused
from events.redis import keys
from events.storage import Storage
from service.operations import backup_file as frames
from service.operations.rebuild import Rebuilder
from service.operations.user_files import Piped
from service.read_ahead import fetched_ahead

_WRITTEN_BY_A_START = (keys.METADATA, keys.PUBLIC_KEYS, keys.JOURNAL, keys.LOG_HEAD)


def inspect(path: Path | Piped) -> tuple[int, str]:
    """Reads the whole file, so that damage shows before anything is written.

    Returns the number of games, and the secret if the backup holds one.
    """
    games, secret = 0, ""
    for frame in frames.read(path):
        if isinstance(frame, frames.Secret):
            secret = frame.secret
        elif isinstance(frame, frames.End):
            games = frame.games
    return games, secret


@dataclass(frozen=True)
class Restorer:
    storage: Storage
    rebuilder: Rebuilder

    def require_empty(self) -> None:
        """Raises unless the store is empty, has only been started, or had a restore cut off."""
        if self.storage.metadata.get("restoring"):
            return
        primary = (k for k in keys.ALL if k.role == "primary" and k not in _WRITTEN_BY_A_START)
        names = (name for k in primary if not k.parts for name in self.storage.raw.names(k))
        if any(self.storage.games.ids()) or any(names):
            raise Refused(
                "store_not_empty",
                "This store or its archive is not empty. "
                "Restore into a new data folder or an empty Redis.",
            )

    def run(
        self, path: Path | Piped, public_key: str, on_game: Callable[[], None] = lambda: None
    ) -> None:
        """Restores the backup. `public_key` becomes current, and the backup's keys stay valid."""
        self.require_empty()
        self.storage.upgrade.note_if_new()
        was_finished_for_good = self.storage.upgrade.keeps_older_releases_out()
        self.storage.metadata.set("restoring", "1")
        self.storage.raw.delete_all_but_metadata()
        # A backup from before its store's format was noted in it is of format 1.
        self.storage.metadata.set("format", "1")
        for write in fetched_ahead(self._writes(path)):
            write()
        if was_finished_for_good:
            self.storage.upgrade.finish()
        self.storage.keyring.rotate(public_key)
        self.rebuilder.run(on_game)
        self.storage.metadata.unset("restoring")

    def _writes(self, path: Path | Piped) -> Iterator[Callable[[], object]]:
        raw, archive, claimed = self.storage.raw, self.storage.archive, False
        for frame in frames.read(path):
            match frame:
                case frames.Hash():
                    yield partial(raw.write_hash, frame.key, frame.fields)
                case frames.Expiring():
                    yield partial(raw.write_expiring, frame.key, frame.value, frame.expires_at)
                case frames.Entries():
                    yield from raw.stream_writes(frame.key, frame.entries)
                case frames.FeedEnd():
                    yield partial(self._finish_feed, frame)
                case frames.Archived():
                    if not claimed:
                        yield archive.claim
                        claimed = True
                    yield partial(archive.put_bytes, frame.game, frame.content)

    def _finish_feed(self, feed: frames.FeedEnd) -> None:
        """Sets a feed's end and its groups' places, so cursors and groups go on as before."""
        if feed.end != BEGINNING:
            length = number(feed.end) - number(feed.start)
            self.storage.raw.end_stream(keys.FEED(feed.partition), feed.end, length)
        for name, position in feed.groups.items():
            self.storage.groups.subscribe(feed.partition, name, position, move=True)
