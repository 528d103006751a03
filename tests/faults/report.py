"""A run's result, for a person."""

from statistics import median

from tests.faults.faults import KINDS

_MOST_PROBLEMS = 20


def lines(result):
    yield f"{'Fault':30}{'Times':>6}{'503 after':>16}{'Recovery':>16}   (seconds: median / most)"
    for kind in KINDS:
        refusal, recovery = (result.seconds[kind][what] for what in ("refusal", "recovery"))
        name = kind.replace("_", " ").replace("redis", "Redis")
        yield f"{name:30}{len(recovery):6}{_spread(refusal):>16}{_spread(recovery):>16}"
    yield ""
    yield f"Acknowledged:  {_counts(result.actions)}"
    yield f"Sent again:    {_counts(result.setbacks)}"
    yield f"In the log:    {result.games:,} games, {result.flips:,} flips, {result.events:,} events"
    yield ""
    if result.problems:
        yield f"FAILED. Problems: {len(result.problems):,}"
        yield from (f"  {problem}" for problem in result.problems[:_MOST_PROBLEMS])
    else:
        yield "PASSED. Every receipt matches the log, every game passes its audit, the feed equals"
        yield "the streams, and no action is doubled or lost."


def _spread(seconds):
    return f"{median(seconds):.2f} / {max(seconds):.2f}" if seconds else "-"


def _counts(counter):
    return ", ".join(f"{count:,} {name}" for name, count in counter.most_common()) or "none"
