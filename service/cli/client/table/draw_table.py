"""The card table: seats along two sides, and between them what has just happened."""

from collections.abc import Sequence

from rich.text import Text

from service.audit.seat_names import seat_in_words
from service.cli.client.table import cards
from service.cli.client.table.cards import Drawing, Size
from service.cli.client.table.round_view import RoundView
from service.cli.terminal import count, plain

_FELT, _RAIL = "color(231) on color(22)", "color(179) on color(94)"
_GOLD, _FAINT, _ALARM = "bold color(220)", "color(151)", "bold color(231) on color(160)"


def height(size: Size) -> int:
    return 2 * (size.height + 2) + 3


def draw(round_view: RoundView, width: int, size: Size, you: int | None) -> Drawing:
    """Draws the table, with the player's own seat on the near side."""
    state, inside = round_view.game.state, width - 4
    order = sorted(range(len(state.seats)), key=lambda seat: seat == you)
    half = (len(order) + 1) // 2
    room = inside // half

    def side(seats: Sequence[int], near: bool) -> Drawing:
        places = [_place(round_view, seat, room, size, near, seat == you) for seat in seats]
        return cards.side_by_side(places, size.height + 2)

    lines = [*side(order[:half], False), _banner(round_view), *side(order[half:], True)]
    moment = f"round {round_view.round} · " if round_view.round else ""
    return [
        _rail("╭", f"War · {plain(state.game)}", "╮", width),
        *(
            Text.assemble(("│ ", _RAIL), _centred(line, inside, _FELT), (" │", _RAIL))
            for line in lines
        ),
        _rail("╰", f"{moment}version {round_view.game.version}", "╯", width),
    ]


def _place(
    round_view: RoundView, number: int, room: int, size: Size, near: bool, yours: bool
) -> Drawing:
    seat = round_view.game.state.seats[number]
    # The hand stays in one spot, with room beside it for the cards of a war or two.
    spread = min(room - size.width - 2, (4 if room > 50 else 3) * size.width)
    laid = cards.fan(round_view.laid(number), size, spread)
    indent = " " * min(size.width, max(0, spread - len(laid[0])) // 3)
    piles = [
        Text.assemble(hand, " ", indent, fanned)
        for hand, fanned in zip(cards.stack(len(seat.hand), size), laid, strict=True)
    ]
    block = min(room - 1, size.width + 1 + spread)
    name = _name(round_view, number, block, yours)
    holding = Text(_holding(round_view, number), _FAINT)
    lines = [*piles, name, holding] if near else [name, holding, *piles]
    for line in lines:
        line.truncate(block, overflow="ellipsis", pad=True)
    return [_centred(line, room) for line in lines]


def _name(round_view: RoundView, number: int, room: int, yours: bool) -> Text:
    state = round_view.game.state
    if state.seats[number].joined is None:
        return Text("open seat", f"italic {_FAINT}")
    if state.result:
        won = number == state.result.winner or number in state.result.drawn
    else:
        won = round_view.collected is not None and round_view.collected.seat == number
    marks = f"{' (you)' if yours else ''}{' ★' if won else ''}"
    called = round_view.name(number)
    # What tells two equal names apart must not be cut off. "(you)" does that by itself.
    if called.endswith(apart := f" ({seat_in_words(number)})"):
        called = called.removesuffix(apart)
        marks = marks if yours else f"{apart}{marks}"
    name = Text(called, _GOLD if won else "bold" if state.seats[number].is_in else _FAINT)
    name.truncate(max(1, min(room, 26) - len(marks)), overflow="ellipsis")
    return name.append(marks)


def _holding(round_view: RoundView, number: int) -> str:
    state = round_view.game.state
    seat = state.seats[number]
    if not seat.is_in:
        return f"out in round {seat.out_in_round}" if seat.out_in_round else "left"
    if state.round:
        return f"holds {seat.held}" + (f" ({len(seat.discard)} won)" if seat.discard else "")
    return "" if seat.joined is None else "committed" if number in state.to_reveal() else "ready"


def _banner(round_view: RoundView) -> Text:
    state = round_view.game.state
    if result := state.result:
        if result.winner is not None:
            return Text(f"{round_view.name(result.winner)} wins the game", _GOLD)
        return Text("A draw" if result.drawn else f"The game is {result.reason}", _GOLD)
    if taken := round_view.collected:
        return Text(f"{round_view.name(taken.seat)} takes {count(taken.count, 'card')}", _GOLD)
    if state.war_depth:
        again = f" × {state.war_depth}" if state.war_depth > 1 else ""
        return Text(f"  W A R{again}  ", _ALARM)
    if state.round:
        return Text(f"Round {state.round}", _FAINT)
    if waiting := state.open_seats():
        return Text(f"Waiting for {count(len(waiting), 'player')}", _FAINT)
    return Text("Every seat is taken", _FAINT)


def _rail(left: str, caption: str, right: str, width: int) -> Text:
    middle = Text(f" {caption} ", "color(230)")
    middle.truncate(width - 4, overflow="ellipsis")
    return Text.assemble(left, _centred(middle, width - 2, fill="─"), right, style=_RAIL)


def _centred(line: Text, width: int, style: str = "", fill: str = " ") -> Text:
    line.truncate(width, overflow="ellipsis")
    spare = width - line.cell_len
    return Text.assemble(fill * (spare // 2), line, fill * (spare - spare // 2), style=style)
