"""Who meets whom, given the players in the order in which they were drawn."""

from collections.abc import Iterator, Sequence

from events.schema.tournament_events import Pair


def knockout(draw: Sequence[str]) -> Iterator[list[Pair]]:
    """Yields each round's pairs. The winners of two neighbouring matches meet in the next round.

    The field is filled up to a power of two with byes, and the first meets the last. Byes are fewer
    than half of it, so no bye meets a bye.
    """
    order = [0]
    while len(order) < len(draw):
        order = [each for high in order for each in (high, 2 * len(order) - 1 - high)]
    field = [draw[position] if position < len(draw) else None for position in order]
    while len(field) > 1:
        yield [field[at : at + 2] for at in range(0, len(field), 2)]
        field = [None] * (len(field) // 2)


def round_robin(draw: Sequence[str]) -> Iterator[list[Pair]]:
    """Yields each round's pairs, by the circle method: one player stays, and the others rotate.

    With an odd number of players, each sits one round out.
    """
    circle: list[str | None] = [*draw, *[None] * (len(draw) % 2)]
    for _ in range(len(circle) - 1):
        pairs = ([circle[at], circle[-1 - at]] for at in range(len(circle) // 2))
        yield [pair for pair in pairs if None not in pair]
        circle.insert(1, circle.pop())
