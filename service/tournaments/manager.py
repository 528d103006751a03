"""The process manager, which carries a tournament from its draw to its end.

It compares a tournament with its games and their disputes, and sends whatever command is missing to
either side. It remembers nothing between two looks, and every command is safe to send twice, so it
may be killed at any point. `watcher.py` tells it when to look.
"""

import logging
from collections.abc import Callable, Container, Sequence
from contextlib import suppress
from dataclasses import dataclass
from zlib import crc32

from more_itertools import chunked

from events.errors import Damaged, NoSuchGame
from events.games.store import GameStore
from events.redis.heartbeat import Heartbeat
from events.schema.ids import partition_of
from events.schema.tournament_events import (
    MatchDecided,
    MatchOpened,
    MatchReopened,
    TournamentEvent,
)
from projections.disputes import Dispute
from projections.game import replay
from projections.game.replay import Snapshot
from service.disputes.disputes import Disputes
from service.games.actions import NewGame, Seating
from service.games.handler import CommandHandler
from service.games.rules.commands import Cancel, Deal, Play
from service.limits.rate_limit import RateLimits
from service.tournaments import agenda
from service.tournaments.commands import Finish, Open, Settle, Void
from service.tournaments.repository import TournamentRepository
from service.tournaments.sighting import sighting
from service.tournaments.state import Match, Tournament
from service.tournaments.store import TournamentStore

