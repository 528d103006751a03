"""`war dispute`."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import click
import msgspec
from more_itertools import flatten

from events.errors import Refused
from events.schema.ids import typed_game_id
from projections.disputes import STATUSES
from projections.game.views import View
from service.audit.seat_names import seat_in_words
from service.cli import terminal
from service.cli.client.files import read_receipts
from service.cli.client.http import Client, client_options, game_path
from service.cli.client.table.seats import KeptSeat, folder_option, owners_of
from service.cli.client.verdicts import print_report, receipt_option
from service.cli.terminal import plain
from service.cli.typed import random_id_in

_MOST_RECEIPTS = 100
_name_option = click.option(
    "--name", envvar="WAR_NAME", help="Whose seat, if `war play` has kept several in this game."
)


@click.group()
def dispute() -> None:
    """Complain about a game, follow a complaint, or rule on one.

    A player needs no token if `war play` has kept their seat. Support passes --token.
    """


@dispute.command("open")
@click.argument("game", metavar="ID|LINK")
@click.option("--claim", required=True, help="What went wrong, in up to 2,000 characters.")
@click.option("--round", type=click.IntRange(0), help="The round that it is about.")
@click.option(
    "--seat",
    type=click.IntRange(0),
    help="For support: whose complaint it is, counted from 0. The table's seat 1 is --seat 0.",
)
@receipt_option
@_name_option
@folder_option
@terminal.json_option
@client_options
def open_dispute(
    client: Client,
    game: str,
    receipt_files: Sequence[Path],
    name: str | None,
    folder: Path,
    as_json: bool,
    **fields: object,
) -> None:
    """Open a dispute, with the receipts that were kept."""
    if (kept := _use_kept_seat(client, game, folder, name)) and kept.receipts.exists():
        receipt_files = [*receipt_files, kept.receipts]
    receipts = sorted(set(flatten(map(read_receipts, receipt_files))), key=lambda r: r.version)
    # A receipt vouches for all before it. The first ones show what was committed to.
    if len(receipts) > _MOST_RECEIPTS:
        receipts = receipts[:10] + receipts[10 - _MOST_RECEIPTS :]
    body = {**fields, "receipts": msgspec.to_builtins(receipts)}
    opened = client.post(f"{game_path(game)}/disputes", body)["dispute"]
    _show(opened, as_json, checks=False)
    terminal.note(f"To see the ruling: war dispute list {opened['game']}")


@dispute.command("list")
@click.argument("game", metavar="[ID|LINK]", required=False)
@click.option("--status", type=click.Choice(STATUSES, case_sensitive=False))
@_name_option
@folder_option
@terminal.json_option
@client_options
def list_disputes(
    client: Client,
    game: str | None,
    status: str | None,
    name: str | None,
    folder: Path,
    as_json: bool,
) -> None:
    """List one game's disputes, or with a support token all of them, oldest first."""
    if game:
        _use_kept_seat(client, game, folder, name)
        own = client.get(f"{game_path(game)}/disputes")["disputes"]
        found = [each for each in own if status in (None, each["status"])]
    else:
        found = list(client.every("/v1/disputes", "disputes", status=status))
    if as_json:
        terminal.print_json({"disputes": found})
        return
    click.echo("\n\n".join("\n".join(_lines(each)) for each in found) or "There are no disputes.")
    if game and (rulings := client.get(f"{game_path(game)}/rulings")["rulings"]):
        click.echo(f"\nThe game {'is void' if rulings[-1]['voided'] else 'stands'}.")
        for notice in filter(None, (ruling["notice"] for ruling in rulings)):
            click.echo("\n".join(_quoted(notice)))


@dispute.command()
@click.argument("id")
@terminal.json_option
@client_options
def show(client: Client, id: str, as_json: bool) -> None:
    """Show a dispute, the account of its round, its audit and its rulings."""
    found = client.get(_path(id))["dispute"]
    report = found["audit"]
    if report and found["round"] is not None and not as_json:
        report["round"] = _account_of_round(client, found["game"], found["round"])
    _show(found, as_json, checks=True)


@dispute.command()
@click.argument("id")
@click.argument("outcome", type=click.Choice(["stands", "void"], case_sensitive=False))
@click.option("--reason", required=True, help="Whoever complained will read it.")
@click.option("--notice", help="Everyone with the game's id can read it.")
@terminal.json_option
@client_options
def rule(client: Client, id: str, as_json: bool, **ruling: str | None) -> None:
    """Rule that the game stands, or is void. A later ruling replaces an earlier."""
    ruled = client.post(f"{_path(id)}/ruling", ruling)
    _show(ruled["dispute"], as_json, checks=False)


def _account_of_round(client: Client, game: str, number: int) -> Any:
    """Returns the round's account, or in its place why the service cannot tell it."""
    try:
        return client.get(f"{game_path(game)}/rounds/{number}")
    except Refused as refusal:
        return {"round": number, "account": [refusal.detail]}


def _path(id: str) -> str:
    return f"/v1/disputes/{quote(random_id_in(id), safe='', errors='replace') or '-'}"


def _use_kept_seat(client: Client, game: str, folder: Path, name: str | None) -> KeptSeat | None:
    """Finds the seat that `war play` kept. With no token given, the client takes that seat's."""
    found = typed_game_id(game)
    if not found:
        return None
    kept = KeptSeat.find(folder, found, owners_of(client, name), lock=False)
    if kept and not client.token:
        client.token = kept.secrets.token
    return kept


def _show(found: View, as_json: bool, checks: bool) -> None:
    if as_json:
        terminal.print_json({"dispute": found})
        return
    click.echo("\n".join(_lines(found)))
    if report := found["audit"]:
        if report["voided"] and found["rulings"] and found["rulings"][-1]["outcome"] == "stands":
            click.echo("  The game stays void, by the ruling on another dispute.")
        click.echo()
        print_report(report) if checks else click.echo(f"Audit: {plain(report['headline'])}")


def _lines(found: View) -> Iterator[str]:
    about = "" if found["round"] is None else f", round {found['round']}"
    yield plain(f"Dispute {found['id']}: {found['status']}")
    seat = f"{seat_in_words(found['seat'])} (--seat {found['seat']})"
    yield plain(f"  Game {found['game']}, {seat}{about}, opened {found['opened_at']}")
    yield from _quoted(found["claim"])
    for ruling in found["rulings"]:
        actor = ruling["actor"]
        yield plain(
            f"  Ruled `{ruling['outcome']}` by {actor['role']} {actor['id']}, {ruling['time']}"
        )
        yield from _quoted(ruling["reason"])
        if notice := ruling.get("notice"):
            yield from ["  Notice to everyone:", *_quoted(notice)]


def _quoted(text: str | None) -> list[str]:
    """Marks each line of a user's text, so that none can pass for a ruling."""
    return [f"    > {plain(line)}" for line in text.split("\n")] if text else ["    (erased)"]
