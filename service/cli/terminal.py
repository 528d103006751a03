"""Writing to a terminal. Results go to standard output, and all else to standard error."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click
from msgspec import json

from events.schema.ids import is_game_id
from service.monitoring.plain_text import plain as plain

if TYPE_CHECKING:
    from rich.console import Console

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


class Failure(click.ClickException):
    """One line on standard error."""

    def __init__(self, message: str) -> None:
        super().__init__(plain(message).strip())


class BadInput(Failure):
    exit_code = 2


def console(stderr: bool = False) -> "Console":
    """Returns a console that reads no markup, so a name like `[red]` stays as it is."""
    # rich is imported only where it draws, since that takes a tenth of a command's start.
    from rich.console import Console

    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    click.echo(json.format(json.encode(value), indent=2))


def note(text: str) -> None:
    click.echo(plain(text), err=True)


def note_outage(trouble: str | None) -> None:
    note(trouble or "The service is back.")


def note_damaged(ids: Iterable[str]) -> None:
    for id in ids:
        if is_game_id(id):
            note(f"Game {id} is damaged, and was passed over. `war audit {id}` says where.")
        else:
            audit = f"GET /v1/tournaments/{id}/audit"
            note(f"Tournament {id} is damaged, and was passed over. {audit} says where.")


def count(number: int, noun: str) -> str:
    ending = "" if number == 1 else "es" if noun.endswith("ch") else "s"
    return f"{number:,} {noun}{ending}"


def columns(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[str]:
    """A name goes in the last column, so that neither its width nor direction moves a figure."""
    lines = [headings, *([plain("-" if cell is None else cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for *figures, name in lines:
        yield "  ".join([*map(str.rjust, figures, widths), name])


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields a function to call at each step, or with a number of steps."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda steps=1: bar.advance(task, steps)
        bar.update(task, total=bar.tasks[0].completed)


def result(value: Any, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        click.echo(plain(sentence))
