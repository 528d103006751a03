"""`war standings`."""

from collections.abc import Iterator, Sequence
from typing import Any

import click

from events.schema.options import check_reference
from projections.game.views import View
from service.cli import terminal
from service.cli.client.http import Client, client_options
from service.cli.typed import utc_time

_LARGEST_PAGE = 1000
_HEADINGS = {
    "rank": "Rank",
    "wins": "Won",
    "losses": "Lost",
    "draws": "Drawn",
    "wars_won": "Wars won",
}


@click.command()
@click.option("--league", type=check_reference, metavar="NAME", help="Count only its games.")
@click.option("--at", type=utc_time, metavar="TIME", help="As at this time, with its offset.")
@click.option("--limit", type=click.IntRange(1), help="Only so many players, from the top.")
@terminal.json_option
@client_options
def standings(
    client: Client, league: str | None, at: str | None, limit: int | None, as_json: bool
) -> None:
    """Print the standings, now or as they were at any time.

    Most wins come first, then fewest losses, and equals share a rank.
    """
    client.ride_out_outages(terminal.note_outage)
    rows, checkpoint = _read(client, limit, league=league, at=at)
    if as_json:
        terminal.print_json({"standings": rows, "checkpoint": checkpoint})
        return
    title = (f"League {league}" if league else "All games") + (f", at {at}" if at else "")
    click.echo(terminal.plain(title))
    click.echo("\n".join(_lines(rows)) if rows else "Nobody has a game that counts.")


def _read(client: Client, limit: int | None, **query: Any) -> tuple[list[View], View]:
    """Returns the rows, and the last page's checkpoint. A player who moves down comes once."""
    rows: dict[str, View] = {}
    cursor = None
    while True:
        size = min(limit - len(rows), _LARGEST_PAGE) if limit else _LARGEST_PAGE
        page = client.get("/v1/standings", cursor=cursor, limit=size, **query)
        for row in page["standings"]:
            rows.pop(row["id"], None)
            rows[row["id"]] = row
        if not (cursor := page["next"]) or len(rows) == limit:
            return list(rows.values()), page["checkpoint"]


def _lines(rows: Sequence[View]) -> Iterator[str]:
    cells = [[*(row[field] for field in _HEADINGS), row["name"] or "(erased)"] for row in rows]
    return terminal.columns([*_HEADINGS.values(), "Player"], cells)
