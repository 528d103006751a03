"""A game that is a tournament's match, and the way from a tournament to a player's next one."""

import time
from typing import NamedTuple

from events.errors import Refused
from events.schema.ids import typed_tournament_id
from projections.game.views import View
from service.cli import terminal
from service.cli.client.http import Client
from service.cli.client.tournaments import lines
from service.cli.terminal import BadInput, Failure, plain

COST_OF_CHECKING_IN = (
    "Checking in gives plain entropy in place of a commitment, so an operator who helps your "
    "opponent could choose the deal."
)

_PAUSE_SECONDS = 1


class Match(NamedTuple):
    """A match as it stood when it was looked up, and one of its games."""

    tournament: View
    view: View
    game: str

    @classmethod
    def of(cls, client: Client, game: View) -> "Match | None":
        """An app can put any tag on a game, so the tournament itself must list it."""
        if not (id := typed_tournament_id(game.get("tags", {}).get("tournament", ""))):
            return None
        try:
            tournament = _read(client, id)
        except Refused as refusal:
            if refusal.code not in ("tournament_not_found", "route_not_found"):
                raise
            return None
        found = (view for view in tournament["matches"] if game["id"] in view["games"])
        return next((cls(tournament, view, game["id"]) for view in found), None)

    def now(self, client: Client) -> "Match":
        tournament = _read(client, self.tournament["id"])
        return Match(tournament, tournament["matches"][self.view["number"] - 1], self.game)

    @property
    def is_open(self) -> bool:
        """Whether the match waits for this game's result."""
        found = (self.tournament["status"], self.view["status"], self.view["game"])
        return found == ("playing", "open", self.game)

    @property
    def title(self) -> str:
        return plain(f"Match {self.view['number']} of {lines.title(self.tournament)}")

    @property
    def deadline(self) -> str:
        return plain(self.view["deadline"])

    def standing(self) -> str:
        """Says in a sentence or two how the match stands."""
        told = f"{self.title}, {lines.outcome(self.view, lines.names_in(self.tournament))}."
        is_decided_by_it = (self.view["reason"], self.view["game"]) == ("played", self.game)
        if self.is_open or is_decided_by_it:
            return told
        return f"{told} The cards of this game do not decide it."


def next_game(client: Client, id: str, may_wait: bool) -> str:
    """Returns the game of the player's open match, and until there is one waits for it."""
    player = client.get("/v1/me")["player"] if client.token else None
    if not player:
        raise BadInput("That is a tournament. To find your match, pass your player's --token.")
    client.ride_out_outages(terminal.note_outage)
    told = None
    while True:
        tournament = _read(client, id)
        own = _matches_to_come(tournament, player["id"])
        if game := _most_urgent(client, own, player["id"]):
            return game
        if not may_wait:
            raise Failure(f"You have no open match. To leave: war tournament withdraw {id}")
        awaited = "your next match" if tournament["matches"] else "the start"
        if told != awaited:
            terminal.note(f"Waiting for {(told := awaited)}. Ctrl-C stops that, and you stay in.")
        # A tournament's view is large, and asking whether it has changed is cheap.
        path, version = f"/v1/tournaments/{id}/events", tournament["version"]
        while not client.get(path, after=version, limit=1)["events"]:
            time.sleep(_PAUSE_SECONDS)
        time.sleep(_PAUSE_SECONDS)


def _read(client: Client, id: str) -> View:
    tournament: View = client.get(f"/v1/tournaments/{id}")["tournament"]
    return tournament


def _matches_to_come(tournament: View, player: str) -> list[View]:
    """Raises Failure if the player has nothing to wait for."""
    id, status = tournament["id"], tournament["status"]
    show = f"See: war tournament show {id}"
    if status in ("ended", "cancelled"):
        raise Failure(f"This tournament is over. {show}")
    if all(entrant["id"] != player for entrant in tournament["players"]):
        way_in = f"To enter: war tournament enter {id}" if status == "open" else show
        raise Failure(f"You are not in this tournament. {way_in}")
    own = [m for m in tournament["matches"] if player in m["players"] and m["status"] != "decided"]
    if not own and status != "open":
        raise Failure(f"You have no match left to play. {show}")
    return own


def _most_urgent(client: Client, matches: list[View], player: str) -> str | None:
    """After a void, two may be open. One that the player has not joined could be forfeited."""
    found = []
    for match in (match for match in matches if match["status"] == "open"):
        game = client.get(f"/v1/games/{match['game']}")["game"]
        if not game["result"]:
            has_joined = any(seat["player"] == player for seat in game["seats"])
            found.append((has_joined, match["deadline"], game["id"]))
    return min(found)[-1] if found else None
