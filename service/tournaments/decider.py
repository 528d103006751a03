"""A tournament's rules, as a `Decider`. They know of a game only what a command tells them."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import assert_never

from events.errors import Refused
from events.schema import timestamps
from events.schema import tournament_events as events
from events.schema.tournament_events import Kind, Reason, Sighting, TournamentEvent
from service.games.rules.shuffle import game_commitment, shuffle_key, shuffled
from service.handling.decider import Decider
from service.tournaments import commands
from service.tournaments.commands import Command, Timed
from service.tournaments.places import places
from service.tournaments.state import Match, Tournament, apply, evolve

FEWEST_PLAYERS = 2
MOST_PLAYERS: dict[Kind, int] = {"knockout": 1024, "round_robin": 32}

_FROM_THE_MANAGER = (commands.Open, commands.Settle, commands.Void, commands.Finish)


class NoSuchTournament(Refused):
    def __init__(self) -> None:
        super().__init__("tournament_not_found", "There is no tournament with this id. Check it.")


def decide(state: Tournament | None, timed: Timed) -> list[TournamentEvent]:
    """Returns the command's own events, and then the results that follow with no game."""
    command, now = timed
    if state is None:
        if isinstance(command, commands.Create):
            return [_checked(command.setup)]
        raise NoSuchTournament
    if state.result:
        if isinstance(command, _FROM_THE_MANAGER):
            return []
        raise Refused("tournament_ended", "This tournament has ended.")
    # A tournament's time never goes back, whatever the nodes' clocks say.
    now = max(now, state.time)
    own = list(_act(state, command, now))
    after = reduce(lambda before, event: apply(before, event, now), own, state)
    return [*own, *_walkovers(after, now)] if own and not after.result else own


TOURNAMENT: Decider[Tournament | None, Timed, list[TournamentEvent]] = Decider(None, decide, evolve)


def _act(state: Tournament, command: Command, now: int) -> Iterator[TournamentEvent]:
    match command:
        case commands.Create():
            raise Refused("already_started", "This tournament has been created.")
        case commands.Enter():
            yield _enter(state, *command)
        case commands.Withdraw():
            if command.player not in state.players or command.player in state.withdrawn:
                raise Refused("not_entered", "This player is not in the tournament, or has left.")
            yield events.PlayerWithdrew(*command)
        case commands.Start():
            yield _start(state, command.seed)
        case commands.Open():
            yield from _open(state, command, now)
        case commands.Settle():
            yield from _settle(state, command, now)
        case commands.Void():
            yield from _void(state, command.game)
        case commands.Finish():
            is_unchanged = state.version == command.version
            if state.status == "closing" and is_unchanged and now >= state.ends_at:
                yield events.TournamentEnded("finished", places(state))
        case commands.Close():
            if state.status != "closing":
                raise Refused("not_closing", "Matches are undecided. Wait for them, or `cancel`.")
            yield events.TournamentEnded("closed", places(state))
        case commands.Cancel():
            yield events.TournamentEnded("cancelled", [])
        case _:
            assert_never(command)


def _checked(setup: events.TournamentCreated) -> events.TournamentCreated:
    invited, most = setup.invited, MOST_PLAYERS[setup.kind]
    if invited is not None and not FEWEST_PLAYERS <= len(invited) == len(set(invited)) <= most:
        wanted = f"{FEWEST_PLAYERS} to {most:,} players, and each only once"
        raise Refused("invalid_input", f"players: This kind of tournament takes {wanted}.")
    return setup


def _enter(state: Tournament, player: str, entropy: str | None) -> events.PlayerEntered:
    """An invited player is in already, and may still enter once, to add entropy."""
    _require_open(state)
    invited, most = state.setup.invited, MOST_PLAYERS[state.setup.kind]
    if invited is not None and player not in invited:
        raise Refused("not_invited", "Only the players whom the organiser named can enter.")
    if state.players.get(player) is not None:
        raise Refused("already_entered", "This player has entered. Wait for the start.")
    if player not in state.players and len(state.players) == most:
        raise Refused("tournament_full", f"This kind of tournament has at most {most:,} players.")
    return events.PlayerEntered(player, entropy)


