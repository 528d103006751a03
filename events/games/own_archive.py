"""The archive that belongs to a store. A random mark in both ties them together."""

from events.archive.archive import Archive
from events.archive.packing import Packed
from events.errors import WrongArchive
from events.redis.metadata import Metadata
from events.schema.ids import random_id


class OwnArchive(Archive):
    def __init__(self, location: str, metadata: Metadata) -> None:
        super().__init__(location)
        self._metadata = metadata

    def get(self, game: str) -> Packed | None:
        """Returns None only if this is the store's archive, and it does not have the game."""
        packed = super().get(game)
        if packed is None:
            self.require()
        return packed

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
            self.set_identity(identity)
        if self._metadata.set_default("archive", identity) != identity:
            raise WrongArchive

    def announce(self) -> None:
        """Notes that the service looks for its archive here, for commands that are given none."""
        if self._metadata.get("archive_place") != self.place:
            self._metadata.set("archive_place", self.place)

    def is_known_to_service(self) -> bool:
        """Whether the store has games in this archive, or the service would look for them here."""
        own = self._metadata.get("archive")
        return own == self.identity() if own else self._metadata.get("archive_place") == self.place
