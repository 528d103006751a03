"""`war export`."""

import signal
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from pathlib import Path
from typing import IO

import click
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from events.disk import replacing
from projections.game.views import View
from service.cli import terminal
from service.cli.client.analytics import formats
from service.cli.client.analytics.columns import COLUMNS, WITH_NAMES
from service.cli.client.analytics.feed import cursor_file_option, note_outage
from service.cli.client.analytics.history import HistoryReader
from service.cli.client.http import Client, client_options
from service.cli.terminal import BadInput


@click.command()
@click.option(
    "--output",
    "-o",
    type=click.Path(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
    help="The file, which appears only when it is whole.  [default: standard output]",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(formats.WRITERS), case_sensitive=False),
    help="[default: by the ending of --output, or ndjson]",
)
@click.option("--names", is_flag=True, help="Add players' names, which erasure cannot reach there.")
@click.option("--nested", is_flag=True, help="NDJSON in the feed's own shape, and not flat.")
@cursor_file_option("Write the cursor to follow on from into this file.")
@terminal.json_option
@client_options
def export(
    client: Client,
    output: Path | None,
    form: str | None,
    names: bool,
    nested: bool,
    cursor_file: Path | None,
    as_json: bool,
) -> None:
    """Write every event, however old, and tell the cursor to follow on from.

    It takes a feed token. The export and the feed after its cursor hold each event exactly once.
    """
    output = None if output == Path("-") else output
    form = form or _format_of(output)
    if nested and form != "ndjson":
        raise BadInput(f"--nested is for NDJSON, and {form} is always flat.")
    if output is None and as_json:
        raise BadInput("--json needs --output, or the summary would be mixed with the events.")
    if output is None and form == "parquet" and sys.stdout.isatty():
        raise BadInput("Parquet is not for a terminal. Pass --output.")
    if output and cursor_file and output.resolve() == cursor_file.resolve():
        raise BadInput("--output and --cursor-file must be two files.")

    # As an exception, so that the draft is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client.ride_out_outages(note_outage)
    history = HistoryReader(client, names)
    write = formats.write_nested if nested else formats.WRITERS[form]
    with ExitStack() as stack:
        # Opened first and closed last: a bad path shows at once, and the cursor is never ahead.
        kept = cursor_file and stack.enter_context(replacing(cursor_file.resolve()))
        file = stack.enter_context(_opened(output))
        tally = stack.enter_context(_tally(shown=output is not None or not sys.stdout.isatty()))
        write(_counted(history, tally), WITH_NAMES if names else COLUMNS, file)
        file.flush()
        if kept:
            kept.write(f"{history.cursor}\n".encode())

    total = int(tally.tasks[0].completed)
    if as_json:
        terminal.print_json({"events": total, "format": form, "cursor": history.cursor})
    else:
        terminal.note(
            f"Exported {terminal.count(total, 'event')}. "
            f"Follow on with: war feed{'' if nested else ' --flat'} --cursor {history.cursor}"
        )
    terminal.note_damaged(sorted(history.damaged))
    sys.exit(bool(history.damaged))


def _format_of(output: Path | None) -> str:
    ending = output.suffix.lower() if output else ""
    if ending and ending not in formats.ENDINGS:
        raise BadInput(
            f"The ending {ending} names no format. Pass --format ndjson, csv or parquet."
        )
    return formats.ENDINGS.get(ending, "ndjson")


def _opened(output: Path | None) -> AbstractContextManager[IO[bytes]]:
    if output is None:
        return nullcontext(sys.stdout.buffer)
    # A pipe or a device must be written to, and never replaced.
    if output.exists() and not output.is_file():
        return output.open("wb")
    return replacing(output.resolve())


def _tally(shown: bool) -> Progress:
    console = terminal.console(stderr=True)
    return Progress(
        SpinnerColumn(),
        "Exporting {task.completed:,} events",
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and console.is_terminal),
    )


def _counted(history: HistoryReader, tally: Progress) -> Iterator[View]:
    task = tally.add_task("", total=None)
    for page in history.pages():
        yield from page
        tally.advance(task, len(page))