def _start(state: Tournament, seed: str) -> events.TournamentStarted:
    """The draw is a shuffle of the players, from the committed seed and their entropy."""
    _require_open(state)
    if len(state.players) < FEWEST_PLAYERS:
        raise Refused("too_few_players", f"Wait until {FEWEST_PLAYERS} players have entered.")
    if game_commitment(seed) != state.setup.commitment:
        raise Refused("tournament_damaged", "The seed is not the one that was committed to.")
    key = shuffle_key(state.id, seed, *(entropy or "" for entropy in state.players.values()))
    return events.TournamentStarted(seed, shuffled(key, "draw", state.players))


def _require_open(state: Tournament) -> None:
    if state.matches:
        raise Refused("already_started", "The draw has been made.")


def _open(state: Tournament, command: commands.Open, now: int) -> Iterator[TournamentEvent]:
    deadline = timestamps.to_text(now + state.setup.match_seconds * 1000)
    for number, game in command.games.items():
        match = state.match(number)
        if number in state.ready and game.partition("-")[2] == state.next_game(match):
            yield events.MatchOpened(number, match.round, match.players, game, deadline)


def _settle(state: Tournament, command: commands.Settle, now: int) -> Iterator[TournamentEvent]:
    """Decides a match by its game, if that game's stage and the time allow it."""
    match, seen = state.match(command.match), command.seen
    if (match.status, match.game) != ("open", command.game) or seen.stage == "dealt":
        return
    if seen.stage == "played":
        if seen.winner is None and state.is_knockout:
            yield events.MatchReopened(match.number, "drawn", match.game, seen)
        else:
            winner = None if seen.winner is None else match.players[seen.winner]
            yield _decided(match, winner, "played", seen)
        return
    is_over = seen.stage == "abandoned" or (command.is_overdue and now >= (match.deadline or 0))
    # Nobody is absent from a match that their opponent has withdrawn from.
    withdrawn = [seat for seat, player in enumerate(match.players) if player in state.withdrawn]
    if gone := withdrawn or (seen.missing if is_over else []):
        yield _forfeit(match, [p for seat, p in enumerate(match.players) if seat not in gone], seen)
    elif seen.stage == "abandoned":
        yield events.MatchReopened(match.number, "unplayed", match.game, seen)


def _void(state: Tournament, game: str) -> Iterator[TournamentEvent]:
    """Reopens the game's match, and annuls each later one that its winner has reached."""
    if match := next((match for match in state.matches if match.game == game), None):
        yield events.MatchReopened(match.number, "void", game, None)
        later = state.next_match(match)
        while later and later.status != "waiting":
            yield events.MatchReopened(later.number, "annulled", later.game, None)
            later = state.next_match(later)


def _walkovers(state: Tournament, now: int) -> Iterator[TournamentEvent]:
    """Decides each match that is ready and lacks a player.

    One pass is enough, since a result can only make later matches ready.
    """
    for number in range(1, len(state.matches) + 1):
        if number not in state.ready:
            continue
        match = state.match(number)
        present = [player for player in match.players if player and player not in state.withdrawn]
        if len(present) < 2:
            is_bye = match.round == 1 and None in match.players
            event = _decided(match, present[0], "bye") if is_bye else _forfeit(match, present)
            state = apply(state, event, now)
            yield event


def _forfeit(
    match: Match, present: Sequence[str | None], seen: Sighting | None = None
) -> events.MatchDecided:
    if present:
        return _decided(match, present[0], "forfeit", seen)
    return _decided(match, None, "both_absent", seen)


def _decided(
    match: Match, winner: str | None, reason: Reason, seen: Sighting | None = None
) -> events.MatchDecided:
    return events.MatchDecided(
        match.number, match.round, match.players, winner, reason, match.game, seen
    )
