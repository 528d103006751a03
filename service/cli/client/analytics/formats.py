"""Writing rows as NDJSON, CSV, Parquet or an Excel workbook, a batch at a time."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime
from tempfile import TemporaryDirectory
from typing import IO, Any, Literal, TypeAlias

from msgspec import json
from msgspec.structs import astuple

from service.cli.client.analytics.columns import Columns, Row
from service.cli.terminal import Failure

Format = Literal["ndjson", "csv", "parquet", "xlsx"]
Write: TypeAlias = Callable[[Sequence[Row]], object]
Writer: TypeAlias = Callable[[IO[bytes], Columns], AbstractContextManager[Write]]
"""Gives a function that takes batches of rows, none empty. Leaving the block ends the file."""

ROWS_IN_A_SHEET = 1_048_575
"""Excel's limit, less the heading."""

_ROWS_IN_A_GROUP = 100_000
# The apostrophe is escaped too, so that a reader can take one off again with no doubt.
_FORMULA_STARTS = tuple("=+-@\t\r\n'＝＋－＠")
# Some spreadsheets also split at a semicolon or a space, and a formula could follow that.
_NEEDS_QUOTES = re.compile(r'[",;\s]')
_PLAIN_ARRAY = re.compile(rb'\[[,0-9]*+(?:"[0-9A-Za-z][0-9A-Za-z_:.-]*+"[,0-9]*+)*+\]')
"""Whole numbers, and texts that need neither quotes nor an apostrophe in front."""

lines = json.Encoder().encode_lines


@contextmanager
def ndjson(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    yield lambda rows: file.write(lines(rows))


@contextmanager
def csv(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    def write(rows: Sequence[Row]) -> None:
        # Nearly every row is its JSON array without the brackets, quotes and nulls.
        arrays = lines(list(map(astuple, rows))).replace(b",null", b",").splitlines()
        written = (
            array.translate(None, b'["]')
            if _PLAIN_ARRAY.fullmatch(array)
            else ",".join(map(_cell, astuple(row))).encode()
            for row, array in zip(rows, arrays, strict=True)
        )
        file.write(b"\r\n".join([*written, b""]))

    file.write(f"{','.join(columns)}\r\n".encode())
    yield write


@contextmanager
def parquet(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    try:
        import pyarrow as arrow
        from pyarrow.parquet import ParquetWriter
    except ImportError:
        raise Failure(
            "Parquet needs pyarrow. Install the `parquet` extra, as in "
            "`pip install '.[parquet]'`, or pass --format csv or --format ndjson."
        ) from None

    types = {"integer": arrow.int32(), "boolean": arrow.bool_()}
    given = [types.get(kind, arrow.string()) for kind in columns.values()]
    types["time"] = arrow.timestamp("ms", "UTC")
    schema = arrow.schema({name: types.get(kind, arrow.string()) for name, kind in columns.items()})
    group: list[Any] = []

    def end_group() -> None:
        writer.write_table(arrow.Table.from_batches(group).cast(schema))
        group.clear()

    def write(rows: Sequence[Row]) -> None:
        arrays = list(map(arrow.array, _by_column(rows, columns), given))
        group.append(arrow.record_batch(arrays, list(columns)))
        if sum(map(len, group)) >= _ROWS_IN_A_GROUP:
            end_group()

    with ParquetWriter(file, schema, compression="zstd") as writer:
        yield write
        if group:
            end_group()


@contextmanager
def xlsx(file: IO[bytes], columns: Columns) -> Iterator[Write]:
    """Each cell has its type, so Excel guesses nothing."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    with TemporaryDirectory(prefix="war-export-") as scratch:
        options = {"constant_memory": True, "remove_timezone": True, "use_zip64": True}
        dates = {"default_date_format": "yyyy-mm-dd hh:mm:ss.000"}
        book = Workbook(file, options | dates | {"tmpdir": scratch})
        yield _Sheets(book, columns).write
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from None


class _Sheets:
    """A workbook's sheets. One that is full is followed by another."""

    def __init__(self, book: Any, columns: Columns) -> None:
        self._book, self._columns = book, columns
        self._add_sheet()

    def write(self, rows: Sequence[Row]) -> None:
        kinds = list(self._columns.values())
        for values in zip(*_by_column(rows, self._columns), strict=True):
            if self._line == ROWS_IN_A_SHEET:
                self._add_sheet()
            self._line += 1
            for number, value in enumerate(values):
                if value is not None and kinds[number] == "time":
                    self._sheet.write_datetime(self._line, number, datetime.fromisoformat(value))
                elif isinstance(value, str):
                    self._sheet.write_string(self._line, number, value)
                elif value is not None:
                    self._sheet.write(self._line, number, value)

    def _add_sheet(self) -> None:
        self._sheet, self._line = self._book.add_worksheet(), 0
        self._sheet.write_row(0, 0, list(self._columns))
        self._sheet.freeze_panes(1, 0)
        for number, (name, kind) in enumerate(self._columns.items()):
            # Excel shows a time that does not fit as ####.
            self._sheet.set_column(number, number, 24 if kind == "time" or name == "game" else 12)


def _by_column(rows: Sequence[Row], columns: Columns) -> Iterator[Sequence[Any]]:
    """Yields each column's values, with lists and objects as JSON text."""
    for kind, values in zip(columns.values(), zip(*map(astuple, rows), strict=True), strict=True):
        yield [None if v is None else _json(v) for v in values] if kind == "json" else values


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else "" if value is None else _json(value)
    if text.isalnum():
        return text
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


def _json(value: object) -> str:
    return json.encode(value).decode()


WRITERS: dict[Format, Writer] = {"ndjson": ndjson, "csv": csv, "parquet": parquet, "xlsx": xlsx}
ENDINGS: dict[str, Format] = {
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".json": "ndjson",
    ".csv": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
    ".xlsx": "xlsx",
}
