"""Which games are void. No event says so: rulings are entries of the journal."""

from service.cli.client.analytics.tables import Ruled
from service.cli.client.http import Client


class Rulings:
    def __init__(self) -> None:
        self.games: dict[str, Ruled] = {}
        """The games that have ever been void."""
        self.versions: dict[str, int] = {"": 0}
        """Each ruling's version in the journal, by its hash."""
        self.newest = ""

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
            after = page["next"]

    def of(self, game: str) -> Ruled:
        return self.games.get(game, Ruled())

    def changed_since(self, hash: str) -> set[str]:
        """The games that were voided, or made to stand again, after the ruling with this hash."""
        return {game for game, ruled in self.games.items() if ruled.revision > self.versions[hash]}
