"""One run: play, break things, and then check."""

import random
import time
from collections import Counter
from typing import NamedTuple

from tests.faults.checks import Inspection
from tests.faults.client import Broken
from tests.faults.crowd import Crowd
from tests.faults.faults import KINDS, Faults
from tests.faults.rig import Rig


class Result(NamedTuple):
    seconds: dict
    """As `Faults.seconds`. A fault has one `recovery` for each time that it happened."""
    actions: Counter
    setbacks: Counter
    games: int
    flips: int
    events: int
    problems: list


def run(folder, seed, seconds, kinds=KINDS, on_fault=lambda kind: None, **redis_options):
    """Every kind happens once, however short `seconds` is."""
    chance = random.Random(seed)
    with Rig(folder, **redis_options) as rig:
        with Crowd([rig.api], seed) as crowd:
            faults, ledger = Faults(rig, crowd, chance), crowd.ledger
            try:
                for kind in _schedule(kinds, seconds, chance):
                    crowd.play_on(chance.randint(10, 40))
                    on_fault(kind)
                    faults.inflict(kind)
                crowd.play_on()
            except Broken as broken:
                ledger.problems.append(f"{kind}: {broken}")
        inspection = Inspection(rig.service, rig.redis.url, ledger)
        problems = inspection.problems()
    return Result(
        faults.seconds,
        Counter(action.action for action in ledger.actions()),
        Counter(ledger.setbacks),
        len(inspection.logs),
        inspection.flips(),
        sum(map(len, inspection.logs.values())),
        problems,
    )


def _schedule(kinds, seconds, chance):
    end = time.monotonic() + seconds
    yield from chance.sample(kinds, len(kinds))
    while True:
        for kind in chance.sample(kinds, len(kinds)):
            if time.monotonic() > end:
                return
            yield kind
