"""Whole games under the real rules, with no storage."""

from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import fmean, median, pstdev
from typing import Any, cast

from more_itertools import last

from events.schema.event_types import GameEnded, Rules, WarDeclared
from projections.game.state import GameState
from service.games.rules.commands import Create, Join, Play
from service.games.rules.decide import Decision, create, decide


def play_out(state: GameState) -> Iterator[Decision]:
    """Plays a game to its end, a batch at a time. War has no choices, so the seed settles it."""
    while state.result is None:
        yield (decision := decide(state, Play(), state.active_at))
        state = decision.state


def simulate(seeds: Iterable[str], players: int, rules: Rules) -> dict[str, Any]:
    """Plays one game for each seed, and sums them up."""
    rounds, war_rounds, first_flip_wars = [], 0, 0
    wins: Counter[int | None] = Counter()
    endings: Counter[str] = Counter()
    for seed in seeds:
        state = create("simulated", Create(seed, [Join("guest", "")] * players, rules), 0).state
        first_round = decide(state, Play(rounds=1), 0)
        first_flip_wars += any(isinstance(event, WarDeclared) for event, _ in first_round.events)
        state = last(play_out(first_round.state), first_round).state
        result = cast(GameEnded, state.result)
        rounds.append(result.rounds)
        war_rounds += state.war_rounds
        wins[result.winner] += 1
        endings[result.reason] += 1
    return {
        "games": len(rounds),
        "mean_rounds": fmean(rounds),
        "stdev_rounds": pstdev(rounds),
        "median_rounds": median(rounds),
        "max_rounds": max(rounds),
        "mean_war_rounds": war_rounds / len(rounds),
        "first_flip_war_rate": first_flip_wars / len(rounds),
        "wins_by_seat": [wins[seat] for seat in range(players)],
        "draws": wins[None],
        "endings": dict(endings),
    }
