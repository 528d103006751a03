"""Finds the version at which a round or a time stands, by bisection over a game's events."""

from bisect import bisect_right
from collections.abc import Callable
from typing import TypeAlias

from events.errors import Refused
from events.schema.event_types import CardsDealt, GameEnded
from events.schema.recorded import RecordedEvent

Lookup: TypeAlias = Callable[[int], RecordedEvent]
"""Gives the event with a version."""

_FIRST_SPAN = 32
"""A search looks this many events ahead, then twice as far, until it has passed its target."""


def version_at_time(event: Lookup, last: int, time: int) -> int:
    version = bisect_right(range(1, last + 1), time, key=lambda version: event(version).time)
    if not version:
        raise Refused("time_not_found", "The game had not been created at that time.")
    return version


def versions_of_round(event: Lookup, last: int, number: int, after: int = 0) -> range:
    """A round's events so far. Round 0 is all up to the deal.

    `after` is a version that is known to come before the round. The nearer, the less is read.
    """

    def round_of(version: int) -> int:
        data = event(version).data if version else None
        return round_of(version - 1) if isinstance(data, GameEnded) else getattr(data, "round", 0)

    versions = range(1, last + 1)

    def end_of(round: int, low: int) -> int:
        span = _FIRST_SPAN
        while low + span < last and round_of(low + span) <= round:
            low, span = low + span, span * 2
        return bisect_right(versions, round, low, min(low + span, last), key=round_of)

    start = end_of(number - 1, after)
    stop = end_of(number, start)
    if start == stop:
        raise Refused(
            "round_not_found",
            f"There is no round {number}. This game's events go up to round {round_of(last)}.",
        )
    return versions[start:stop]


def versions_to_tell(event: Lookup, last: int, number: int, after: int = 0) -> range:
    """Returns a round's versions. The last round played also takes all that came after it."""
    versions, end = versions_of_round(event, last, number, after), event(last).data
    is_last = isinstance(end, GameEnded) and end.rounds == number > 0
    return range(versions.start, last + 1) if is_last else versions


def version_after_round(event: Lookup, last: int, number: int) -> int:
    version = versions_of_round(event, last, number)[-1]
    if number == 0 and not isinstance(event(version).data, CardsDealt):
        raise Refused("round_not_found", "Round 0 is the deal, and this game has not been dealt.")
    return version
