"""`war export --table matches`."""

import csv
import json
from pathlib import Path

import duckdb
import openpyxl
import pytest

from events.redis import keys
from tests.support.terminal import ROOT, ndjson

TO_A_FILE = ("--table", "matches", "--output", "m.ndjson")


def written():
    return ndjson(Path("m.ndjson").read_text())


@pytest.fixture
def export(app, war):
    token = app.token("feed")
    return lambda *flags, **code: war("export", "--token", token, *flags, **code)


def test_every_format_has_a_row_for_each_match(app, cup_of, export):
    ended, playing, _ = cup_of(3, name="=Zoë"), cup_of(3, kind="round_robin"), cup_of(2, False)
    ended.play_out(), ended.void(ended.match(3))
    done = export(*TO_A_FILE)
    rows = written()
    assert done.stderr == "Exported 6 matches.\n"
    for cup in (ended, playing):
        view, own = cup.view(), [row for row in rows if row["tournament"] == cup.id]
        for match, row in zip(view["matches"], own, strict=True):
            assert (row["kind"], row["tournament_status"]) == (view["kind"], view["status"])
            row = row | {"number": row["match"], "players": [row["player_0"], row["player_1"]]}
            assert {field: row[field] for field in match} == match
    assert [row["revision"] > 0 for row in rows] == [row["voided"] for row in rows]

    export(*TO_A_FILE, "--names")
    named = written()
    names = {player["id"]: player["name"] for player in ended.view()["players"]}
    (final,) = [row for row in named if row["voided"]]
    assert final.keys() - rows[0].keys() == {"tournament_name", "name_0", "name_1"}
    assert (final["tournament_name"], final["name_1"]) == ("=Zoë", names[final["player_1"]])

    for ending in ("csv", "parquet", "xlsx"):
        export("--table", "matches", "--names", "--output", f"m.{ending}")
    head, *cells = openpyxl.load_workbook("m.xlsx").active.values
    tables = [
        list(csv.DictReader(Path("m.csv").read_text().splitlines())),
        duckdb.sql("FROM 'm.parquet'").to_arrow_table().to_pylist(),
        [dict(zip(head, row, strict=True)) for row in cells],
    ]
    for table, name in zip(tables, ("'=Zoë", "=Zoë", "=Zoë"), strict=True):
        assert [(json.loads(row["games"]), row["winner"] or None) for row in table] == [
            (row["games"], row["winner"]) for row in rows
        ]
        assert {row["tournament_name"] for row in table} == {name, "Cup"}


def test_a_folder_gets_a_tournament_once_it_is_over_and_a_ruled_match_again(cup_of, export):
    def add():
        return json.loads(
            export("--into", "war-tables", "--table", "matches,games", "--json").stdout
        )["matches"]

    slow, quick, cancelled = cup_of(4), cup_of(2), cup_of(2)
    assert add() == 0
    quick.play_out()
    assert [add(), add()] == [1, 0]
    slow.play_out(), cancelled.act("cancel"), slow.void(slow.match(1))
    assert add() == 4
    dispute = slow.void(slow.match(2))
    assert [add(), add()] == [1, 0]
    slow.rule(dispute, "stands")
    assert add() == 1

    database = duckdb.connect()
    database.execute((ROOT / "docs/export.md").read_text().split("```sql")[1].split("```")[0])
    kept = database.sql("SELECT tournament, match, voided FROM matches").fetchall()
    export(*TO_A_FILE)
    whole = written()
    assert sorted(kept) == sorted((row["tournament"], row["match"], row["voided"]) for row in whole)


def test_a_damaged_tournament_is_named_and_a_lost_one_stops_the_folder(app, cup_of, export):
    sound, damaged = cup_of(2), cup_of(2)
    sound.play_out(), export("--into", "war-tables", "--table", "matches")
    app.store.call("XADD", keys.TOURNAMENT(damaged.id), "99-0", "event", "?")
    done = export(*TO_A_FILE, code=1)
    assert [row["tournament"] for row in written()] == [sound.id]
    assert f"Tournament {damaged.id} is damaged" in done.stderr

    app.store.call("HDEL", keys.TOURNAMENT_SUMMARIES(), sound.id)
    assert "has lost tournaments" in export("--into", "war-tables", code=1).stderr
