"""Reading a read model in many calls, which must all be answered by one whole build of it."""

from collections.abc import Sequence
from typing import TypeVar

from events.errors import Unavailable
from projections.read_model import ReadModel

_T = TypeVar("_T")


class BeingBuilt(Unavailable):
    def __init__(self, projection: str) -> None:
        super().__init__(
            f"The projection {projection}, which answers this, is being built from all games. "
            "`war projections` shows the operator when it is current.",
            "projection_building",
        )


class PinnedModel:
    """One whole build of a read model. Each read raises BeingBuilt if that is not the live one.

    A rebuild may replace it at any moment, and an older release's `war rebuild` may delete it.
    """

    def __init__(self, model: ReadModel, projection: str) -> None:
        self._model, self._projection = model, projection
        self._generation = model.checkpoint().generation

    def row(self, name: str, type: type[_T]) -> _T | None:
        return self.rows([name], type)[0]

    def rows(self, names: Sequence[str], type: type[_T]) -> list[_T | None]:
        rows = self._model.rows(names, type)
        now = self._model.checkpoint()
        if now.generation != self._generation or now.broken or now.cursor is None:
            raise BeingBuilt(self._projection)
        return rows

    def known_rows(self, names: Sequence[str], type: type[_T]) -> list[_T]:
        """Like `rows`, for those that must be there. A failover can have lost one meanwhile."""
        rows = [row for row in self.rows(names, type) if row is not None]
        if len(rows) < len(names):
            raise Unavailable(f"Rows of the projection {self._projection} went while it was read.")
        return rows
