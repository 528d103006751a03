"""Whole games under the real rules, with no storage."""

from collections import Counter
from collections.abc import Iterable
from statistics import fmean, median, pstdev
from typing import Any

from events.facts import WarDeclared
from events.options import Rules
from service.rules.actions import Action, Create, Join, Play
from service.rules.decide import create, decide


def simulate(seeds: Iterable[str], players: int, rules: Rules) -> dict[str, Any]:
    """Plays one game for each seed, and sums them up."""
    rounds, war_rounds, first_flip_wars = [], 0, 0
    wins: Counter[int | None] = Counter()
    endings: Counter[str] = Counter()
    for seed in seeds:
        table = create("simulated", Create(seed, [Join("guest", "")] * players, rules), 0).table
        first_round = decide(table, Play(rounds=1), 0)
        first_flip_wars += any(isinstance(fact, WarDeclared) for fact, _ in first_round.facts)
        table = first_round.table
        action: Action = Play()
        while table.result is None:
            decision = decide(table, action, 0)
            table, action = decision.table, decision.rest or action
        rounds.append(table.result.rounds)
        war_rounds += table.war_rounds
        wins[table.result.winner] += 1
        endings[table.result.reason] += 1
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
