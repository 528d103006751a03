"""One run: play, break things, and then check."""

import itertools
import math
import random
import time
from collections import ChainMap, Counter, defaultdict
from functools import reduce
from operator import add
from typing import NamedTuple

from tests.faults.checks import Inspection
from tests.faults.client import Broken
from tests.faults.crowd import Crowd
from tests.faults.faults import KINDS, ON_ONE_REDIS, WITH_SENTINEL, Faults
from tests.faults.rig import Rig, WatchedRig


class Goal(NamedTuple):
    seconds: float
    faults: int
    actions: int


class Result(NamedTuple):
    seconds: dict
    """As `Faults.seconds`. A fault has one `recovery` for each time that it happened."""
    actions: Counter
    setbacks: Counter
    games: int
    """Those that clients made."""
    cups: int
    flips: int
    events: int
    checkpoints: int
    origins: int
    problems: list


def run(
    folder, seed, seconds, kinds=KINDS, on_fault=lambda kind: None, faults=0, actions=0, **options
):
    """Goes on until `seconds`, `faults` and `actions` are all reached. Every kind happens once.

    The faults of one Redis come first, and then those of a pair under Sentinel. Each part has a
    store of its own, and its share of the three goals.
    """
    results = []
    for name, rig, own in (("one", Rig, ON_ONE_REDIS), ("pair", WatchedRig, WITH_SENTINEL)):
        if chosen := [kind for kind in kinds if kind in own]:
            share = len(chosen) / len(kinds)
            goal = Goal(seconds * share, math.ceil(faults * share), math.ceil(actions * share))
            with rig(folder / name, **options) as running:
                results.append(_run_on(running, seed, chosen, goal, on_fault))
    first, *others = zip(*results, strict=True)
    seconds = defaultdict(lambda: defaultdict(list), ChainMap(*first))
    return Result(seconds, *(reduce(add, values) for values in others))


def _run_on(rig, seed, kinds, goal, on_fault):
    chance = random.Random(seed)
    with Crowd([rig.api], seed, keyless=isinstance(rig, Rig)) as crowd:
        faults, ledger = Faults(rig, crowd, chance), crowd.ledger
        try:
            for done, kind in enumerate(_schedule(kinds, goal, chance)):
                behind = goal.actions * done // max(goal.faults, 1) - len(ledger.actions())
                crowd.play_on(max(chance.randint(10, 40), min(behind, 1000)))
                on_fault(kind)
                faults.inflict(kind)
            crowd.play_on()
            while len(ledger.actions()) < goal.actions:
                crowd.play_on()
        except Broken as broken:
            ledger.problems.append(f"{kind}: {broken}")
    # Damage to Redis's files can take two starts to show.
    rig.restart_everything()
    rig.restart_everything()
    inspection = Inspection(rig.service, rig.redis_url, ledger)
    problems = [*inspection.problems(), *inspection.problems_of_the_results_log(rig.checkpoints)]
    seen = set(rig.checkpoints.seen)
    return Result(
        dict(faults.seconds),
        Counter(action.action for action in ledger.actions()),
        Counter(ledger.setbacks),
        len(inspection.logs.keys() - inspection.of_cups),
        len(ledger.cups),
        inspection.flips(),
        sum(map(len, inspection.logs.values())),
        len(seen),
        len({checkpoint.origin for checkpoint in seen}),
        problems,
    )


def _schedule(kinds, goal, chance):
    """A restore takes longer as the store grows, so it is in every fourth round only."""
    end, done = time.monotonic() + goal.seconds, 0
    for number in itertools.count():
        for kind in chance.sample(kinds, len(kinds)):
            if number and done >= goal.faults and time.monotonic() > end:
                return
            if kind != "restore_a_backup" or number % 4 == 0:
                done += 1
                yield kind
