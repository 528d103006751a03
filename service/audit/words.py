"""Cards and numbers in plain words."""

from collections.abc import Sequence

from events.schema import timestamps
from events.schema.cards import Card
from events.schema.event_types import GameEnded, PlayerEliminated

_RANKS = {"J": "jack", "Q": "queen", "K": "king", "A": "ace"}
_SUITS = {"C": "clubs", "D": "diamonds", "H": "hearts", "S": "spades"}


def rank_of(card: Card) -> str:
    return _RANKS.get(card[:-1], card[:-1])


def name_of(card: Card) -> str:
    return f"the {rank_of(card)} of {_SUITS[card[-1]]} ({card})"


def cards(count: int) -> str:
    return counted(count, "card") if count else "no cards"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def listed(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def duration(milliseconds: int) -> str:
    seconds = milliseconds / 1000
    for unit, size in (("day", 86_400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):g} {unit}s"
    return "1 second" if round(seconds, 1) == 1 else f"{round(seconds, 1):g} seconds"


def moment(milliseconds: int) -> str:
    """Returns a time as people read it, such as `2026-03-01 14:05:09 UTC`."""
    return f"{timestamps.to_text(milliseconds)[:19].replace('T', ' ')} UTC"


def when_resigned(event: PlayerEliminated, end: GameEnded | None) -> str:
    """A round that a resignation ended before its first flip is not among the game's rounds."""
    if not event.round:
        return "before the deal"
    if end is None or event.round <= end.rounds:
        return f"in round {event.round}"
    return f"after round {end.rounds}" if end.rounds else "right after the deal"
