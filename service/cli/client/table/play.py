"""`war play`."""

import shlex
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich.console import Console
from rich.text import Text

from events.schema.ids import typed_game_id, typed_tournament_id
from events.schema.names import clean_name
from events.schema.options import MAX_SEATS, MAX_TURN_SECONDS, MIN_SEATS
from projections.game.views import View, result_view
from service.cli import terminal
from service.cli.client.http import Client, client_options
from service.cli.client.table import prompts, screen, seating
from service.cli.client.table.draw_screen import draw_screen
from service.cli.client.table.match import COST_OF_CHECKING_IN, Match, next_game
from service.cli.client.table.play_loop import PlayLoop
from service.cli.client.table.player import SeatedPlayer
from service.cli.client.table.seats import FOLDER, folder_option
from service.cli.terminal import BadInput, Failure, note_outage, plain
from service.cli.typed import json_value, no_game

_PAUSE_ON_A_SCREEN = 0.6
_LINES_OF_THE_VERDICT, _LOWEST_PICTURE = 9, 15
_NO_OPEN_MATCH = "--check-in is for a tournament's open match, and this game is none."


@click.command()
@click.argument("game", metavar="[ID|LINK]", required=False)
@click.option(
    "--name",
    envvar="WAR_NAME",
    show_envvar=True,
    type=clean_name,
    metavar="TEXT",
    help="Your name as a guest.",
)
@click.option(
    "--bots", type=click.IntRange(0, MAX_SEATS - 1), help="[default: 1, or 0 with --friends]"
)
@click.option("--friends", type=click.IntRange(0, MAX_SEATS - 1), help="Seats to leave open.")
@click.option("--rules", type=json_value, metavar="JSON", help="Options, as in the API.")
@click.option(
    "--turn-seconds", type=click.IntRange(1, MAX_TURN_SECONDS), help="Then the clock flips."
)
@click.option("--listed", is_flag=True, default=None, help="Show the game in the public lobby.")
@click.option("--auto", is_flag=True, help="Keep flipping. Needed where there is no terminal.")
@click.option(
    "--pause",
    type=click.FloatRange(0, 60),
    metavar="SECONDS",
    help=f"Before each automatic flip.  [default: {_PAUSE_ON_A_SCREEN} on a terminal, or 0]",
)
@click.option("--resign", is_flag=True, help="Give up a seat that you left, and stop.")
@click.option(
    "--check-in/--stay",
    default=None,
    help="In a tournament's match: join with plain entropy and leave, or commit and wait.  "
    "[default: ask, or with --auto stay]",
)
@folder_option
@terminal.json_option
@client_options
def play(
    client: Client,
    game: str | None,
    name: str | None,
    auto: bool,
    pause: float | None,
    resign: bool,
    check_in: bool | None,
    folder: Path,
    as_json: bool,
    **setup: Any,
) -> None:
    """Play against bots, host friends, join a game, or go back to a seat that you left.

    With --token you play as that registered player, under their name. A tournament's id or link
    then leads to your next match in it.
    """
    interactive = screen.is_interactive() and not as_json and not resign
    if not (interactive or auto or resign or check_in):
        raise click.UsageError("Keys need a terminal, and no --json. Pass --auto.")
    if check_in and (resign or game is None):
        raise click.UsageError("--check-in needs a tournament or its match, and no --resign.")
    checks_in = partial(_checks_in, check_in, may_ask=interactive and not auto)
    player = _seated(client, game, name, resign, folder, setup, checks_in)
    if check_in or (player.kept.secrets.checked_in and player.is_new):
        _leave_checked_in(player, as_json)
        return
    if pause is None:
        pause = _PAUSE_ON_A_SCREEN if interactive else 0
    loop, console = PlayLoop(player, auto, pause), screen.console()
    try:
        if resign:
            player.resign()
        if interactive:
            _on_a_screen(console, loop)
        elif not resign or client.get(f"/v1/games/{player.kept.game}")["game"]["result"]:
            _in_lines(loop, quiet=as_json or resign)
    finally:
        if not player.has_ended:
            terminal.note(
                f"{'You are out. To watch' if resign else 'Your seat is kept. To go back'}: "
                + _way_back(player, name)
            )
    if player.has_ended:
        client.ride_out_outages(note_outage)
        _conclude(console, player, as_json)
    elif not (interactive or resign):
        sys.exit(1)


def _seated(
    client: Client,
    game: str | None,
    name: str | None,
    resign: bool,
    root: Path,
    setup: View,
    checks_in: Callable[[Match | None, View], bool],
) -> SeatedPlayer:
    if game is None:
        if resign:
            raise click.UsageError("--resign needs the game's id.")
        return seating.host(client, root, name, _order(**setup))
    for option, value in setup.items():
        if value is not None:
            raise click.UsageError(f"--{option.replace('_', '-')} is only for a new game.")
    if (found := typed_game_id(game)) is None:
        if (tournament := typed_tournament_id(game)) is None:
            raise BadInput(f"{no_game(game)} Nor is it a tournament's.")
        found = next_game(client, tournament, may_wait=not resign)
    if resign:
        return seating.resume(client, root, name, found)
    return seating.join(client, root, name, found, checks_in=checks_in)


