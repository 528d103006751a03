"""Writing events as NDJSON, CSV or Parquet, a batch at a time."""

import re
from collections.abc import Callable, Iterable
from itertools import chain
from typing import IO, Any, TypeAlias

from more_itertools import chunked
from msgspec import json

from projections.game.views import View
from service.cli.client.analytics.columns import Columns, Kind, fields, row
from service.cli.terminal import Failure

Writer: TypeAlias = Callable[[Iterable[View], Columns, IO[bytes]], None]

_BATCH = 1000
_BATCHES_IN_A_ROW_GROUP = 100
# The apostrophe is escaped too, so that a reader can take one off again with no doubt.
_FORMULA_STARTS = tuple("=+-@\t\r\n'＝＋－＠")
# Some spreadsheets also split at a semicolon or a space, and a formula could follow that.
_NEEDS_QUOTES = re.compile(r'[",;\s]')

lines = json.Encoder().encode_lines


def write_nested(events: Iterable[View], columns: Columns, file: IO[bytes]) -> None:
    for batch in chunked(events, _BATCH):
        file.write(lines(batch))


def write_ndjson(events: Iterable[View], columns: Columns, file: IO[bytes]) -> None:
    write_nested((row(event, columns) for event in events), columns, file)


def write_csv(events: Iterable[View], columns: Columns, file: IO[bytes]) -> None:
    for values in chain([columns], (map(fields(event).get, columns) for event in events)):
        cells = ["" if value is None else _cell(value) for value in values]
        file.write(f"{','.join(cells)}\r\n".encode())


def write_parquet(events: Iterable[View], columns: Columns, file: IO[bytes]) -> None:
    try:
        import pyarrow as arrow
        from pyarrow import parquet
    except ImportError:
        raise Failure(
            "Parquet needs pyarrow. Install the `parquet` extra, as in "
            "`pip install '.[parquet]'`, or pass --format csv or --format ndjson."
        ) from None

    types = {
        "text": arrow.string(),
        "integer": arrow.int32(),
        "boolean": arrow.bool_(),
        "time": arrow.timestamp("ms", "UTC"),
        "list": arrow.string(),
    }
    schema = arrow.schema({name: types[kind] for name, kind in columns.items()})

    def array(values: list[Any], kind: Kind) -> Any:
        if kind == "time":
            return arrow.array(values).cast(types[kind])
        if kind == "list":
            values = [None if value is None else json.encode(value) for value in values]
        return arrow.array(values, types[kind])

    def batch(rows: list[View]) -> Any:
        arrays = [array([row.get(name) for row in rows], kind) for name, kind in columns.items()]
        return arrow.record_batch(arrays, schema=schema)

    batches = map(batch, chunked(map(fields, events), _BATCH))
    with parquet.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in chunked(batches, _BATCHES_IN_A_ROW_GROUP):
            writer.write_table(arrow.Table.from_batches(group))


def _cell(value: object) -> str:
    text = value if isinstance(value, str) else json.encode(value).decode()
    if text.startswith(_FORMULA_STARTS):
        text = f"'{text}"
    return '"{}"'.format(text.replace('"', '""')) if _NEEDS_QUOTES.search(text) else text


WRITERS: dict[str, Writer] = {"ndjson": write_ndjson, "csv": write_csv, "parquet": write_parquet}
ENDINGS = {
    ".ndjson": "ndjson",
    ".jsonl": "ndjson",
    ".json": "ndjson",
    ".csv": "csv",
    ".parquet": "parquet",
    ".pq": "parquet",
}
