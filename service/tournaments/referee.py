"""Checks a tournament's events by deciding them again, and each result against its game."""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple, TypeAlias, assert_never

from msgspec import ValidationError, convert, to_builtins

from events.errors import Refused
from events.schema import timestamps
from events.schema import tournament_events as events
from events.schema.tournament_events import Recorded, Sighting, TournamentEvent
from projections.game.replay import Snapshot
from projections.game.views import View
from service.audit.findings import Check, Findings, exactly, quote
from service.tournaments import commands
from service.tournaments.decider import decide
from service.tournaments.sighting import sighting
from service.tournaments.state import Match, Tournament, evolve

CLOCKS_DIFFER = 5000
"""Milliseconds by which a game's time and its tournament's may be apart, on different nodes."""


class Glimpse(NamedTuple):
    """A game at the version that a result names, and when it went on from there, if it did."""

    game: Snapshot
    next_event_at: int | None


Games: TypeAlias = Callable[[str, int], Glimpse | None]
"""Gives a game at a version, or None if it is not at hand. Raises Refused if it is damaged."""


class Referee:
    def __init__(self, findings: Findings, games: Games) -> None:
        self._findings, self._games = findings, games
        self._expected: deque[TournamentEvent] = deque()
        self._withdrew_at: dict[str | None, int] = {}
        self.state: Tournament | None = None
        self.stopped_at: int | None = None
        """The first version that broke the rules. Nothing after it can be checked."""
        self.interventions: list[tuple[int, events.MatchDecided | events.MatchReopened]] = []
        """Every forfeit and every void, with its version: that is where an operator could cheat."""
        self.removed: list[str] = []
        """The players whom the organiser withdrew."""
        self.checked = 0
        self.unchecked: list[str] = []
        """Games that a result rests on, and that were not at hand."""

    def follow(self, version: int, view: View) -> None:
        if not self.stopped_at and (expected := self._take(version, view)):
            check: Check = "draw" if view.get("type") == events.TournamentStarted.type else "rules"
            found = f"{quote(view.get('type'))} with {quote(view.get('data'))}"
            self._findings.add(check, version, expected, found)
            self.stopped_at = version

    def finish(self, length: int) -> None:
        if self._expected and not self.stopped_at:
            self._findings.add("rules", length + 1, _told(self._expected[0]), "no more events")

    def _take(self, version: int, view: View) -> str | None:
        """Evolves the state by the event, or else returns what was expected in its place."""
        try:
            recorded = convert({k: v for k, v in view.items() if k != "personal"}, Recorded)
            event, time = recorded.event, timestamps.from_text(recorded.time)
            if not self._expected:
                command = _command_behind(event, version)
                self._expected += decide(self.state, commands.Timed(command, time))
        except Refused as refusal:
            return f"a refusal ({refusal.detail})"
        except (ValidationError, LookupError, OverflowError, ValueError):
            return "an event that a tournament can have"
        if not self._expected:
            return "no such event at this point"
        wanted = self._expected.popleft()
        if (wanted.type, exactly(to_builtins(wanted))) != (recorded.type, exactly(recorded.data)):
            return _told(wanted)
        self._note(version, event, time)
        self.state = evolve(self.state, recorded)
        return None

    def _note(self, version: int, event: TournamentEvent, time: int) -> None:
        """Notes what the verdict must name, and checks a result against its game."""
        if isinstance(event, events.PlayerWithdrew) and self.state and self.state.matches:
            self._withdrew_at[event.player] = time
        if isinstance(event, events.PlayerWithdrew) and event.by == "organiser":
            self.removed.append(event.player)
        if isinstance(event, events.MatchDecided | events.MatchReopened) and self.state:
            if event.reason not in ("played", "bye", "drawn"):
                self.interventions.append((version, event))
            if event.game and event.seen:
                match = self.state.match(event.match)
                if fault := self._fault_in(self.state, match, event.game, event.seen):
                    self._findings.add("games", version, *fault)

    def _fault_in(
        self, state: Tournament, match: Match, id: str, seen: Sighting
    ) -> tuple[str, str] | None:
        """Returns what was expected of a match's game and what was found, if they differ."""
        which = f"game {quote(id)} of match {match.number}"
        try:
            glimpse = self._games(id, seen.version)
        except Refused as refusal:
            if refusal.code not in ("game_not_found", "version_not_found", "game_damaged"):
                raise
            return f"{which} to be sound up to version {seen.version}", quote(refusal.detail)
        if glimpse is None:
            self.unchecked.append(id)
            return None
        self.checked += 1
        setup = glimpse.game.state.setup
        wanted = (match.players, state.tags_for(match), state.setup.rules, None)
        if (found := (setup.reserved, setup.tags, setup.rules, setup.hands)) != wanted:
            return f"{which} to be set up as {_json(wanted)}", _json(found)
        if (actual := sighting(glimpse.game)) != seen:
            return f"{which} to stand at {_json(seen)}", _json(actual)
        # A forfeit is false if the game went on before the deadline, or before the withdrawal.
        left = [self._withdrew_at[p] for p in match.players if p in self._withdrew_at]
        cutoff = min(left, default=match.deadline or 0) - CLOCKS_DIFFER
        if seen.stage == "lobby" and (glimpse.next_event_at or cutoff) < cutoff:
            return f"{which} to have stood still until it was forfeited", "that it went on in time"
        return None


def _command_behind(event: TournamentEvent, version: int) -> commands.Command:
    """Returns the command that must have caused an event, if it is that command's first."""
    match event:
        case events.TournamentCreated():
            return commands.Create(event)
        case events.PlayerEntered():
            return commands.Enter(event.player, event.entropy)
        case events.PlayerWithdrew():
            return commands.Withdraw(event.player, event.by)
        case events.TournamentStarted():
            return commands.Start(event.seed)
        case events.MatchOpened():
            return commands.Open({event.match: event.game})
        case events.MatchDecided() | events.MatchReopened():
            if event.seen:
                return commands.Settle(event.match, event.game or "", event.seen, is_overdue=True)
            return commands.Void(event.game or "")
        case events.TournamentEnded():
            if event.reason == "finished":
                return commands.Finish(version - 1)
            return commands.Close() if event.reason == "closed" else commands.Cancel()
    assert_never(event)


def _told(event: TournamentEvent) -> str:
    return f"{quote(event.type)} with {_json(event)}"


def _json(value: object) -> str:
    return quote(to_builtins(value))
