"""What a webhook sends. It is built at each attempt, so it has no stale `voided` or erased name."""

from collections.abc import Callable

from msgspec import Raw, json

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from projections.game import replay
from projections.game.views import View
from projections.game_index import Listing
from service.accounts.accounts import Accounts


class Payloads:
    def __init__(
        self, store: GameStore, accounts: Accounts, is_void: Callable[[str], bool]
    ) -> None:
        self._store, self._accounts, self._is_void = store, accounts, is_void

    def build(self, event: bytes) -> tuple[str, bytes]:
        """Takes a public event or an entry of the journal. Returns the message's id and body."""
        fields = json.decode(event)
        game = self._listing(fields.get("game") or fields["data"]["game"])
        data = {"event": Raw(event), "game": game}
        return fields["hash"], json.encode(
            {"type": fields["type"], "timestamp": fields["time"], "data": data}
        )

    def _listing(self, game: str) -> View | None:
        """From the game's own stream, since a projection may be behind the event."""
        try:
            history = self._store.read(game)
            listing = Listing.of(replay.current(history).state, history.people)
        except (Damaged, NoSuchGame):
            # A dispute may well be about such a game.
            return None
        listing.voided = self._is_void(game)
        view = listing.view()
        self._accounts.add_external_ids([view])
        return view
