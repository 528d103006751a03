"""Where ended games are kept once they leave Redis: one file for each."""

from collections.abc import Iterator

from events.archive import files
from events.archive.packing import Packed
from events.schema import ids

_SUFFIX = ".war"
_IDENTITY = "identity"


class Archive:
    def __init__(self, location: str) -> None:
        self._files = files.at(location)
        self.place = self._files.place
        """Where it is, in a form that is the same from any working folder."""

    def get(self, game: str) -> Packed | None:
        content = self.get_bytes(game)
        return None if content is None else Packed.from_bytes(game, content)

    def get_bytes(self, game: str) -> bytes | None:
        return self._files.read(_name(game))

    def put_bytes(self, game: str, content: bytes) -> None:
        self._files.write(_name(game), content)

    def update(self, game: str, change: files.Change) -> None:
        """Replaces a game's file with `change(content)`, with no other writer in between."""
        self._files.update(_name(game), change)

    def games(self) -> Iterator[str]:
        names = (name.rpartition("/")[2] for name in self._files.names() if name.endswith(_SUFFIX))
        return filter(ids.is_game_id, (name.removesuffix(_SUFFIX) for name in names))

    def identity(self) -> str | None:
        """Returns the random mark that ties this archive to its store, if it has one."""
        content = self._files.read(_IDENTITY)
        return content.decode() if content else None

    def set_identity(self, identity: str) -> None:
        self._files.write(_IDENTITY, identity.encode())


def _name(game: str) -> str:
    """Returns a game's file name. The id's last two letters pick one of 1,024 folders."""
    return f"{game[-2:]}/{game}{_SUFFIX}"
