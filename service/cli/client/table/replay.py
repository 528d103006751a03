"""`war replay`."""

import re
from pathlib import Path
from queue import SimpleQueue
from urllib.parse import unquote

import click
from msgspec import json
from rich.console import Console
from rich.text import Text

from events.errors import Refused
from events.schema import timestamps
from events.schema.ids import typed_game_id
from service.audit.record import Record
from service.cli import terminal
from service.cli.client.files import read_record
from service.cli.client.http import Client, client_options
from service.cli.client.table import screen
from service.cli.client.table.draw_screen import draw_screen, keys_line
from service.cli.client.table.playback import Playback
from service.cli.terminal import BadInput
from service.cli.typed import names_a_file

_MOMENT_IN_A_LINK = re.compile(r"#/replay/[^/]+/(?:round/(\d{1,9})|([1-9]\d{0,8}))\b")
_KEYS = keys_line(
    ("← →", "event"),
    ("↑ ↓", "round"),
    ("PgUp PgDn", "ten"),
    ("w", "next war"),
    ("Home End", "ends"),
    ("q", "quit"),
)


@click.command()
@click.argument("game", metavar="ID|LINK|FILE")
@click.option("--version", type=click.IntRange(1), help="After this event.")
@click.option("--round", "number", type=click.IntRange(0), help="After this round. 0 is the deal.")
@click.option(
    "--at", "time", type=timestamps.from_text, metavar="TIME", help="At this time, with its offset."
)
@click.option(
    "--step",
    is_flag=True,
    help="Go on from there, or from the deal: by keys on a terminal, and otherwise round by round.",
)
@terminal.json_option
@client_options
def replay(
    client: Client,
    game: str,
    version: int | None,
    number: int | None,
    time: int | None,
    step: bool,
    as_json: bool,
) -> None:
    """Draw a game's table at any moment, or at its end.

    The game is an id, a link, or a record's file, which needs no service.
    """
    moments = sum(moment is not None for moment in (version, number, time))
    if moments > 1:
        raise click.UsageError("Give only one of --version, --round and --at.")
    if not moments and (linked := _MOMENT_IN_A_LINK.search(unquote(unquote(game)))):
        number, version = (int(part) if part else None for part in linked.groups())
    playback = Playback(_record(client, game), game)
    if number is not None:
        version = playback.after_round(number)
    elif time is not None:
        version = playback.at_time(time)
    elif version is None:
        version = playback.round_ends[0] if step else playback.last
    elif version > playback.last:
        raise Refused("version_not_found", f"This game has versions 1 to {playback.last}.")

    console = screen.console()
    if step and not as_json and screen.is_interactive():
        _step_by_keys(console, playback, version)
        return
    for moment in [version, *(end for end in playback.round_ends if step and end > version)]:
        if as_json:
            click.echo(
                playback.view(moment) if step else json.format(playback.view(moment), indent=2)
            )
        else:
            console.print(draw_screen(console, playback.round_view(moment)))
            if step:
                console.print()


def _record(client: Client, game: str) -> Record:
    # A downloaded record has the game's id in its name, so a file that is there comes first.
    if game == "-" or names_a_file(game):
        return read_record(Path(game))
    if (found := typed_game_id(game)) is None:
        raise BadInput(f"{game} is neither a file nor a game's id.")
    if game.lower().endswith(".json"):
        terminal.note(f"There is no such file here, so this is the service's copy of {found}.")
    try:
        return Record.parse(client.get(f"/v1/games/{found}/record"))
    except ValueError as error:
        raise terminal.Failure(f"The service's record cannot be read: {error}.") from None


def _step_by_keys(console: Console, playback: Playback, version: int) -> None:
    round_view = playback.round_view(version)

    def draw() -> Text:
        return draw_screen(console, round_view, footer=[_KEYS], height=console.height)

    keys: SimpleQueue[str] = SimpleQueue()
    with screen.taken_over(console, draw, keys.put) as redraw:
        redraw()
        for key in iter(keys.get, "q"):
            round_view = playback.round_view(_moved(playback, round_view.game.version, key))
            if keys.empty():
                redraw()
    console.print(draw_screen(console, round_view))


def _moved(playback: Playback, version: int, key: str) -> int:
    earlier = [1, *(end for end in playback.round_ends if end < version)]
    later = [*(end for end in playback.round_ends if end > version), playback.last]
    match key:
        case "right" | "l":
            return min(version + 1, playback.last)
        case "left" | "h":
            return max(version - 1, 1)
        case "down" | "j" | " ":
            return later[0]
        case "up" | "k":
            return earlier[-1]
        case "page down":
            return later[:10][-1]
        case "page up":
            return earlier[-10:][0]
        case "w":
            return next((war for war in playback.wars if war > version), version)
        case "home":
            return 1
        case "end":
            return playback.last
    return version
