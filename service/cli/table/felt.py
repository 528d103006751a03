"""The card table: seats along two sides, and between them what has just happened."""

from collections.abc import Sequence

from rich.text import Text

from service.cli.table import cards
from service.cli.table.cards import Drawing, Size
from service.cli.table.scene import Scene
from service.cli.terminal import count, plain

_FELT, _RAIL = "color(231) on color(22)", "color(179) on color(94)"
_GOLD, _FAINT, _ALARM = "bold color(220)", "color(151)", "bold color(231) on color(160)"


def height(size: Size) -> int:
    return 2 * (size.height + 2) + 3


def draw(scene: Scene, width: int, size: Size, you: int | None) -> Drawing:
    """Your own seat is on the near side."""
    table, inside = scene.game.table, width - 4
    order = sorted(range(len(table.seats)), key=lambda seat: seat == you)
    half = (len(order) + 1) // 2
    room = inside // half

    def side(seats: Sequence[int], near: bool) -> Drawing:
        places = [_place(scene, seat, room, size, near, seat == you) for seat in seats]
        return cards.side_by_side(places, size.height + 2)

    lines = [*side(order[:half], False), _banner(scene), *side(order[half:], True)]
    moment = f"round {scene.round} · " if scene.round else ""
    return [
        _rail("╭", f"War · {plain(table.game)}", "╮", width),
        *(
            Text.assemble(("│ ", _RAIL), _centred(line, inside, _FELT), (" │", _RAIL))
            for line in lines
        ),
        _rail("╰", f"{moment}version {scene.game.version}", "╯", width),
    ]


def _place(scene: Scene, number: int, room: int, size: Size, near: bool, yours: bool) -> Drawing:
    seat = scene.game.table.seats[number]
    # The hand stays in one spot, with room beside it for the cards of a war or two.
    spread = min(room - size.width - 2, (4 if room > 50 else 3) * size.width)
    laid = cards.fan(scene.laid(number), size, spread)
    indent = " " * min(size.width, max(0, spread - len(laid[0])) // 3)
    piles = [
        Text.assemble(hand, " ", indent, fanned)
        for hand, fanned in zip(cards.stack(len(seat.hand), size), laid, strict=True)
    ]
    name, holding = _name(scene, number, room - 1, yours), Text(_holding(scene, number), _FAINT)
    lines = [*piles, name, holding] if near else [name, holding, *piles]
    block = min(room - 1, size.width + 1 + spread)
    for line in lines:
        line.truncate(block, overflow="ellipsis", pad=True)
    return [_centred(line, room) for line in lines]


def _name(scene: Scene, number: int, room: int, yours: bool) -> Text:
    table = scene.game.table
    if table.seats[number].joined is None:
        return Text("open seat", f"italic {_FAINT}")
    if table.result:
        won = number == table.result.winner or number in table.result.drawn
    else:
        won = scene.collected is not None and scene.collected.seat == number
    marks = f"{' (you)' if yours else ''}{' ★' if won else ''}"
    name = Text(
        scene.name(number), _GOLD if won else "bold" if table.seats[number].is_in else _FAINT
    )
    name.truncate(max(1, min(room, 26) - len(marks)), overflow="ellipsis")
    return name.append(marks)


def _holding(scene: Scene, number: int) -> str:
    table = scene.game.table
    seat = table.seats[number]
    if not seat.is_in:
        return f"out in round {seat.out_in_round}" if seat.out_in_round else "left"
    if table.round:
        return f"holds {seat.held}" + (f" ({len(seat.discard)} won)" if seat.discard else "")
    return "" if seat.joined is None else "committed" if number in table.to_reveal() else "ready"


def _banner(scene: Scene) -> Text:
    table = scene.game.table
    if result := table.result:
        if result.winner is not None:
            return Text(f"{scene.name(result.winner)} wins the game", _GOLD)
        return Text("A draw" if result.drawn else f"The game is {result.reason}", _GOLD)
    if taken := scene.collected:
        return Text(f"{scene.name(taken.seat)} takes {count(taken.count, 'card')}", _GOLD)
    if table.war_depth:
        again = f" × {table.war_depth}" if table.war_depth > 1 else ""
        return Text(f"  W A R{again}  ", _ALARM)
    if table.round:
        return Text(f"Round {table.round}", _FAINT)
    if waiting := table.open_seats():
        return Text(f"Waiting for {count(len(waiting), 'player')}", _FAINT)
    return Text("Every seat is taken", _FAINT)


def _rail(left: str, caption: str, right: str, width: int) -> Text:
    middle = Text(f" {caption} ", "color(230)")
    middle.truncate(width - 4, overflow="ellipsis")
    spare = width - 2 - middle.cell_len
    return Text.assemble(
        left + "─" * (spare // 2), middle, "─" * (spare - spare // 2) + right, style=_RAIL
    )


def _centred(line: Text, width: int, style: str = "") -> Text:
    line.truncate(width, overflow="ellipsis")
    spare = width - line.cell_len
    return Text.assemble(" " * (spare // 2), line, " " * (spare - spare // 2), style=style)
