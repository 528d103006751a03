"""The table `matches`. Tournaments' events are not in the feed, so it is read from their views."""

from collections.abc import Collection, Iterator

from events.errors import Refused
from projections.game.views import View
from service.cli.client.analytics import history
from service.cli.client.analytics.columns import COLUMNS, LATER_COLUMNS, Row, event_rows, row_type
from service.cli.client.analytics.rulings import Rulings
from service.cli.client.analytics.tables import columns_of
from service.cli.client.http import Client

_OVER = ("ended", "cancelled")


class Matches:
    def __init__(self, client: Client, rulings: Rulings, names: bool) -> None:
        self._client, self._rulings, self._names = client, rulings, names
        self.over: set[str] = set()
        """The tournaments that had ended or were cancelled when they were listed."""
        self.damaged: set[str] = set()

    def rows(self, known: Collection[str], ended_only: bool) -> Iterator[list[Row]]:
        """Yields each tournament's rows, but for those `known` to be over at an earlier run."""
        known = set(known)
        for listed in self._client.every("/v1/tournaments", "tournaments"):
            if listed["status"] in _OVER:
                self.over.add(listed["id"])
            elif ended_only or listed["status"] == "open":
                continue
            if listed["id"] not in known:
                yield self._rows_of(listed["id"])
        if not known <= self.over:
            raise Refused("cursor_expired", "A restore or a failover has lost tournaments.")

    def rows_again(self, known: Collection[str], games: Collection[str]) -> Iterator[list[Row]]:
        """Yields the rows of `known` tournaments whose game is one of these."""
        for id in sorted(set(map(self._tournament_of, games)).intersection(known)):
            yield [row for row in self._rows_of(id) if row.game in games]

    def _tournament_of(self, game: str) -> str:
        first = event_rows(history.events_of(self._client, game)[:1], COLUMNS | LATER_COLUMNS)
        if not first:
            self.damaged.add(game)
        return str((first[0].tags or {}).get("tournament", "")) if first else ""

    def _rows_of(self, id: str) -> list[Row]:
        try:
            tournament = self._client.get(f"/v1/tournaments/{id}")["tournament"]
        except Refused as refusal:
            if refusal.code not in ("tournament_damaged", "tournament_not_found"):
                raise
            self.damaged.add(id)
            return []
        names = {player["id"]: player["name"] for player in tournament["players"]}
        return [self._row(tournament, match, names) for match in tournament["matches"]]

    def _row(self, tournament: View, match: View, names: dict[str, str | None]) -> Row:
        copied = ("round", "status", "winner", "reason", "deadline", "game", "games")
        row = row_type(*columns_of("matches", self._names))(
            tournament=tournament["id"],
            match=match["number"],
            kind=tournament["kind"],
            tournament_status=tournament["status"],
            **{name: match[name] for name in copied},
            **self._rulings.of(match["game"])._asdict(),
        )
        row.player_0, row.player_1 = match["players"]
        if self._names:
            row.tournament_name = tournament["name"]
            row.name_0, row.name_1 = map(names.get, match["players"])
        return row
