"""Each form of `war export`, opened as its users open it."""

import csv
import io
import json
from datetime import datetime

import duckdb
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.cli.client.analytics import formats
from service.cli.client.analytics.columns import COLUMNS, row_type
from tests.support.process import war
from tests.support.terminal import SHORT, ndjson

NAMES = ["Zoë", "=1+1", "007", "1/2", "<r><t>x</t></r>", "_x0041_", "{=A1}", "名前 😀"]


def write(form, path, columns, *batches):
    with path.open("wb") as file, formats.WRITERS[form](file, columns) as add:
        for batch in batches:
            add([row_type(*columns)(**row) for row in batch])


def test_excel_gets_each_name_as_it_is_and_each_value_with_its_type(live, token, tmp_path):
    game = live.played(*NAMES, rules=SHORT)
    flags = ("export", "--table", "players", "--names", "--url", live.url, "--token", token)
    expected = [row for row in ndjson(war(*flags).stdout) if row["game"] == game.id]
    assert [row["name"] for row in expected] == NAMES

    assert war(*flags, "-o", tmp_path / "players.xlsx").returncode == 0
    heading, *lines = openpyxl.load_workbook(tmp_path / "players.xlsx").active.rows
    lines = [line for line in lines if line[0].value == game.id]
    assert {line[-1].data_type for line in lines} == {"s"}
    for line, row in zip(lines, expected, strict=True):
        found = {name.value: cell.value for name, cell in zip(heading, line, strict=True)}
        joined_at = datetime.fromisoformat(row["joined_at"]).replace(tzinfo=None)
        # openpyxl leaves an escaped underscore for its caller to undo, where Excel undoes it.
        found["name"] = found["name"].replace("_x005F_", "_")
        assert found | {"hand": json.loads(found["hand"])} == row | {"joined_at": joined_at}

    assert war(*flags, "--bom", "-o", tmp_path / "players.csv").returncode == 0
    marked = (tmp_path / "players.csv").read_bytes()
    assert marked.startswith(b"\xef\xbb\xbfgame,")
    assert "Zoë" in [row["name"] for row in csv.DictReader(io.StringIO(marked.decode()))]
    assert war(*flags, "--format", "csv").stdout.startswith("game,")


def test_a_full_sheet_is_followed_by_another(tmp_path, monkeypatch):
    monkeypatch.setattr(formats, "ROWS_IN_A_SHEET", 2)
    rows = [{"round": number} for number in range(5)]
    write("xlsx", tmp_path / "all.xlsx", {"round": "integer"}, rows[:3], rows[3:])
    sheets = openpyxl.load_workbook(tmp_path / "all.xlsx").worksheets
    assert [[value for (value,) in sheet.values] for sheet in sheets] == [
        ["round", 0, 1],
        ["round", 2, 3],
        ["round", 4],
    ]


@pytest.mark.parametrize(
    ("form", "source"),
    [
        ("parquet", "'{}'"),
        ("ndjson", "read_json('{}', sample_size = -1)"),
        ("csv", "read_csv('{}', sample_size = -1)"),
    ],
)
def test_duckdb_finds_a_value_that_only_the_last_row_has(form, source, tmp_path):
    flip = {"game": "0-a", "version": 5, "time": "2026-12-25T09:30:00.001Z", "card": "AS"}
    last = flip | {"player": "p" * 20, "turn_seconds": 30, "listed": True}
    write(form, path := tmp_path / f"all.{form}", COLUMNS, *[[flip] * 1000] * 21, [last])
    query = f"SELECT count(*), max(player), max(turn_seconds), max(listed) FROM {source}"
    assert duckdb.sql(query.format(path)).fetchall() == [(21_001, "p" * 20, 30, True)]


def test_parquet_loses_no_row_between_its_groups(tmp_path):
    batches = [[{"round": n} for n in range(at, at + 60_000)] for at in (0, 60_000, 120_000)]
    write("parquet", path := tmp_path / "all.parquet", {"round": "integer"}, *batches)
    assert duckdb.sql(f"FROM '{path}'").fetchall() == [(n,) for n in range(180_000)]
    assert duckdb.sql(f"SELECT count(*) FROM parquet_metadata('{path}')").fetchall() == [(2,)]


PIECES = st.sampled_from(["a", "7", "null", ",", '"', "[", "]", "-", "=", " ", "\n", "ë"])
TEXTS = st.lists(PIECES, max_size=4).map("".join)


@settings(max_examples=400)
@given(st.tuples(*[st.none() | st.integers(0, 9) | TEXTS] * 2))
def test_a_csv_reader_gets_every_value_back(values):
    file, columns = io.BytesIO(), {"first": "text", "second": "text"}
    with formats.csv(file, columns) as add:
        add([row_type(*columns)(*values)])
    _, cells = csv.reader(io.StringIO(file.getvalue().decode(), newline=""))
    assert not any(cell.startswith(("=", "-")) for cell in cells)
    assert [cell.removeprefix("'") for cell in cells] == [
        "" if value is None else str(value) for value in values
    ]
