"""A whole screen: the table, the hands where they may be shown, and the account of the round."""

from collections.abc import Iterator, Sequence

from more_itertools import chunked
from rich.console import Console
from rich.text import Text

from events.cards import Pile
from service.cli.table import cards, felt
from service.cli.table.cards import Drawing
from service.cli.table.scene import Scene

_WIDEST, _NARROWEST = 80, 40
_WIDTH_OF_A_LARGE_PLACE = 24
_WIDTH_OF_A_NAME = 12
_LINES_OF_ACCOUNT = 3
_LINES_ABOVE_THE_FOOTER = 8


def picture(
    console: Console,
    scene: Scene,
    you: int | None = None,
    footer: Sequence[Text] = (),
    height: int | None = None,
) -> Text:
    """Within a `height`, the cards shrink and the account loses its start. The footer stays."""
    width = max(_NARROWEST, min(_WIDEST, console.width))

    def wrapped(lines: Sequence[Text]) -> Drawing:
        return [part for line in lines for part in line.wrap(console, width)]

    hands = list(_hands(scene, width)) if scene.secrets else []
    sentences, footer = [Text(sentence) for sentence in scene.account], wrapped(footer)
    seats = len(scene.game.table.seats)
    large = (seats + 1) // 2 * _WIDTH_OF_A_LARGE_PLACE <= width - 4
    if height is not None:
        # By what the hands may come to, so that the cards keep their size from step to step.
        needed = felt.height(cards.LARGE) + _LINES_OF_ACCOUNT + len(footer)
        large = large and height >= needed + (seats + 4 if scene.secrets else 0)
    table = felt.draw(scene, width, cards.LARGE if large else cards.SMALL, you)
    if height is None:
        lines = [*table, *hands, *([Text()] if hands else []), *wrapped(sentences), *footer]
    else:
        room = max(0, height - len(table) - len(footer))
        hands = hands[: max(0, room - 1)]
        room -= len(hands)
        while len(sentences) > 1 and len(wrapped(sentences)) > room:
            del sentences[0]
        told = wrapped(sentences)
        if len(told) > room:
            told = sentences if room else []
            for line in told:
                line.truncate(width, overflow="ellipsis")
        gap = [Text()] * min(room - len(told), max(0, _LINES_ABOVE_THE_FOOTER - len(told)))
        lines = [*table, *hands, *told, *(gap if footer else []), *footer][-height:]
    for line in lines:
        line.rstrip()
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def keys_line(*pairs: tuple[str, str]) -> Text:
    parts = (Text.assemble((key, "bold"), (f" {does}", "dim")) for key, does in pairs)
    return Text("   ").join(parts)


def _hands(scene: Scene, width: int) -> Iterator[Text]:
    table = scene.game.table
    rows = [
        (scene.name(number), [*map(cards.label, seat.hand), *_won(seat.discard)])
        for number, seat in enumerate(table.seats)
        if seat.held
    ]
    if table.aside:
        rows.append(("Set aside", [cards.label(card) for card in table.aside]))
    indent = min(_WIDTH_OF_A_NAME, max((Text(name).cell_len for name, _ in rows), default=0))
    for name, words in rows:
        head = Text(name, "bold")
        head.truncate(indent, overflow="ellipsis", pad=True)
        for line in chunked(words, (width - indent - 1) // cards.LABEL_WIDTH):
            yield Text.assemble(head, " ", *line)
            head = Text(" " * indent)


def _won(pile: Pile) -> list[Text]:
    return [Text(" won", "dim"), *map(cards.label, pile)] if pile else []
