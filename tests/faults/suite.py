"""One run: play, break things, and then check."""

import itertools
import math
import random
import sys
import time
import traceback
from collections import ChainMap, Counter
from functools import partial, reduce
from operator import add
from typing import NamedTuple

from tests.faults.checks import Inspection
from tests.faults.crowd import Crowd
from tests.faults.faults import KINDS, ON_A_CLUSTER, ON_ONE_REDIS, WITH_SENTINEL, Faults
from tests.faults.rig import ClusterRig, Rig, WatchedRig

_KINDS_BY_RIG = {Rig: ON_ONE_REDIS, WatchedRig: WITH_SENTINEL, ClusterRig: ON_A_CLUSTER}
_SHARE_OF_FAULTS = {Rig: 0.4, WatchedRig: 0.16, ClusterRig: 0.44}
"""With these, the three take about equally long."""
_SPRINTERS = 8


class Goal(NamedTuple):
    seconds: float
    faults: int
    actions: int


class Result(NamedTuple):
    seconds: dict
    """As `Faults.seconds`. A fault has one `recovery` for each time that it happened."""
    actions: Counter
    setbacks: Counter
    totals: Counter
    """How many games, events, disputes and so on the checks went through."""
    problems: list


def run(folder, seed, seconds, kinds=KINDS, faults=0, actions=0, each=map, **options):
    """Goes on until `seconds`, `faults` and `actions` are all reached. Every kind happens once.

    Each of the three stores has the faults of its own kinds, and an equal share of the actions.
    With a pool's `map` as `each`, they run side by side.
    """
    chosen = {rig: some for rig, own in _KINDS_BY_RIG.items() if (some := _among(kinds, own))}
    goals = [
        Goal(seconds, math.ceil(faults * _SHARE_OF_FAULTS[rig]), math.ceil(actions / len(chosen)))
        for rig in chosen
    ]
    rigs = [rig(folder / rig.__name__, **options) for rig in chosen]
    results = each(partial(_run_on, seed), rigs, chosen.values(), goals)
    times, *others = zip(*results, strict=True)
    return Result(dict(ChainMap(*times)), *(reduce(add, values) for values in others))


def _among(kinds, own):
    return [kind for kind in kinds if kind in own]


def _run_on(seed, rig, kinds, goal):
    chance = random.Random(seed)
    with rig:
        sprinters = _SPRINTERS if goal.actions else 0
        with Crowd(rig.apis, seed, isinstance(rig, Rig), rig.admin, sprinters) as crowd:
            faults, ledger = Faults(rig, crowd, chance), crowd.ledger
            try:
                for done, kind in enumerate(_schedule(kinds, goal, chance)):
                    # The sprinters' quota runs ahead, so that they too meet the faults.
                    share = goal.actions / max(goal.faults, 1)
                    crowd.quota = min(share * (done + 5), goal.actions)
                    crowd.play_on(chance.randint(10, 40))
                    while len(ledger.actions()) < min(share * done, goal.actions):
                        crowd.play_on()
                    print("!" if ledger.problems else ".", end="", file=sys.stderr, flush=True)
                    faults.inflict(kind)
                crowd.quota = goal.actions
                crowd.play_on()
                while len(ledger.actions()) < goal.actions:
                    crowd.play_on()
            except Exception as error:  # The checks and the other stores still have their say.
                traceback.print_exc()
                ledger.problems.append(f"{kind}: {error}")
        # Damage to Redis's files can take two starts to show.
        rig.restart_everything()
        rig.restart_everything()
        return _inspected(rig, ledger, dict(faults.seconds))


def _inspected(rig, ledger, seconds):
    inspection = Inspection(rig.service, rig.redis_url, ledger)
    problems = [
        *inspection.problems(),
        *inspection.problems_of_the_webhook(rig.receiver),
        *inspection.problems_of_the_results_log(rig.checkpoints),
    ]
    log = rig.service.get("/v1/log")
    monitor = rig.service.war("log", "verify", "--key", log["key"])
    if monitor.returncode:
        problems.append(f"war log verify: {monitor.stdout} {monitor.stderr}")
    seen = set(rig.checkpoints.seen)
    if len(log["earlier"]) > len(seconds.get("restore_a_backup", {}).get("recovery", ())):
        problems.append("the results log left an origin, and not for a restore")
    totals = {
        "games that clients made": len(inspection.logs.keys() - inspection.of_cups),
        "flips that clients made": inspection.flips(),
        "events": sum(map(len, inspection.logs.values())),
        "tournaments": len(ledger.cups),
        "disputes": len(ledger.disputes),
        "void games": len(inspection.void),
        "webhook deliveries": len(rig.receiver.received),
        "checkpoints": len(seen),
        "origins": len({checkpoint.origin for checkpoint in seen}),
    }
    actions = Counter(action.action for action in ledger.actions())
    problems = [f"{rig.folder.name}: {problem}" for problem in problems]
    return Result(seconds, actions, Counter(ledger.setbacks), Counter(totals), problems)


def _schedule(kinds, goal, chance):
    """A restore takes longer as the store grows, so it is in every eighth round only."""
    end, done = time.monotonic() + goal.seconds, 0
    for number in itertools.count():
        for kind in chance.sample(kinds, len(kinds)):
            if number and done >= goal.faults and time.monotonic() > end:
                return
            if kind != "restore_a_backup" or number % 8 == 0:
                done += 1
                yield kind
