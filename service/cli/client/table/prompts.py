"""What `war play` says under the table."""

from rich.text import Text

from service.audit.headline import PRESET
from service.cli.client.table.draw_screen import keys_line
from service.cli.client.table.match import COST_OF_CHECKING_IN, Match
from service.cli.client.table.play_loop import PlayLoop
from service.cli.client.table.player import SeatedPlayer
from service.cli.terminal import plain


def while_open(player: SeatedPlayer) -> list[str]:
    """What to know while a seat is empty: a sentence, and then the part to stand out."""
    if match := player.match:
        told = f"{match.standing()} The service deals once both have come."
        if player.kept.secrets.checked_in:
            return [told, f"You may leave. At {match.deadline} it is played out for you."]
        return [told, "Stay to reveal: if you are away when your opponent comes, you may forfeit."]
    link = plain(f"{player.client.url}/#/game/{player.kept.game}")
    return ["Friends join by opening this link, or by giving it to `war play`:", link]


def once_dealt(match: Match) -> str:
    """An opponent who has checked in and left does not flip, so the wait needs explaining."""
    if not match.is_open:
        return match.standing()
    return f"You may leave: at {match.deadline} this match is played out."


def offer_to_check_in(match: Match) -> str:
    return (
        f"{match.standing()} Your opponent has until {match.deadline} to come. You can stay and "
        f"wait, or check in and leave, and the game is then played for you. {COST_OF_CHECKING_IN}"
    )


def footer(loop: PlayLoop) -> list[Text]:
    player, round_view = loop.player, loop.round_view
    lines = []
    if player.game and player.game.state.is_preset:
        lines.append(Text(PRESET, "bold yellow"))
    if round_view and round_view.game.state.status == "open":
        words, stressed = while_open(player)
        lines += [Text(words), Text(stressed, "bold cyan")]
    elif player.match and round_view and round_view.game.state.status == "playing":
        lines.append(Text(once_dealt(player.match), "dim"))
    auto = "stop flipping" if loop.auto else "keep flipping"
    keys = keys_line(("Space", "flip"), ("a", auto), ("r", "resign"), ("q", "leave for now"))
    return [*lines, _status(loop), keys]


def _status(loop: PlayLoop) -> Text:
    player, round_view = loop.player, loop.round_view
    if loop.trouble:
        return Text(loop.trouble, "bold red")
    if loop.asked_to_resign:
        what = "Resign, and lose this match?" if player.match else "Resign this game?"
        return Text(f"{what} Press y for yes, or another key for no.", "bold yellow")
    if player.game is None or round_view is None or player.has_ended:
        return Text()
    state = player.game.state
    if not state.seats[player.seat].is_in:
        return Text("You are out, and watching the others.", "dim")
    if player.seat in state.to_flip:
        if loop.auto:
            return Text("Flipping for you.", "dim")
        clock = state.setup.turn_seconds
        limit = f" The clock flips for you after {clock} s." if clock else ""
        return Text(f"Your flip{', for the war' if state.war_depth else ''}.{limit}", "bold green")
    waiting = state.to_reveal() if state.status == "ready" else state.to_flip
    if not waiting:
        return Text()
    names = ", ".join(map(round_view.name, waiting))
    return Text(f"Waiting for {names} to {'flip' if state.round else 'reveal'}.", "dim")
