"""`war export`."""

import gzip
import signal
import sys
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import IO, cast

import click
from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

from events.disk import replacing
from events.errors import Refused
from service.cli import terminal
from service.cli.client.analytics import folder, formats
from service.cli.client.analytics.exporter import TABLES, Exporter, Layout, Table
from service.cli.client.analytics.feed import all_columns_option, choices, cursor_file_option
from service.cli.client.analytics.formats import Format
from service.cli.client.http import Client, client_options
from service.cli.terminal import BadInput, Failure
from service.cli.typed import UserPath
from service.operations.user_files import DASH, is_standard_output, writing

_OTHER_PACKINGS = (".7z", ".br", ".bz2", ".lz4", ".tgz", ".xz", ".zip", ".zst")


@click.command()
@click.option(
    "--table",
    "tables",
    multiple=True,
    callback=choices(TABLES),
    metavar="|".join(TABLES),
    help="With --into, it may be repeated.  "
    "[default: events, and with --into also games, rounds and players]",
)
@click.option(
    "--output",
    "-o",
    type=UserPath(dir_okay=False, allow_dash=True, readable=False, path_type=Path),
    help="The file, which appears only when it is whole. With .gz, it is compressed.  "
    "[default: standard output]",
)
@click.option(
    "--into",
    type=UserPath(file_okay=False, path_type=Path),
    help="A folder, to which each run adds only what is new.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(formats.WRITERS), case_sensitive=False),
    help="Take parquet for DuckDB, and xlsx for Excel.  "
    "[default: by the ending of --output, or ndjson; with --into, parquet]",
)
@click.option("--bom", is_flag=True, help="Mark a CSV as UTF-8, which Excel needs.")
@click.option("--names", is_flag=True, help="Add players' names, which erasure cannot reach there.")
@all_columns_option
@click.option("--nested", is_flag=True, help="NDJSON in the feed's own shape, and not flat.")
@cursor_file_option("Write the cursor to follow on from into this file.")
@terminal.json_option
@client_options
def export(
    client: Client,
    tables: Sequence[Table],
    output: Path | None,
    into: Path | None,
    form: Format | None,
    cursor_file: Path | None,
    as_json: bool,
    **asked: bool,
) -> None:
    """Write every event, however old, or a table of games, rounds, players, rulings or matches.

    It takes a feed token, and tells a cursor. The export and the feed after that cursor hold each
    event exactly once.
    """
    layout, tables = Layout(**asked), [table for table in TABLES if table in tables]
    if into and (output or layout.names or layout.nested):
        raise BadInput("--into goes with none of --output, --names and --nested.")
    output = None if output and is_standard_output(output) else output
    if as_json and not (output or into):
        raise BadInput("--json needs --output, or the summary would be mixed with the events.")
    if output and cursor_file and output.resolve() == cursor_file.resolve():
        raise BadInput("--output and --cursor-file must be two files.")

    # As an exception, so that the drafts are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    client.ride_out_outages(terminal.note_outage)
    # Opened first and closed last: a bad path shows at once, and the cursor is never ahead.
    with replacing(cursor_file.resolve()) if cursor_file else nullcontext() as kept:
        if into:
            exporter, summary = _to_folder(client, into, tables, form, layout)
        else:
            exporter, summary = _to_file(client, output, tables, form, layout)
        if kept:
            kept.write(f"{exporter.checkpoint.cursor}\n".encode())

    cursor = exporter.checkpoint.cursor
    counts = ", ".join(_count(table, rows) for table, rows in exporter.rows.items())
    if as_json:
        terminal.print_json({**exporter.rows, **summary, "cursor": cursor})
    elif into:
        terminal.note(f"Added to {into}: {counts}.")
    elif "events" in exporter.rows:
        flags = "" if layout.nested else " --flat" + " --all-columns" * layout.all_columns
        terminal.note(f"Exported {counts}. Follow on with: war feed{flags} --cursor {cursor}")
    else:
        terminal.note(f"Exported {counts}.")
    terminal.note_damaged(sorted(exporter.damaged))
    sys.exit(bool(exporter.damaged))


