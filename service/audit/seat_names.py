"""What seats are called in a sentence. People count them from 1, and the API from 0."""

from collections import Counter
from collections.abc import Callable
from functools import lru_cache

from events.schema.names import name_key
from projections.game.state import GameState


def seat_in_words(seat: int) -> str:
    return f"seat {seat + 1}"


def with_seat(name: str, seat: int) -> str:
    """Adds the seat to a name from `seat_names`, unless that says it already."""
    words = seat_in_words(seat)
    says_it = name == words.capitalize() or name.endswith(f"({words})")
    return name if says_it else f"{name} ({words})"


def seat_names(state: GameState, name_of: Callable[[int], str | None]) -> tuple[str, ...]:
    """Returns a name for each seat, no two of them alike.

    A bot is "Bot" if it is the only one. A seat that is open, or whose name was erased, goes by
    its number.
    """
    bots = [number for number, seat in enumerate(state.seats) if seat.is_bot]

    def name(seat: int) -> str:
        if seat in bots:
            return f"Bot {bots.index(seat) + 1}" if len(bots) > 1 else "Bot"
        return (state.seats[seat].joined and name_of(seat)) or seat_in_words(seat).capitalize()

    return _told_apart(tuple(map(name, range(len(state.seats)))))


@lru_cache(maxsize=16)
def _told_apart(names: tuple[str, ...]) -> tuple[str, ...]:
    shown = list(names)
    # More than once, since somebody may have chosen the name "Sam (seat 1)".
    for _ in names:
        keys = list(map(name_key, shown))
        uses = Counter(keys)
        if len(uses) == len(keys):
            break
        for seat, key in enumerate(keys):
            if uses[key] > 1:
                shown[seat] = f"{names[seat]} ({seat_in_words(seat)})"
    return tuple(shown)
