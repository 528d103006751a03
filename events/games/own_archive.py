"""Where a store's ended games are kept once they leave Redis: one file for each.

A random mark, in both the store and the archive, ties the two together.
"""

from collections.abc import Iterator

from events.archive import files
from events.archive.packing import Packed
from events.errors import WrongArchive
from events.redis.metadata import Metadata
from events.schema.ids import is_game_id, random_id

_SUFFIX, _IDENTITY = ".war", "identity"


class OwnArchive:
    def __init__(self, location: str, metadata: Metadata) -> None:
        self.files, self._metadata = files.at(location), metadata

    def get(self, game: str) -> Packed | None:
        """Returns None only if this is the store's archive, and it does not have the game."""
        if (content := self.get_bytes(game)) is not None:
            return Packed.from_bytes(game, content)
        self.require()
        return None

    def get_bytes(self, game: str) -> bytes | None:
        return self.files.read(_name(game))

    def put_bytes(self, game: str, content: bytes) -> None:
        self.files.write(_name(game), content)

    def update(self, game: str, change: files.Change) -> None:
        """Replaces a game's file with `change(content)`, with no other writer in between."""
        self.files.update(_name(game), change)

    def games(self) -> Iterator[str]:
        names = (name.rpartition("/")[2] for name in self.files.names() if name.endswith(_SUFFIX))
        return filter(is_game_id, (name.removesuffix(_SUFFIX) for name in names))

    def identity(self) -> str | None:
        """Returns the archive's mark, if it has one."""
        content = self.files.read(_IDENTITY)
        return content.decode() if content else None

    def require(self) -> None:
        """Raises WrongArchive if the store's games are archived somewhere else."""
        own = self._metadata.get("archive")
        if own is not None and own != self.identity():
            raise WrongArchive

    def is_claimed(self) -> bool:
        return self._metadata.get("archive") is not None

    def claim(self) -> None:
        """Ties the store to this archive, before the first game goes there."""
        self.require()
        identity = self.identity()
        if identity is None:
            # The store's own mark, so that nodes which start at once write the same.
            identity = self._metadata.set_default("id", random_id())
            self.files.write(_IDENTITY, identity.encode())
        if self._metadata.set_default("archive", identity) != identity:
            raise WrongArchive

    def announce(self) -> None:
        """Notes that the service looks for its archive here, for commands that are given none."""
        if self._metadata.get("archive_place") != self.files.place:
            self._metadata.set("archive_place", self.files.place)

    def is_known_to_service(self) -> bool:
        """Whether the store has games in this archive, or the service would look for them here."""
        if own := self._metadata.get("archive"):
            return own == self.identity()
        return self._metadata.get("archive_place") == self.files.place


def _name(game: str) -> str:
    """Returns a game's file name. The id's last two letters pick one of 1,024 folders."""
    return f"{game[-2:]}/{game}{_SUFFIX}"