def _to_file(
    client: Client, path: Path | None, tables: Sequence[Table], form: Format | None, layout: Layout
) -> tuple[Exporter, dict[str, object]]:
    form = form or _format_of(path)
    if path and path.suffix.lower() in _OTHER_PACKINGS:
        raise BadInput(f"An export is not packed as {path.suffix}. Take .gz, or pipe it on.")
    if _is_gzip(path) and form in ("parquet", "xlsx"):
        raise BadInput(f"{form.capitalize()} is compressed already. Leave out the .gz.")
    if len(tables) > 1:
        raise BadInput("A file holds one table. For several, pass --into and a folder.")
    if path is None and form in ("parquet", "xlsx") and sys.stdout.isatty():
        raise BadInput(f"{form.capitalize()} is not for a terminal. Pass --output.")
    with _exporting(client, {tables[0] if tables else "events": path}, form, layout) as exporter:
        exporter.write()
    return exporter, {"format": form}


def _to_folder(
    client: Client, path: Path, tables: Sequence[Table], form: Format | None, layout: Layout
) -> tuple[Exporter, dict[str, object]]:
    # This waits for any other run in the folder. The new bookmark stands if the block succeeds.
    with replacing(path / folder.BOOKMARK) as bookmark:
        opened = folder.Folder(path)
        contents = opened.choose(tables, form, layout)
        files = opened.new_files(contents)
        with _exporting(client, files, contents.format, contents.layout()) as exporter:
            try:
                exporter.write(opened.checkpoint, ended_only=True)
            except Refused as refusal:
                if not opened.checkpoint or refusal.code not in ("cursor_expired", "invalid_input"):
                    raise
                cause = refusal.detail.partition(" Catch up with")[0]
                raise Failure(
                    f"Nothing can be added to {path}, which is as it was. {cause} "
                    "Export into an empty folder, and use that in its place."
                ) from None
        # The first run's files stay even if empty, so that a reader finds each table's columns.
        for table, rows in exporter.rows.items():
            if opened.checkpoint and not rows:
                files.pop(table).unlink()
        bookmark.write(opened.next_bookmark(contents, exporter.checkpoint))
    return exporter, {"format": contents.format, "files": list(map(str, files.values()))}


@contextmanager
def _exporting(
    client: Client, paths: Mapping[str, Path | None], form: Format, layout: Layout
) -> Iterator[Exporter]:
    """Yields an exporter that writes each table to its path, or with none to standard output."""
    if layout.nested and form != "ndjson":
        raise BadInput(f"--nested is for NDJSON, and {form} is always flat.")
    if (layout.nested or layout.all_columns) and "events" not in paths:
        raise BadInput("--nested and --all-columns are for the table of events.")
    if layout.names and not paths.keys() & {"events", "players", "matches"}:
        raise BadInput("--names is for the tables of events, players and matches.")
    if layout.bom and form != "csv":
        raise BadInput(f"--bom is for CSV, and not for {form}.")
    with ExitStack() as stack:
        writers = {}
        for table, path in paths.items():
            file = stack.enter_context(writing(path or DASH))
            if _is_gzip(path):
                file = cast(IO[bytes], stack.enter_context(gzip.GzipFile("", "wb", 3, file)))
            file.write(BOM_UTF8 * layout.bom)
            writers[table] = stack.enter_context(formats.WRITERS[form](file, layout.columns(table)))
        shown = None not in paths.values() or not sys.stdout.isatty()
        yield Exporter(client, layout, writers, stack.enter_context(_tally(shown)))


def _format_of(output: Path | None) -> Format:
    ending = Path(output.name.lower().removesuffix(".gz")).suffix if output else ""
    if ending and ending not in formats.ENDINGS:
        raise BadInput(
            f"The ending {ending} names no format. Pass --format ndjson, csv, parquet or xlsx."
        )
    return formats.ENDINGS.get(ending, "ndjson")


def _is_gzip(output: Path | None) -> bool:
    return output is not None and output.suffix.lower() == ".gz"


@contextmanager
def _tally(shown: bool) -> Iterator[Callable[[int], None]]:
    """Yields a function to call with the number of events in each page."""
    console = terminal.console(stderr=True)
    with Progress(
        SpinnerColumn(),
        "Exporting {task.completed:,} events",
        TimeElapsedColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not (shown and console.is_terminal),
    ) as progress:
        yield partial(progress.advance, progress.add_task("", total=None))


def _count(table: str, rows: int) -> str:
    nouns = {"players": "seat", "matches": "match"}
    return terminal.count(rows, nouns.get(table, table.removesuffix("s")))
