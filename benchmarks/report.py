"""Timing things in turns, and printing what was found."""

import time
from collections.abc import Callable, Sequence
from statistics import median


def in_turns(repeats: int, *steps: Callable[[], object]) -> list[list[float]]:
    """Each step's times, in milliseconds. Taking turns spreads the machine's moods over all."""
    times: list[list[float]] = [[] for _ in steps]
    for _ in range(repeats):
        for step, own in zip(steps, times, strict=True):
            start = time.perf_counter()
            step()
            own.append((time.perf_counter() - start) * 1000)
    return times


def figure(label: str, values: Sequence[float], unit: str) -> None:
    spread = f"  [{_short(min(values))} to {_short(max(values))}]" if len(values) > 1 else ""
    print(f"  {label:58}{_short(median(values)):>9} {unit}{spread}", flush=True)


def ratio(label: str, above: Sequence[float], below: Sequence[float], **target: float) -> None:
    """The median of the ratios within each turn."""
    judge(label, median(a / b for a, b in zip(above, below, strict=True)), "x", **target)


def judge(
    label: str, value: float, unit: str, least: float | None = None, most: float | None = None
) -> None:
    verdict = ""
    if least is not None:
        verdict = f"  target {least:g} or more: {'met' if value >= least else 'MISSED'}"
    if most is not None:
        verdict = f"  target {most:g} or less: {'met' if value <= most else 'MISSED'}"
    print(f"  {label:58}{_short(value):>9} {unit}{verdict}", flush=True)


def _short(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"
