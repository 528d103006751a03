"""Writing to a terminal. Results go to standard output, and all else to standard error."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import click
from msgspec import json
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeElapsedColumn

from events.schema.names import is_control

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


class Failure(click.ClickException):
    """One line on standard error."""

    def __init__(self, message: str) -> None:
        super().__init__(plain(message).strip())


class BadInput(Failure):
    exit_code = 2


def plain(text: object) -> str:
    """Escapes what a terminal would obey in text from elsewhere, such as a name in a record."""
    escaped = "".join(ascii(c)[1:-1] if is_control(c) else c for c in str(text))
    return escaped.encode(errors="replace").decode()


def console(stderr: bool = False) -> Console:
    """Returns a console that reads no markup, so a name like `[red]` stays as it is."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def print_json(value: Any) -> None:
    click.echo(json.format(json.encode(value), indent=2))


def note(text: str) -> None:
    click.echo(plain(text), err=True)


def note_damaged(games: Iterable[str]) -> None:
    for game in games:
        note(f"Game {game} is damaged, and was passed over. `war audit {game}` says where.")


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[], None]]:
    """Yields a function to call at each step."""
    columns = ("{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as bar:
        task = bar.add_task(description, total=total)
        yield lambda: bar.advance(task)
        bar.update(task, total=bar.tasks[0].completed)


def result(value: Any, sentence: str, as_json: bool) -> None:
    if as_json:
        print_json(value)
    else:
        click.echo(plain(sentence))
