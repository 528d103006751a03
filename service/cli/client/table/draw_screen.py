"""A whole screen: the table, the hands where they may be shown, and the account of the round."""

from collections.abc import Iterator, Sequence

from more_itertools import chunked
from rich.console import Console
from rich.text import Text

from events.schema.cards import Pile
from events.schema.names import name_key
from service.cli.client.table import cards, draw_table
from service.cli.client.table.cards import Drawing
from service.cli.client.table.round_view import RoundView

_WIDEST, _NARROWEST = 80, 40
_WIDTH_OF_A_LARGE_PLACE = 24
_WIDTH_OF_A_NAME = 12
_LINES_OF_ACCOUNT = 3
_LINES_ABOVE_THE_FOOTER = 8


def draw_screen(
    console: Console,
    round_view: RoundView,
    you: int | None = None,
    footer: Sequence[Text] = (),
    height: int | None = None,
) -> Text:
    """Draws the screen. To fit a `height`, the cards shrink and the account loses its start."""
    width = max(_NARROWEST, min(_WIDEST, console.width))

    def wrapped(lines: Sequence[Text]) -> Drawing:
        return [part for line in lines for part in line.wrap(console, width)]

    hands = list(_hands(round_view, width)) if round_view.secrets else []
    sentences, footer = [Text(sentence) for sentence in round_view.account], wrapped(footer)
    seats = len(round_view.game.state.seats)
    large = (seats + 1) // 2 * _WIDTH_OF_A_LARGE_PLACE <= width - 4
    if height is not None:
        # By what the hands may come to, so that the cards keep their size from step to step.
        needed = draw_table.height(cards.LARGE) + _LINES_OF_ACCOUNT + len(footer)
        large = large and height >= needed + (seats + 4 if round_view.secrets else 0)
    table = draw_table.draw(round_view, width, cards.LARGE if large else cards.SMALL, you)
    if height is None:
        lines = [*table, *hands, *([Text()] if hands else []), *wrapped(sentences), *footer]
    else:
        room = max(0, height - len(table) - len(footer))
        hands = hands[: max(0, room - 1)]
        room -= len(hands)
        while len(sentences) > 1 and len(wrapped(sentences)) > room:
            # Of what is told about one event, the first sentence says the most.
            del sentences[0 if len(sentences) > round_view.newest else -1]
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


def _hands(round_view: RoundView, width: int) -> Iterator[Text]:
    state = round_view.game.state
    rows = [
        (round_view.name(number), [*map(cards.label, seat.hand), *_won(seat.discard)])
        for number, seat in enumerate(state.seats)
        if seat.held
    ]
    if len({name_key(name[: _WIDTH_OF_A_NAME - 1]) for name, _ in rows}) < len(rows):
        # Cut to fit, two names would look the same.
        holders = [number for number, seat in enumerate(state.seats) if seat.held]
        rows = [(f"{n + 1}. {name}", held) for n, (name, held) in zip(holders, rows, strict=True)]
    if state.aside:
        rows.append(("Set aside", [cards.label(card) for card in state.aside]))
    indent = min(_WIDTH_OF_A_NAME, max((Text(name).cell_len for name, _ in rows), default=0))
    for name, words in rows:
        head = Text(name, "bold")
        head.truncate(indent, overflow="ellipsis", pad=True)
        for line in chunked(words, (width - indent - 1) // cards.LABEL_WIDTH):
            yield Text.assemble(head, " ", *line)
            head = Text(" " * indent)


def _won(pile: Pile) -> list[Text]:
    return [Text("won ", "dim"), *map(cards.label, pile)] if pile else []
