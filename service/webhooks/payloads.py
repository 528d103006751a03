"""What a webhook sends. It is built at each attempt, so it has no stale `voided` or erased name."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec import Raw, json

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from projections.game import replay
from projections.game.views import View
from projections.game_index import Listing
from service.accounts.accounts import Accounts


@dataclass(frozen=True)
class Payloads:
    store: GameStore
    accounts: Accounts
    is_void: Callable[[str], bool]
    tournament: Callable[[str], View]

    def build(self, event: bytes) -> tuple[str, bytes]:
        """Takes a public event or an entry of the journal. Returns the message's id and body."""
        fields = json.decode(event)
        data: dict[str, object] = {"event": Raw(event)}
        if "tournament" in fields:
            data["tournament"] = self.tournament(fields["tournament"])
        else:
            data["game"] = self._listing(fields.get("game") or fields["data"]["game"])
        return fields["hash"], json.encode(
            {"type": fields["type"], "timestamp": fields["time"], "data": data}
        )

    def _listing(self, game: str) -> View | None:
        """Reads the game's own stream, since a projection may be behind the event."""
        try:
            history = self.store.read(game)
            listing = Listing.of(replay.current(history).state, history.people)
        except (Damaged, NoSuchGame):
            # A dispute may well be about such a game.
            return None
        listing.voided = self.is_void(game)
        view = listing.view()
        self.accounts.add_external_ids([view])
        return view
