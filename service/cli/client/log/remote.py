"""A service's results log and standings, as anyone can read them. Nothing here is checked yet."""

import time
from collections.abc import Callable, Iterable, Iterator
from copy import copy
from functools import partial
from typing import TypeVar

from more_itertools import chunked, sliced, split_when
from msgspec import Struct

from events.errors import Refused
from service.cli import terminal
from service.cli.client.http import Client
from service.read_ahead import fetched_ahead
from service.results_log.notes import Note
from service.results_log.tiles import LONGEST_RUN, WIDTH, Tile, from_bundle

_T = TypeVar("_T")
_PAUSE_SECONDS, _MOST_PAUSES = 10, 12


class Fault(Exception):
    """The service was caught at something. `check` is the name under which that is reported."""

    def __init__(self, check: str, detail: str) -> None:
        super().__init__(detail)
        self.check, self.detail = check, detail


class Row(Struct, frozen=True):
    id: str
    name: str | None
    rank: int | None
    wins: int
    losses: int
    draws: int
    wars_won: int
    games: int


class _Standings(Struct):
    standings: list[Row]
    next: str | None


class _About(Struct):
    earlier: list[str]


class RemoteLog:
    def __init__(self, client: Client) -> None:
        self._client = client
        self._anyone = copy(client)
        self._anyone.token = None

    def note(self) -> Note:
        content = _patiently(lambda: self._client.get_bytes("/v1/log/checkpoint"))
        try:
            return Note.parse(content.decode())
        except ValueError as error:
            raise Fault("signature", f"The service's checkpoint cannot be read: {error}.") from None

    def earlier_origins(self) -> list[str]:
        return _patiently(lambda: self._client.get_as(_About, "/v1/log")).earlier

    def bundles(self, origin: str, tiles: Iterable[Tile]) -> Iterator[tuple[Tile, list[bytes]]]:
        """Yields each bundle's entries in order, while the next few are on their way."""
        neighbours = split_when(tiles, lambda a, b: b != a._replace(number=a.number + 1))
        runs = (run for row in neighbours for run in chunked(row, LONGEST_RUN))
        for run, entries in fetched_ahead((run, self._entries(origin, run)) for run in runs):
            yield from zip(run, sliced(entries, WIDTH), strict=True)

    def standings(self, league: str | None) -> Iterator[Row]:
        """Yields the table that is shown to those who have no token."""
        query: dict[str, object] = {"league": league, "limit": 1000}
        cursors: set[str] = set()
        while True:
            page = _patiently(lambda: self._anyone.get_as(_Standings, "/v1/standings", **query))
            yield from page.standings
            if page.next is None:
                return
            if page.next in cursors or not page.standings:
                raise Fault("standings", "The pages of the standings never end.")
            cursors.add(page.next)
            query["cursor"] = page.next

    def _entries(self, origin: str, run: list[Tile]) -> list[bytes]:
        path, wanted = f"/v1/log/tile/{run[0].path}", sum(tile.width for tile in run)
        # With the origin in the URL, no cache answers with an earlier origin's bundle.
        get = partial(self._client.get_bytes, path, origin=origin, run=len(run))
        try:
            entries = from_bundle(_patiently(get))
        except ValueError as error:
            raise Fault("entries", f"{path} cannot be read: {error}.") from None
        except Refused as refusal:
            if refusal.code != "tile_not_found":
                raise
            detail = f"The service has signed for {path}, and does not give it: {refusal.detail}"
            raise Fault("entries", detail) from None
        if len(entries) != wanted:
            raise Fault("entries", f"{path} has {len(entries)} entries, and not {wanted}.")
        return entries


def _patiently(request: Callable[[], _T]) -> _T:
    """A large log can take more than one address may read in a minute."""
    for _ in range(_MOST_PAUSES):
        try:
            return request()
        except Refused as refusal:
            if refusal.code != "rate_limited":
                raise
        terminal.note("The service's rate limit is reached. Waiting.")
        time.sleep(_PAUSE_SECONDS)
    return request()
