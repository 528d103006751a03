"""A tournament and its events as they are shown."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import takewhile
from typing import Annotated, Any, NotRequired, TypedDict, cast

from msgspec.structs import asdict

from events.errors import Refused
from events.games.history import OnRead
from events.schema import timestamps
from events.schema.tournament_events import TOURNAMENT_EVENTS, Kind, Place, Reason, Recorded
from projections.game.views import ExternalId, PersonalView, Time, one_of
from service.accounts.accounts import Accounts
from service.disputes.disputes import Disputes
from service.tournaments.handler import Repositories
from service.tournaments.state import Match, MatchStatus, Status, Tournament, evolve
from service.tournaments.store import TournamentStore


class EntrantView(TypedDict):
    id: str
    name: str | None
    withdrawn: bool
    external_id: NotRequired[ExternalId]


class MatchView(TypedDict):
    number: int
    round: int
    players: list[str | None]
    status: MatchStatus
    game: str | None
    games: list[str]
    deadline: Time | None
    winner: str | None
    reason: Reason | None
    voided: bool


class TournamentView(TypedDict):
    id: str
    name: str | None
    kind: Kind
    version: int
    status: Status
    players: list[EntrantView]
    matches: list[MatchView]
    places: list[Place]


class TournamentEventView(TypedDict):
    tournament: str
    version: int
    type: Annotated[str, one_of(TOURNAMENT_EVENTS)]
    time: Time
    data: dict[str, Any]
    hash: str
    personal: NotRequired[PersonalView]


@dataclass(frozen=True)
class TournamentViews:
    repository: Repositories
    store: TournamentStore
    accounts: Accounts
    disputes: Disputes

    def state(
        self, id: str, on_read: OnRead, version: int | None = None, at: int | None = None
    ) -> Tournament:
        """Returns the tournament now, or replayed up to a version or a time."""
        now = self.repository(id, on_read=on_read).current()
        if version is not None and not 1 <= version <= now.version:
            raise Refused("version_not_found", f"This tournament has versions 1 to {now.version}.")
        if at is not None and at < now.created_at:
            raise Refused("time_not_found", "The tournament had not been created at that time.")
        if version in (None, now.version) and (at is None or at >= now.time):
            return now
        events = self.store.events(id, 0, version, on_read)
        by_then = takewhile(lambda e: at is None or timestamps.from_text(e.time) <= at, events)
        return cast(Tournament, reduce(evolve, by_then, None))

    def tournament(self, state: Tournament, external_ids: bool) -> TournamentView:
        """Names are today's. So is `voided`, since no ruling changes a tournament that is over."""
        players: list[EntrantView] = []
        for id, account in zip(state.players, self.accounts.players([*state.players]), strict=True):
            name, external_id = (account.name, account.external_id) if account else (None, None)
            players.append({"id": id, "name": name, "withdrawn": id in state.withdrawn})
            if external_ids:
                players[-1]["external_id"] = external_id
        disputes = self.disputes.of_games(state.games()) if state.result else ()
        void = {dispute.game for dispute in disputes if dispute.voids}
        (personal,) = self.store.names([state.id])
        return {
            "id": state.id,
            "name": personal.name if personal else None,
            "kind": state.setup.kind,
            "version": state.version,
            "status": state.status,
            "players": players,
            "matches": [_match(match, void) for match in state.matches],
            "places": state.result.places if state.result else [],
        }

    def events(self, events: Iterable[Recorded]) -> Iterator[TournamentEventView]:
        """The first event comes with the tournament's name, unless that was erased."""
        for event in events:
            view = cast(TournamentEventView, asdict(event))
            if event.version == 1 and (personal := self.store.names([event.tournament])[0]):
                view["personal"] = {"name": personal.name, "salt": personal.salt}
            yield view

    def for_a_webhook(self, id: str) -> TournamentView:
        return self.tournament(self.repository(id).current(), external_ids=True)


def _match(match: Match, void: set[str]) -> MatchView:
    newest = match.games[-1] if match.games else None
    return {
        "number": match.number,
        "round": match.round,
        "players": match.players,
        "status": match.status,
        "game": newest,
        "games": list(match.games),
        "deadline": timestamps.to_text(match.deadline) if match.deadline else None,
        "winner": match.winner,
        "reason": match.reason,
        "voided": newest in void,
    }
