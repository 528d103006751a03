"""Fills an empty store from a backup."""

from collections.abc import Callable
from pathlib import Path

from events.consumers.cursor import BEGINNING, number
from events.consumers.groups import Groups
from events.errors import Refused
from events.games.own_archive import OwnArchive
from events.games.store import GameStore
from events.redis import keys
from events.redis.keyring import Keyring
from events.redis.metadata import Metadata
from events.redis.raw import RawKeys
from events.redis.upgrade import Upgrade
from service.operations import backup_file as frames
from service.operations.rebuild import Rebuilder
from service.operations.user_files import Piped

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


class Restorer:
    def __init__(
        self,
        raw: RawKeys,
        store: GameStore,
        archive: OwnArchive,
        groups: Groups,
        metadata: Metadata,
        keyring: Keyring,
        rebuilder: Rebuilder,
        upgrade: Upgrade,
    ) -> None:
        self._raw, self._store, self._archive, self._groups = raw, store, archive, groups
        self._metadata, self._keyring, self._rebuilder = metadata, keyring, rebuilder
        self._upgrade = upgrade

    def require_empty(self) -> None:
        """Raises unless the store is empty, has only been started, or had a restore cut off."""
        if self._metadata.get("restoring"):
            return
        primary = (k for k in keys.ALL if k.role == "primary" and k not in _WRITTEN_BY_A_START)
        if any(self._store.ids()) or any(any(self._raw.names(k)) for k in primary if not k.parts):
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
        self._upgrade.note_if_new()
        was_finished_for_good = self._upgrade.keeps_older_releases_out()
        self._metadata.set("restoring", "1")
        self._raw.delete_all_but_metadata()
        # A backup from before its store's format was noted in it is of format 1.
        self._metadata.set("format", "1")
        claimed = False
        for frame in frames.read(path):
            match frame:
                case frames.Hash():
                    self._raw.write_hash(frame.key, frame.fields)
                case frames.Expiring():
                    self._raw.write_expiring(frame.key, frame.value, frame.expires_at)
                case frames.Entries():
                    self._raw.write_stream(frame.key, frame.entries)
                case frames.FeedEnd():
                    self._finish_feed(frame)
                case frames.Archived():
                    if not claimed:
                        self._archive.claim()
                        claimed = True
                    self._archive.put_bytes(frame.game, frame.content)
        if was_finished_for_good:
            self._upgrade.finish()
        self._keyring.rotate(public_key)
        self._rebuilder.run(on_game)
        self._metadata.unset("restoring")

    def _finish_feed(self, feed: frames.FeedEnd) -> None:
        """Sets a feed's end and its groups' places, so cursors and groups go on as before."""
        if feed.end != BEGINNING:
            length = number(feed.end) - number(feed.start)
            self._raw.end_stream(keys.FEED(feed.partition), feed.end, length)
        for name, position in feed.groups.items():
            self._groups.subscribe(feed.partition, name, position, move=True)
