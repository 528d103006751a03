"""A tournament at one moment, and `evolve`, which gives the next. No state is ever changed."""

from base64 import b32encode
from collections.abc import Iterator
from hashlib import sha256
from typing import Literal, assert_never

from msgspec import Struct
from msgspec.structs import replace

from events.schema import timestamps
from events.schema import tournament_events as events
from events.schema.digests import canonical
from events.schema.tournament_events import Pair, Reason, Recorded, TournamentEvent
from service.tournaments import pairings

Status = Literal["open", "playing", "closing", "ended", "cancelled"]
MatchStatus = Literal["waiting", "open", "decided"]


class Match(Struct, frozen=True, gc=False):
    number: int
    round: int
    players: Pair
    status: MatchStatus = "waiting"
    game: str | None = None
    """The game that counts for it now."""
    games: tuple[str, ...] = ()
    """Every game that it has had, oldest first."""
    deadline: int | None = None
    winner: str | None = None
    reason: Reason | None = None


class Tournament(Struct, frozen=True):
    id: str
    setup: events.TournamentCreated
    created_at: int
    players: dict[str, str | None]
    """In the order of entry, each with their entropy. It is None for one who was only invited."""
    withdrawn: frozenset[str] = frozenset()
    """Those who have left since the start."""
    matches: tuple[Match, ...] = ()
    ready: frozenset[int] = frozenset()
    """The matches that wait, though all that comes before them is decided."""
    undecided: int = 0
    last_result_at: int = 0
    result: events.TournamentEnded | None = None
    # Of the newest stored event:
    version: int = 0
    hash: str = ""
    time: int = 0

    @property
    def status(self) -> Status:
        if self.result:
            return "cancelled" if self.result.reason == "cancelled" else "ended"
        if not self.matches:
            return "open"
        return "playing" if self.undecided else "closing"

    @property
    def is_knockout(self) -> bool:
        return self.setup.kind == "knockout"

    @property
    def ends_at(self) -> int:
        """When the time for disputes is over, once every match is decided."""
        return self.last_result_at + self.setup.dispute_seconds * 1000

    def match(self, number: int) -> Match:
        return self.matches[number - 1]

    def games(self) -> Iterator[str]:
        return (game for match in self.matches for game in match.games)

    def has_lost_a_player(self, match: Match) -> bool:
        """Whether one of the match's players has withdrawn."""
        return not self.withdrawn.isdisjoint(match.players)

    def tags_for(self, match: Match) -> dict[str, str]:
        """Returns the tags of a match's games."""
        tags = self.setup.tags | {"tournament": self.id, "match": str(match.number)}
        return dict(sorted(tags.items()))

    def next_game(self, match: Match) -> str:
        """Returns the id of a match's next game, without the partition that goes in front.

        The id follows from the match. So a game that is made twice exists once, and no other game
        can be passed off as the match's.
        """
        hash = sha256(canonical([self.id, match.number, len(match.games), match.players]))
        return b32encode(hash.digest()).decode().lower()[:20]

    def next_match(self, match: Match) -> Match | None:
        """Returns the match that the winner goes on to, if there is one."""
        if not self.is_knockout or match.number == len(self.matches):
            return None
        # Matches are numbered round by round, and each two neighbours lead to one later match.
        in_first_round = (len(self.matches) + 1) // 2
        return self.match(in_first_round + (match.number + 1) // 2)

    def ready_matches(self) -> list[Match]:
        return [self.match(number) for number in sorted(self.ready)]

    def round_of_a_round_robin(self, round: int) -> tuple[Match, ...]:
        each = len(self.players) // 2
        return self.matches[max(round - 1, 0) * each : round * each]


def evolve(state: Tournament | None, recorded: Recorded) -> Tournament:
    time = timestamps.from_text(recorded.time)
    after = apply(state, recorded.event, time)
    return replace(
        after, id=recorded.tournament, version=recorded.version, hash=recorded.hash, time=time
    )


def apply(state: Tournament | None, event: TournamentEvent, time: int) -> Tournament:
    """Returns the state after an event, stored or not. `decide` looks ahead with it."""
    if isinstance(event, events.TournamentCreated):
        return Tournament("", event, time, dict.fromkeys(event.invited or ()))
    if state is None:
        raise ValueError("a tournament begins with its creation")
    match event:
        case events.PlayerEntered():
            return replace(state, players=state.players | {event.player: event.entropy or ""})
        case events.PlayerWithdrew() if state.matches:
            return replace(state, withdrawn=state.withdrawn | {event.player})
        case events.PlayerWithdrew():
            staying = {id: own for id, own in state.players.items() if id != event.player}
            return replace(state, players=staying)
        case events.TournamentStarted():
            return _started(state, event.draw)
        case events.MatchOpened():
            old = state.match(event.match)
            opened = replace(old, status="open", game=event.game, games=(*old.games, event.game))
            return _with(state, replace(opened, deadline=timestamps.from_text(event.deadline)))
        case events.MatchDecided():
            old = state.match(event.match)
            decided = replace(old, status="decided", winner=event.winner, reason=event.reason)
            return replace(_with(state, decided), last_result_at=time)
        case events.MatchReopened():
            old = state.match(event.match)
            return _with(state, Match(old.number, old.round, old.players, games=old.games))
        case events.TournamentEnded():
            return replace(state, result=event)
    assert_never(event)


def _started(state: Tournament, draw: list[str]) -> Tournament:
    rounds = pairings.knockout(draw) if state.is_knockout else pairings.round_robin(draw)
    pairs = [(round, pair) for round, pairs in enumerate(rounds, 1) for pair in pairs]
    matches = tuple(Match(number, *each) for number, each in enumerate(pairs, 1))
    ready = frozenset(match.number for match in matches if match.round == 1)
    return replace(state, matches=matches, ready=ready, undecided=len(matches))


def _with(state: Tournament, match: Match) -> Tournament:
    """Replaces a match, and seats its winner, or nobody, in the match that follows it."""
    matches, old = list(state.matches), state.match(match.number)
    matches[match.number - 1] = match
    if later := state.next_match(match):
        first, second = later.players
        players = [match.winner, second] if match.number % 2 else [first, match.winner]
        matches[later.number - 1] = replace(later, players=players)
    undecided = state.undecided + (old.status == "decided") - (match.status == "decided")
    state = replace(state, matches=tuple(matches), undecided=undecided)
    if state.is_knockout:
        affected = [match, later] if later else [match]
    else:
        affected = [match, *state.round_of_a_round_robin(match.round + 1)]
    numbers = {each.number for each in affected}
    ready = {number for number in numbers if _is_ready(state, state.match(number))}
    return replace(state, ready=(state.ready - numbers) | ready)


def _is_ready(state: Tournament, match: Match) -> bool:
    before: tuple[Match, ...] = ()
    if state.is_knockout and match.round > 1:
        # The two matches whose `next_match` this is.
        second = 2 * match.number - len(state.matches) - 1
        before = state.match(second - 1), state.match(second)
    elif not state.is_knockout and not match.games:
        # A match that was reopened has had its turn, and does not wait for that round again.
        before = state.round_of_a_round_robin(match.round - 1)
    return match.status == "waiting" and all(each.status == "decided" for each in before)
