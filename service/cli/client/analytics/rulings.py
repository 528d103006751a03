"""The table `rulings`, and which games are void. No event says so: rulings are in the journal."""

from projections.game.views import View
from service.cli.client.analytics.columns import Row, row_type
from service.cli.client.analytics.tables import RULINGS, Ruled
from service.cli.client.http import Client


class Rulings:
    def __init__(self) -> None:
        self.games: dict[str, Ruled] = {}
        """The games that have ever been void."""
        self.versions: dict[str, int] = {"": 0}
        """Each ruling's version in the journal, by its hash."""
        self.newest = ""
        self._rows: list[Row] = []

    def read(self, client: Client) -> None:
        """Reads every ruling. Call it before reading events, so that each ruled game has ended."""
        after: int | None = 0
        while after is not None:
            page = client.get("/v1/journal", type="dispute_ruled", after=after, hash=self.newest)
            for entry in page["entries"]:
                game, voided = entry["data"]["game"], entry["data"]["voided"]
                if voided != self.of(game).voided:
                    self.games[game] = Ruled(voided, entry["version"])
                self.newest = entry["hash"]
                self.versions[self.newest] = entry["version"]
                self._rows.append(_row(entry))
            after = page["next"]

    def of(self, game: str) -> Ruled:
        return self.games.get(game, Ruled())

    def rows_since(self, hash: str) -> list[Row]:
        """A row for each ruling after the one with this hash, oldest first."""
        return [row for row in self._rows if row.version > self.versions[hash]]

    def changed_since(self, hash: str) -> set[str]:
        """The games that were voided, or made to stand again, after the ruling with this hash."""
        return {game for game, ruled in self.games.items() if ruled.revision > self.versions[hash]}


def _row(entry: View) -> Row:
    data, actor = entry["data"], entry["actor"]
    return row_type(*RULINGS)(
        **{name: entry[name] for name in ("version", "time", "hash")},
        **{name: data[name] for name in ("game", "dispute", "outcome", "voided")},
        actor_role=actor["role"],
        actor_id=actor["id"],
    )