_MATCHES_AT_ONCE = 25
_TO_REVEAL = 60_000
"""Milliseconds for a player to reveal once the opponent has joined, even past the deadline."""
_LOOK_AGAIN = 60_000
"""Milliseconds until the next look, when there is no deadline to wait for."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Manager:
    repository: Callable[[str], TournamentRepository]
    tournaments: TournamentStore
    games: GameStore
    handler: CommandHandler
    disputes: Disputes
    clock: Heartbeat
    limits: RateLimits
    now: Callable[[], int]

    def attend(self, id: str, news: Container[str] = ()) -> None:
        """Does all that a tournament is waiting for. `news` are games that have changed."""
        self._carry_on(self._load(id), news)

    def follow_up(self, id: str, events: Sequence[TournamentEvent]) -> None:
        """Attends to a tournament that has new events, and cancels the games that they dropped."""
        state = self._load(id)
        # Someone may have joined a listed game before its match was opened.
        self._carry_on(state, {each.game for each in events if isinstance(each, MatchOpened)})
        dropped = {each.game for each in events if isinstance(each, MatchDecided | MatchReopened)}
        self._cancel_unneeded(state, set(state.games()) if state.result else dropped)

    def review(self, id: str) -> None:
        """Looks at all of a tournament's games and rulings, in case any news was missed."""
        state = self._load(id)
        self.take_in_voids(state)
        self._cancel_unneeded(state, games := set(state.games()))
        self.attend(id, games)

    def take_in_voids(self, state: Tournament) -> list[Dispute]:
        """Reopens each match whose game was ever ruled void. Returns all the games' disputes."""
        disputes = self.disputes.of_games(state.games(), replicated=True)
        counting = {match.game for match in state.matches}
        for dispute in disputes:
            if dispute.game in counting and any(r.outcome == "void" for r in dispute.rulings):
                self.repository(state.id).send(Void(dispute.game))
        return disputes

    def _load(self, id: str) -> Tournament:
        return self.repository(id).current()

    def _carry_on(self, state: Tournament, news: Container[str]) -> None:
        """Advances the open matches, opens those that are ready, and notes when to look again."""
        if state.status not in ("playing", "closing"):
            return
        state, postponed = self._advance_matches(state, news)
        if state.ready and not state.result:
            self._open_matches(state)
            state = self._load(state.id)
        if state.status == "closing":
            due = self._try_to_finish(state)
        elif state.status == "playing":
            open = (match for match in state.matches if match.status == "open")
            times = (max(match.deadline or 0, postponed.get(match.number, 0)) for match in open)
            due = min(times, default=self.now())
        else:
            return
        self.tournaments.write_derived(state, [agenda.due_at(state, due)])

    def _advance_matches(
        self, state: Tournament, news: Container[str]
    ) -> tuple[Tournament, dict[int, int]]:
        """Advances each open match that has news, is overdue, or has a player who withdrew.

        Returns the tournament after that, and the matches that have to wait, each with until when.
        """
        postponed, now, overdue_done, has_acted = {}, self.now(), 0, False
        for match in state.matches:
            if match.status != "open" or match.game is None or match.deadline is None:
                continue
            is_overdue = False
            if match.deadline <= now and overdue_done < _MATCHES_AT_ONCE:
                seconds, partition = state.setup.match_seconds, partition_of(match.game)
                due = postponed[match.number] = self._with_grace(match.deadline, seconds, partition)
                is_overdue = due <= now
            if is_overdue or match.game in news or state.has_lost_a_player(match):
                has_acted = True
                try:
                    wait = self._advance(state, match, match.game, is_overdue)
                except Damaged as damage:
                    logger.warning("a match waits for its game to be voided: %s", damage.detail)
                    wait = _LOOK_AGAIN
                if wait:
                    postponed[match.number] = now + wait
                elif is_overdue:
                    overdue_done += 1
        return self._load(state.id) if has_acted else state, postponed

    def _advance(self, state: Tournament, match: Match, id: str, is_overdue: bool) -> int:
        """Deals a match's game, plays it out, or has the tournament settle the match by it.

        Returns the milliseconds that the match must wait first, or 0.
        """
        game = self._game(state, match, id)
        seen = sighting(game)
        if seen.stage == "lobby" and not seen.missing and not state.has_lost_a_player(match):
            self.handler.act_unasked(game, Deal())
        elif seen.stage == "dealt" and is_overdue:
            limiter = self.limits.limiter_of(self.tournaments.payer(state.id))
            if wait := limiter.clock_must_wait():
                return wait
            limiter.after_writing(self.handler.act_unasked(game, Play()))
        else:
            # Whoever joins at the last moment must not win because the other had no time to reveal.
            to_reveal = min(_TO_REVEAL, state.setup.match_seconds * 1000 // 2)
            wait = game.state.turn_at + to_reveal - self.now()
            may_reveal = is_overdue and game.state.status == "ready" and wait > 0
            settle = Settle(match.number, id, seen, is_overdue and not may_reveal)
            if not self.repository(state.id).send(settle) and may_reveal:
                return wait
        return 0

    def _game(self, state: Tournament, match: Match, id: str) -> Snapshot:
        """Reads a game once the replicas hold it. One that a failover has lost is made again."""
        try:
            return replay.current(self.games.read(id, replicated=True))
        except NoSuchGame:
            self.handler.create_once(id, _order(state, match), self.tournaments.payer(state.id))
            return replay.current(self.games.read(id))

    def _open_matches(self, state: Tournament) -> None:
        """Makes the games first, so that nobody is ever told of a game that is not there."""
        partitions = self.tournaments.secrets_of(state.id).partitions
        payer = self.tournaments.payer(state.id)
        for matches in chunked(state.ready_matches(), _MATCHES_AT_ONCE):
            games = {}
            for match in matches:
                suffix = state.next_game(match)
                game = games[match.number] = f"{crc32(suffix.encode()) % partitions}-{suffix}"
                self.handler.create_once(game, _order(state, match), payer)
            self.repository(state.id).send(Open(games))

    def _cancel_unneeded(self, state: Tournament, among: Container[str | None]) -> None:
        """Cancels those of the games that no match needs. Only one with an open seat allows it."""
        for match in state.matches:
            is_needed = match.reason == "played" or (match.status == "open" and not state.result)
            for id in match.games:
                if id in among and not (is_needed and id == match.game):
                    with suppress(Damaged, NoSuchGame):
                        game = replay.current(self.games.read(id))
                        if game.state.status == "open":
                            self.handler.act_unasked(game, Cancel())

    def _try_to_finish(self, state: Tournament) -> int:
        """Ends a tournament once disputes have had their time and rulings. Says when to retry."""
        due = self._with_grace(state.ends_at, state.setup.dispute_seconds, 0)
        if self.now() < due:
            return due
        if all(dispute.status == "ruled" for dispute in self.take_in_voids(state)):
            self.repository(state.id).send(Finish(state.version))
        return self.now() + _LOOK_AGAIN

    def _with_grace(self, deadline: int, seconds: int, partition: int) -> int:
        """Extends a deadline after an outage, by as much as a wait of `seconds` in a game gets."""
        return max(deadline, self.clock.beat(partition, self.now()).ends(seconds * 1000))


def _order(state: Tournament, match: Match) -> NewGame:
    """Describes a match's game, with a seat reserved for each player."""
    setup = state.setup
    return NewGame(
        [Seating(player=player or "") for player in match.players],
        setup.rules,
        listed=setup.listed,
        turn_seconds=setup.turn_seconds,
        tags=state.tags_for(match),
    )
