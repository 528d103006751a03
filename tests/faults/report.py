"""A run's result, for a person."""

from statistics import median

from tests.faults.faults import KINDS

_MOST_PROBLEMS = 20


def lines(result):
    columns = {"refusal": "503 after", "follow": "Followed in", "recovery": "Recovery"}
    yield f"{'Seconds: median / most':30}{'Times':>6}" + "".join(
        f"{c:>14}" for c in columns.values()
    )
    for kind in KINDS:
        name, seconds = kind.replace("_", " ").replace("redis", "Redis"), result.seconds[kind]
        spreads = "".join(f"{_spread(seconds[what]):>14}" for what in columns)
        yield f"{name:30}{len(seconds['recovery']):6}{spreads}"
    yield ""
    yield f"Faults:        {sum(len(result.seconds[kind]['recovery']) for kind in KINDS):,}"
    yield f"Acknowledged:  {result.actions.total():,} ({_counts(result.actions)})"
    yield f"Sent again:    {_counts(result.setbacks)}"
    yield f"In the log:    {result.games:,} games, {result.flips:,} flips, {result.events:,} events"
    yield f"Results log:   {result.checkpoints:,} checkpoints of {result.origins} origins"
    yield f"Tournaments:   {result.cups:,}"
    yield ""
    if result.problems:
        yield f"FAILED. Problems: {len(result.problems):,}"
        yield from (f"  {problem}" for problem in result.problems[:_MOST_PROBLEMS])
    else:
        yield "PASSED. Every receipt matches the log, every game passes its audit, the feed equals"
        yield "the streams, no action is doubled or lost, and no two checkpoints conflict."


def _spread(seconds):
    return f"{median(seconds):.2f} / {max(seconds):.2f}" if seconds else "-"


def _counts(counter):
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common()) or "none"
