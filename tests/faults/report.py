"""A run's result, for a person."""

from collections import defaultdict
from statistics import median

from tests.faults.faults import KINDS

_MOST_PROBLEMS = 20


def lines(result):
    times = defaultdict(lambda: defaultdict(list), result.seconds)
    columns = {"refusal": "503 after", "follow": "Followed in", "recovery": "Recovery"}
    yield f"{'Seconds: median / most':30}{'Times':>6}" + "".join(
        f"{c:>14}" for c in columns.values()
    )
    for kind in KINDS:
        name, seconds = kind.replace("_", " ").replace("redis", "Redis"), times[kind]
        spreads = "".join(f"{_spread(seconds[what]):>14}" for what in columns)
        yield f"{name:30}{len(seconds['recovery']):6}{spreads}"
    yield ""
    yield f"Faults:        {sum(len(times[kind]['recovery']) for kind in KINDS):,}"
    yield f"Acknowledged:  {result.actions.total():,} ({_counts(result.actions)})"
    yield f"Sent again:    {_counts(result.setbacks)}"
    yield f"Checked:       {_counts(result.totals)}"
    yield ""
    if result.problems:
        yield f"FAILED. Problems: {len(result.problems):,}"
        yield from (f"  {problem}" for problem in result.problems[:_MOST_PROBLEMS])
    else:
        yield "PASSED. Nothing was lost, doubled or wrongly refused."


def _spread(seconds):
    return f"{median(seconds):.2f} / {max(seconds):.2f}" if seconds else "-"


def _counts(counter):
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common()) or "none"
