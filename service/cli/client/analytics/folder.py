"""A folder that each run of `war export --into` adds to: `TABLE/NUMBER.FORMAT`, and a bookmark.

The bookmark is written last. A run that is cut off leaves it as it was, so the next run takes the
same number and replaces the files. No row is therefore missed, or written twice.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, json

from service import json_input
from service.cli.client.analytics.exporter import USUAL_TABLES, Checkpoint, Layout, Table
from service.cli.client.analytics.formats import Format
from service.cli.terminal import BadInput

BOOKMARK = "export.json"

_LONGEST_BOOKMARK = 64 * 1024 * 1024
"""Room for the ids of two million tournaments."""


class Contents(Struct, frozen=True):
    """What the first run chose. Every later one must write the same."""

    tables: Annotated[list[Table], Meta(min_length=1)]
    format: Format
    all_columns: bool
    bom: bool

    def layout(self) -> Layout:
        return Layout(all_columns=self.all_columns, bom=self.bom)

    def flags(self) -> str:
        flags = [*(f"--table {table}" for table in self.tables), f"--format {self.format}"]
        return " ".join(flags + ["--all-columns"] * self.all_columns + ["--bom"] * self.bom)


class _Bookmark(Struct, frozen=True):
    contents: Contents
    runs: Annotated[int, Meta(ge=1)]
    checkpoint: Checkpoint


class Folder:
    def __init__(self, path: Path) -> None:
        self._path, last = path, _read(path / BOOKMARK)
        self._contents = last.contents if last else None
        self.checkpoint = last.checkpoint if last else None
        self._run = last.runs + 1 if last else 1

    def choose(self, tables: Sequence[Table], form: Format | None, layout: Layout) -> Contents:
        """Returns what this run writes. What is not asked for is as in the first run."""
        usual = self._contents or Contents(list(USUAL_TABLES), "parquet", False, False)
        contents = Contents(
            list(tables or usual.tables),
            form or usual.format,
            layout.all_columns or usual.all_columns,
            layout.bom or usual.bom,
        )
        if self._contents and contents != usual:
            raise BadInput(
                f"{self._path} was begun with {usual.flags()}. "
                "Pass the same or nothing, or export into an empty folder."
            )
        return contents

    def new_files(self, contents: Contents) -> dict[str, Path]:
        """Returns this run's file for each table. Raises if it would repeat rows that are there."""
        name = f"{self._run:06}.{contents.format}"
        for table in contents.tables:
            for file in (self._path / table).glob(f"*.{contents.format}"):
                if file.stem.isdecimal() and int(file.stem) > self._run:
                    raise BadInput(
                        f"{file} is from a run that {self._path / BOOKMARK} does not know of. "
                        "Put the right one back, or export into an empty folder."
                    )
        return {table: self._path / table / name for table in contents.tables}

    def next_bookmark(self, contents: Contents, checkpoint: Checkpoint) -> bytes:
        return json.format(json.encode(_Bookmark(contents, self._run, checkpoint))) + b"\n"


def _read(path: Path) -> _Bookmark | None:
    try:
        with path.open("rb") as file:
            text = json_input.text_of(file.read(_LONGEST_BOOKMARK))
        return msgspec.convert(json_input.parse_json(text), _Bookmark)
    except FileNotFoundError:
        return None
    except (json_input.NotJson, msgspec.ValidationError) as error:
        raise BadInput(f"{path} cannot be read as an export's bookmark: {error}.") from None
