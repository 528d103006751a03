"""`war tournament`."""

import secrets
import shlex
from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, get_args

import click

from events.disk import replacing
from events.errors import Refused
from events.schema.digests import digest
from events.schema.ids import typed_tournament_id
from events.schema.tournament_events import Kind
from projections.game.views import View
from service.cli import terminal, typed
from service.cli.client.http import Client, client_options, token_in
from service.cli.client.table.seats import FOLDER, folder_option
from service.cli.client.tournaments import lines
from service.cli.terminal import BadInput, plain
from service.tournaments.state import Status

_which = click.argument("tournament", metavar="ID|LINK")


@click.group("tournament")
def tournament() -> None:
    """Run a knockout or a round robin, take part in one, or follow it.

    Whoever created one on this machine needs no token to run it. `war play ID` plays your match.
    """


def _tag(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ValueError("write it as KEY=VALUE, such as league=spring.")
    return key.strip(), value.strip()


@tournament.command()
@click.argument("name")
@click.option("--kind", default="knockout", show_default=True, metavar="knockout|round-robin")
@click.option(
    "--player",
    "players",
    multiple=True,
    metavar="ID",
    help="For an app or admin: who plays. May be repeated, or a list with commas.  "
    "[default: whoever enters]",
)
@click.option("--match-seconds", type=int, help="From a match's opening to its deadline.")
@click.option("--dispute-seconds", type=int, help="From the last result to the end.")
@click.option("--rules", type=typed.json_value, metavar="JSON", help="Options, as in the API.")
@click.option("--turn-seconds", type=int, help="Then the clock flips.")
@click.option("--listed", is_flag=True, help="Let anyone find it and its games.")
@click.option(
    "--tag", "tags", multiple=True, type=_tag, metavar="KEY=VALUE", help="For an app or admin."
)
@folder_option
@terminal.json_option
@client_options
def create(
    client: Client,
    kind: str,
    players: Sequence[str],
    tags: Sequence[tuple[str, str]],
    folder: Path,
    as_json: bool,
    **order: Any,
) -> None:
    """Create a tournament. It takes a registered player's, an app's or an admin's token."""
    ids = [typed.random_id_in(id) for text in players for id in text.replace(",", " ").split()]
    order |= {
        "kind": typed.choice(kind.replace(" ", "_"), get_args(Kind), "kind"),
        "players": ids if players else None,
        "tags": dict(tags),
    }
    created = _asking(lambda: client.post("/v1/tournaments", order))
    id, token = created["tournament"]["id"], created["token"]
    told = [*lines.heading(created["tournament"], client.url), plain(f"Organiser's token: {token}")]
    # Printed before it is kept, so that a full disk does not lose the token.
    _print(created, told, as_json)
    with replacing(_token_file(client, folder, id)) as file:
        file.write(token.encode())
    words = ["war", "tournament", "start", id, "--url", client.url]
    words += ["--folder", str(folder)] if folder != FOLDER else []
    terminal.note(f"The token is kept in {folder}. To start: {shlex.join(words)}")


@tournament.command()
@_which
@click.option("--version", type=click.IntRange(1), help="As it stood after this event.")
@click.option("--at", type=typed.utc_time, metavar="TIME", help="As at this time, with its offset.")
@terminal.json_option
@client_options
def show(client: Client, tournament: str, as_json: bool, **point: object) -> None:
    """Show its players or its matches, and at the end the places."""
    shown = _asking(lambda: client.get(f"/v1/tournaments/{_id_in(tournament)}", **point))
    _print(shown, [*lines.whole(shown["tournament"], client.url)], as_json)


@tournament.command("list")
@click.option("--status", type=click.Choice(get_args(Status), case_sensitive=False))
@click.option("--player", type=typed.random_id_in, metavar="ID", help="Only this player's.")
@click.option("--limit", type=click.IntRange(1, 10**9), help="Only so many.")
@terminal.json_option
@client_options
def list_tournaments(client: Client, limit: int | None, as_json: bool, **query: object) -> None:
    """List those that your token may find, newest first."""
    found = _asking(
        lambda: list(islice(client.every("/v1/tournaments", "tournaments", **query), limit))
    )
    told = [*lines.listing(found)] if found else ["There are no such tournaments."]
    _print({"tournaments": found}, told, as_json)


@tournament.command()
@_which
@terminal.json_option
@client_options
def enter(client: Client, tournament: str, as_json: bool) -> None:
    """Enter as the player whose token it is, with random entropy for the draw."""
    _act(client, tournament, as_json, "enter", entropy=secrets.token_hex(16))
    terminal.note(f"You are in. To play: war play {_id_in(tournament)} --url {client.url}")


@tournament.command()
@_which
@click.option("--player", type=typed.random_id_in, metavar="ID", help="For the organiser: whom.")
@folder_option
@terminal.json_option
@client_options
def withdraw(
    client: Client, tournament: str, player: str | None, folder: Path, as_json: bool
) -> None:
    """Leave. After the start, that forfeits every match that has not been dealt."""
    if player is not None:
        _be_organiser(client, folder, tournament)
    _act(client, tournament, as_json, "withdraw", player=player)


def _organisers_command(type: str, help: str) -> None:
    @tournament.command(type, help=help)
    @_which
    @folder_option
    @terminal.json_option
    @client_options
    def command(client: Client, tournament: str, folder: Path, as_json: bool) -> None:
        _be_organiser(client, folder, tournament)
        _act(client, tournament, as_json, type)


_organisers_command("start", "Make the draw, and open the first round.")
_organisers_command("close", "End it once every match is decided, without waiting for disputes.")
_organisers_command("cancel", "End it with no places.")


def _act(client: Client, tournament: str, as_json: bool, type: str, **fields: str | None) -> None:
    path = f"/v1/tournaments/{_id_in(tournament)}/actions"
    acted = _asking(lambda: client.post(path, {"type": type, **fields}))
    _print(acted, [*lines.whole(acted["tournament"], client.url)], as_json)


def _asking(request: Callable[[], Any]) -> Any:
    """The service judges the flags' values, and what it finds wrong with them is bad input."""
    try:
        return request()
    except Refused as refusal:
        raise (BadInput(refusal.detail) if refusal.code == "invalid_input" else refusal) from None


def _print(reply: View, told: Sequence[str], as_json: bool) -> None:
    if as_json:
        terminal.print_json(reply)
    else:
        click.echo("\n".join(told))


def _id_in(text: str) -> str:
    if id := typed_tournament_id(text):
        return id
    raise BadInput(f"{text} is neither a tournament's id nor a link that holds one.")


def _token_file(client: Client, folder: Path, id: str) -> Path:
    """The service is in the name, so that a link to another host is never sent the token."""
    return folder / f"organiser-{_id_in(id)}-{digest(client.url)[:16]}"


def _be_organiser(client: Client, folder: Path, tournament: str) -> None:
    """Takes the token that `create` kept. Even its creator's own token cannot run a tournament."""
    if (kept := _token_file(client, folder, tournament)).exists():
        client.token = token_in(kept.read_text(errors="replace"))
