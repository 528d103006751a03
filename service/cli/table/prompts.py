"""What `war play` says under the table."""

from rich.text import Text

from service.cli.table.picture import keys_line
from service.cli.table.sitting import Sitting
from service.cli.terminal import plain


def invitation(url: str, game: str) -> list[str]:
    link = plain(f"{url}/#/game/{game}")
    return ["Friends join by opening this link, or by giving it to `war play`:", link]


def footer(sitting: Sitting) -> list[Text]:
    player, scene = sitting.player, sitting.scene
    lines = []
    if scene and scene.game.table.status == "open":
        words, link = invitation(player.client.url, player.kept.game)
        lines += [Text(words), Text(link, "bold cyan")]
    auto = "stop flipping" if sitting.auto else "keep flipping"
    keys = keys_line(("Space", "flip"), ("a", auto), ("r", "resign"), ("q", "leave for now"))
    return [*lines, _status(sitting), keys]


def _status(sitting: Sitting) -> Text:
    player, scene = sitting.player, sitting.scene
    if sitting.trouble:
        return Text(sitting.trouble, "bold red")
    if sitting.asked_to_resign:
        return Text("Resign this game? Press y for yes, or another key for no.", "bold yellow")
    if player.game is None or scene is None or player.has_ended:
        return Text()
    table = player.game.table
    if not table.seats[player.seat].is_in:
        return Text("You are out, and watching the others.", "dim")
    if player.seat in table.to_flip:
        if sitting.auto:
            return Text("Flipping for you.", "dim")
        clock = table.setup.turn_seconds
        limit = f" The clock flips for you after {clock} s." if clock else ""
        return Text(f"Your flip{', for the war' if table.war_depth else ''}.{limit}", "bold green")
    waiting = table.to_reveal() if table.status == "ready" else table.to_flip
    if not waiting:
        return Text()
    names = ", ".join(map(scene.name, waiting))
    return Text(f"Waiting for {names} to {'flip' if table.round else 'reveal'}.", "dim")
