"""Playing cards, drawn as lines of text. Outlines keep them legible where there is no colour."""

from collections.abc import Iterable
from typing import NamedTuple, TypeAlias

from rich.text import Text

from events.schema.cards import Card, Pile

Drawing: TypeAlias = list[Text]


class Size(NamedTuple):
    width: int
    height: int


SMALL, LARGE = Size(5, 3), Size(7, 5)
LABEL_WIDTH = 4

_SYMBOLS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}
_RED, _BLACK = "color(160) on color(231)", "color(16) on color(231)"
_EDGE, _BACK = "color(246) on color(231)", "color(153) on color(25)"
_COUNT, _EMPTY = "bold color(231) on color(25)", "color(71)"


def label(card: Card | None) -> Text:
    """A card within a line of text. Each is as wide as the next, so that rows line up."""
    if card is None:
        return Text(" ?? ", _BACK)
    return Text(f"{card[:-1]:>2}{_SYMBOLS[card[-1]]} ", _ink(card))


def stack(count: int, size: Size) -> Drawing:
    """A hand, face down, or the place where it lay."""
    inside = size.width - 2
    if not count:
        return _framed([Text(" " * inside)] * (size.height - 2), _EMPTY)
    rows = [Text("░" * inside, _BACK)] * (size.height - 2)
    rows[len(rows) // 2] = Text(f"{count:^{inside}}", _COUNT)
    return _framed(rows, _BACK)


def fan(pile: Pile, size: Size, width: int) -> Drawing:
    """The cards overlap, the newest on top. The oldest are left out if there is no room."""
    strips: list[Drawing] = []
    for card in reversed(pile):
        showing = size.width if not strips else 1 if card is None else 4
        if showing > width:
            break
        width -= showing
        whole = _back(size) if card is None else _face(card, size)
        strips.insert(0, [line[:showing] for line in whole])
    return side_by_side(strips, size.height)


def side_by_side(drawings: Iterable[Drawing], height: int) -> Drawing:
    lines = [Text() for _ in range(height)]
    for drawing in drawings:
        for line, part in zip(lines, drawing, strict=True):
            line.append_text(part)
    return lines


def _face(card: Card, size: Size) -> Drawing:
    rank, suit = card[:-1], _SYMBOLS[card[-1]]
    rows = (
        [f"{rank + suit:>3}"]
        if size == SMALL
        else [f"{rank + suit:<5}", f"{suit:^5}", f"{rank:>5}"]
    )
    return _framed([Text(row, f"bold {_ink(card)}") for row in rows], _EDGE)


def _back(size: Size) -> Drawing:
    return _framed([Text("░" * (size.width - 2), _BACK)] * (size.height - 2), _BACK)


def _framed(rows: list[Text], style: str) -> Drawing:
    edge = "─" * len(rows[0])
    return [
        Text.assemble((f"╭{edge}╮", style)),
        *(Text.assemble(("│", style), row, ("│", style)) for row in rows),
        Text.assemble((f"╰{edge}╯", style)),
    ]


def _ink(card: Card) -> str:
    return _RED if card[-1] in "DH" else _BLACK