def _checks_in(asked: bool | None, match: Match | None, game: View, may_ask: bool) -> bool:
    """Offers it to whoever comes first to a match. The second can reveal at once."""
    if asked and not (match and match.is_open):
        raise BadInput(_NO_OPEN_MATCH)
    if asked is not None or not (match and match.is_open):
        return bool(asked)
    if any(seat["kind"] for seat in game["seats"]):
        return False
    click.echo(click.wrap_text(prompts.offer_to_check_in(match)), err=True)
    if may_ask:
        return click.confirm("Check in and leave?", err=True)
    terminal.note("Staying. To check in to a later match, pass --check-in.")
    return False


def _leave_checked_in(player: SeatedPlayer, as_json: bool) -> None:
    match, way_back = player.match, _way_back(player, None)
    if not (match and match.is_open):
        raise BadInput(_NO_OPEN_MATCH)
    if not player.kept.secrets.checked_in:
        raise Failure(f"Your seat has a commitment, so it cannot check in. To stay: {way_back}")
    facts = {"game": match.game, "seat": player.seat, **_place_of(match)}
    told = f"{match.standing()} You are checked in. At {match.deadline} it is played out for you."
    terminal.result({**facts, "deadline": match.deadline}, told, as_json)
    terminal.note(COST_OF_CHECKING_IN)
    terminal.note(f"To play it yourself, or to verify it afterwards: {way_back}")


def _place_of(match: Match | None) -> View:
    return {"tournament": match.tournament["id"], "match": match.view["number"]} if match else {}


def _order(bots: int | None, friends: int | None, **fields: Any) -> View:
    bots = (0 if friends else 1) if bots is None else bots
    seats = [None] * (1 + (friends or 0)) + [{"bot": True}] * bots
    if not MIN_SEATS <= len(seats) <= MAX_SEATS:
        raise click.UsageError(
            f"With you, --bots and --friends must make {MIN_SEATS} to {MAX_SEATS} players."
        )
    return {"seats": seats, **fields}


def _on_a_screen(console: Console, loop: PlayLoop) -> None:
    you = loop.player.seat

    def draw() -> Text:
        if loop.round_view is None:
            return Text(loop.trouble or "")
        return draw_screen(console, loop.round_view, you, prompts.footer(loop), console.height)

    with screen.taken_over(console, draw, loop.inbox.put) as redraw:
        loop.run(lambda sentences: redraw())
    if loop.round_view and loop.player.has_ended:
        height = max(console.height - _LINES_OF_THE_VERDICT, _LOWEST_PICTURE)
        console.print(draw_screen(console, loop.round_view, you, height=height))
        console.print()


def _in_lines(loop: PlayLoop, quiet: bool) -> None:
    player, told, status = loop.player, None, None

    def show(sentences: list[str]) -> None:
        nonlocal told, status
        if sentences and not quiet:
            click.echo("\n".join(sentences))
        if loop.round_view and status != (status := loop.round_view.game.state.status):
            if status == "open":
                terminal.note(" ".join(prompts.while_open(player)))
            elif status == "playing" and player.match:
                terminal.note(prompts.once_dealt(player.match))
        if told != loop.trouble:
            note_outage(told := loop.trouble)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        loop.run(show)


def _way_back(player: SeatedPlayer, name: str | None, to: str | None = None) -> str:
    client, root = player.client, player.kept.folder.parent
    words = ["war", "play", to or player.kept.game, "--url", client.url]
    words += ["--name", name] if name and not client.token else []
    words += ["--folder", str(root)] if root != FOLDER else []
    return shlex.join(words)


def _conclude(console: Console, player: SeatedPlayer, as_json: bool) -> None:
    kept, report = player.kept, player.verify()
    verified = report["verdict"] == "verified"
    if as_json:
        result = player.game and player.game.state.result
        terminal.print_json(
            {
                "game": kept.game,
                "seat": player.seat,
                "result": result and result_view(result),
                "verdict": report["verdict"],
                "summary": report["summary"],
                "record": str(kept.record),
                "receipts": str(kept.receipts),
                **_place_of(player.match),
            }
        )
    else:
        verdict = (report["verdict"].upper(), "bold green" if verified else "bold red")
        console.print(Text.assemble(verdict, f" on this machine: {plain(report['summary'])}"))
        again = shlex.join(["war", "verify", str(kept.record), "--receipt", str(kept.receipts)])
        say = partial(console.print, soft_wrap=True)
        say(f"To check it again: {plain(again)}")
        say(f"To replay it: war replay --step {plain(shlex.quote(str(kept.record)))}")
        if not verified:
            say(f"To complain: war dispute open {kept.game} --claim '...'")
        if player.match:
            id = player.match.tournament["id"]
            if not (match := player.match.now(player.client)).is_open:
                say(match.standing())
            say(plain(f"For your next match, if you have one: {_way_back(player, None, id)}"))
            say(plain(f"To see all matches: war tournament show {id} --url {player.client.url}"))
    sys.exit(not verified)
