"""`war feed`."""

import os
import re
import signal
import stat
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click
from more_itertools import flatten

from events.disk import replacing
from events.errors import Refused
from events.schema.event_types import EVENT_TYPES
from service import json_input
from service.cli import terminal
from service.cli.client.analytics.columns import event_columns, event_rows
from service.cli.client.analytics.formats import lines
from service.cli.client.analytics.history import feed_pages
from service.cli.client.http import Client, client_options
from service.cli.terminal import BadInput
from service.cli.typed import UserPath
from service.operations.user_files import is_replaceable

_LONGEST_CURSOR = 32 * 1024
_CURSOR = re.compile(r"[\w-]+\s*", re.ASCII)
_STOPS = {signal.SIGINT, signal.SIGTERM}


all_columns_option = click.option(
    "--all-columns", is_flag=True, help="Give rows of events the fields that format 2 added, too."
)


def cursor_file_option(purpose: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    return click.option(
        "--cursor-file",
        envvar="WAR_CURSOR_FILE",
        show_envvar=True,
        type=UserPath(dir_okay=False, path_type=Path),
        callback=_regular_file,
        help=purpose,
    )


def _regular_file(context: click.Context, parameter: Any, path: Path | None) -> Path | None:
    if path and not is_replaceable(path):
        raise click.BadParameter("it is replaced at each write, so it must be a regular file.")
    return path


def choices(known: Iterable[str]) -> Callable[[click.Context, Any, Sequence[str]], list[str]]:
    """Returns the callback of an option that may be repeated, or be a list with commas."""
    choice = click.Choice(list(known), case_sensitive=False)

    def parse(context: click.Context, parameter: Any, given: Sequence[str]) -> list[str]:
        names = flatten(text.replace(",", " ").split() for text in given)
        return [choice.convert(name, parameter, context) for name in names]

    return parse


@click.command()
@click.option(
    "--cursor",
    help="Start after this, or with `now` at the end, unless --cursor-file holds one already.",
)
@cursor_file_option("Resume from this file, and keep it current.")
@click.option(
    "--type",
    "types",
    multiple=True,
    callback=choices(EVENT_TYPES),
    help="Only events of this type. May be repeated, or a list with commas.",
)
@click.option("--follow/--no-follow", default=True, help="Wait for more, or stop once caught up.")
@click.option("--flat", is_flag=True, help="Rows with the columns of `war export`.")
@all_columns_option
@client_options
def feed(
    client: Client,
    cursor: str | None,
    cursor_file: Path | None,
    types: list[str],
    follow: bool,
    flat: bool,
    all_columns: bool,
) -> None:
    """Follow every game's events as NDJSON, from the oldest that is kept or from a cursor.

    It takes a feed token.
    """
    if all_columns and not flat:
        raise BadInput("--all-columns is for --flat. Without that, events have all their fields.")
    columns = event_columns(all_columns)
    kept = _read_cursor(cursor_file) if cursor_file else None
    if kept and cursor and kept != cursor:
        terminal.note(f"Resuming from {cursor_file}. Delete it to start from --cursor.")
    source, cursor = (cursor_file, kept) if kept else ("--cursor", cursor)
    not_a_cursor = BadInput(f"{source} holds no cursor that the feed gave out.")
    if cursor and not _CURSOR.fullmatch(cursor):
        raise not_a_cursor
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client.ride_out_outages(terminal.note_outage)
    try:
        for page in feed_pages(client, cursor, types, follow):
            events = event_rows(page.events, columns) if flat else page.events
            with _uninterrupted():
                _write(lines(events), durably=cursor_file is not None)
                cursor = page.cursor
                if cursor_file and cursor != kept:
                    with replacing(cursor_file.resolve()) as file:
                        file.write(f"{cursor}\n".encode())
                    kept = cursor
    except KeyboardInterrupt:
        pass
    except Refused as refusal:
        raise (not_a_cursor if refusal.code == "invalid_input" else refusal) from None
    if cursor and not cursor_file:
        terminal.note(f"Follow on with: war feed --cursor {cursor}")


def _read_cursor(path: Path) -> str | None:
    try:
        with path.open("rb") as file:
            return json_input.text_of(file.read(_LONGEST_CURSOR)).strip()
    except FileNotFoundError:
        return None
    except json_input.NotJson as error:
        raise BadInput(f"{path} cannot be read as a cursor: {error}.") from None


def _write(content: bytes, durably: bool) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()
    # Or a power cut could keep the cursor and lose the events before it.
    if content and durably and stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode):
        os.fsync(sys.stdout.fileno())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Holds off a stop, since one between the events and their cursor would repeat the events."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOPS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
