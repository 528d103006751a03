import csv
import fcntl
import gc
import io
import json
import subprocess
import sys
import weakref
from datetime import datetime

import psutil
import pytest
from pyarrow import parquet

from events.schema.event_types import Rules
from events.schema.formats import types_of
from service.cli.client.analytics.columns import COLUMNS
from service.cli.client.analytics.history import HistoryReader
from service.cli.client.http import Client
from service.cli.terminal import Failure
from tests.support.api import public
from tests.support.process import WAR, Service, environment, war
from tests.support.terminal import SHORT, by_game, invoke, meanwhile, ndjson, places
from tests.support.waiting import eventually


@pytest.fixture
def access(live, token):
    return "--url", live.url, "--token", token


@pytest.fixture(scope="module")
def game(live):
    game = live.create("=1+1", 'a;=1 "b", c', "'quoted", None, rules=SHORT)
    game.act("join", name="＋名前", entropy="-" + "a" * 20)
    game.play()
    return game


def test_every_field_of_format_1_has_a_column():
    fields = {name for data in types_of(1) for name in data.__struct_fields__}
    envelope = {"game", "version", "type", "time", "hash"}
    assert set(COLUMNS) == fields - {"rules"} | set(Rules.__struct_fields__) | envelope


def test_ndjson_and_parquet_hold_the_same_typed_rows(live, token, access, game, tmp_path):
    rows = ndjson(war("export", *access).stdout)
    assert places(by_game(rows)) == places(by_game(live.feed(token)[0]))
    ours = [row for row in rows if row["game"] == game.id]
    for row, event in zip(ours, game.events(), strict=True):
        data = {**event["data"].pop("rules", {}), **event["data"]}
        assert {name: row[name] for name in data} == data
        assert list(row) == list(COLUMNS)

    summary = json.loads(war("export", "-o", tmp_path / "all.PARQUET", "--json", *access).stdout)
    assert summary == {"events": len(rows), "format": "parquet", "cursor": live.feed(token)[1]}
    table = parquet.read_table(tmp_path / "all.PARQUET")
    assert str(table.schema.field("time").type) == "timestamp[ms, tz=UTC]"
    for stored, row in zip(table.to_pylist(), rows, strict=True):
        lists = {n: json.loads(stored[n] or "null") for n in COLUMNS if COLUMNS[n] == "json"}
        assert stored | lists == row | {"time": datetime.fromisoformat(row["time"])}


def test_text_in_a_csv_is_never_a_formula(access, game, tmp_path):
    assert war("export", "--names", "-o", tmp_path / "all.csv", *access).returncode == 0
    text = (tmp_path / "all.csv").read_text("utf-8")
    rows = [row for row in csv.DictReader(io.StringIO(text)) if row["game"] == game.id]
    assert [row["name"] for row in rows[1:5]] == ["'=1+1", 'a;=1 "b", c', "''quoted", "'＋名前"]
    assert rows[4]["entropy"] == "'-" + "a" * 20
    assert json.loads(rows[-1]["hands"]) == game.events()[-1]["data"]["hands"]


def test_what_is_played_between_two_pages_is_left_to_the_feed(live, token, client):
    running = live.create()
    running.play(rounds=1)
    before = places(running.events())
    newer = 0
    while newer <= 1000:
        newer += live.played().view()["version"]
    client.token = token

    def play_on(request):
        if "next" in request.url.params:
            running.send("play", running.host, rounds=1)

    client.http.event_hooks["request"] = [play_on]
    history = HistoryReader(client, names=False, page_size=1000)
    events = [json.loads(bytes(text)) for page in history.pages() for text in page]
    exported = [event for event in events if event["game"] == running.id]
    followed, _ = live.feed(token, history.cursor)
    assert places(exported) == before
    assert followed
    assert exported + followed == public(running.events())


def test_an_export_while_games_run_and_then_the_feed_give_each_event_once(
    live, token, access, tmp_path
):
    games, cursor = (
        [live.create(rules={"reshuffle": False})],
        ("--cursor-file", tmp_path / "cursor"),
    )

    def play_on():
        if not games[0].send("play", games[0].host, rounds=1).is_success:
            games.insert(0, live.create())
        live.played(rules={"max_rounds": 1})

    with meanwhile(play_on):
        exported = ndjson(war("export", "--nested", *cursor, *access).stdout)
    live.played(rules=SHORT)
    followed = ndjson(war("feed", "--no-follow", *cursor, *access).stdout)
    assert by_game(exported + followed) == by_game(live.feed(token)[0])


def test_it_is_the_way_back_after_the_feed_was_trimmed_and_games_were_archived(tmp_path):
    with Service(tmp_path, workers=1, partitions=2, feed_cap=5, archive_after=1) as service:
        token = service.token("feed")
        access = ("--url", service.url, "--token", token, "--cursor-file", tmp_path / "cursor")
        old = service.feed(token)[1]
        (tmp_path / "cursor").write_text(old)
        games = [service.played(rules=SHORT) for _ in range(4)]
        archive = tmp_path / "data" / "archive"
        eventually(lambda: all(list(archive.rglob(f"{game.id}*")) for game in games))
        eventually(lambda: len(service.feed(token)[0]) <= 10)

        refused = war("feed", *access)
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "Catch up with `war export`" in refused.stderr
        exported = ndjson(war("export", "--nested", *access).stdout)
        assert by_game(exported) == by_game([e for game in games for e in public(game.events())])
        new = service.create()
        assert ndjson(war("feed", "--no-follow", *access).stdout) == public(new.events())

        client = Client(service.url, token)
        history = HistoryReader(client, names=False)
        service.played(rules=SHORT)
        query = {"token": token, "params": {"cursor": history.cursor}}
        eventually(lambda: service.call("GET", "/v1/feed", **query).status_code == 410)
        with pytest.raises(Failure, match="Retention overtook the export"):
            list(history.pages())
        client.http.close()


def test_a_stopped_export_leaves_the_old_file_and_no_cursor(live, token, start, tmp_path):
    folder = tmp_path / "out"
    folder.mkdir()
    (folder / "all.csv").write_text("old")
    # It holds the draft's lock, so that the export cannot finish before it is stopped.
    with (folder / ".all.csv.part").open("w") as draft:
        fcntl.flock(draft, fcntl.LOCK_EX)
        flags = ("-o", folder / "all.csv", "--cursor-file", folder / "cursor")
        exporter = start(WAR, "export", *flags, env=environment(url=live.url, token=token))
        open_files = psutil.Process(exporter.pid).open_files
        eventually(lambda: any(file.path == draft.name for file in open_files()))
        exporter.terminate()
        assert exporter.wait(30) == 1
    assert {path.name for path in folder.iterdir()} == {"all.csv", ".all.csv.part"}
    assert (folder / "all.csv").read_text() == "old"


def test_without_pyarrow_it_names_the_extra_and_writes_nothing(access, tmp_path):
    script = "import sys; sys.modules['pyarrow'] = None; from service.cli.main import main; main()"
    command = [sys.executable, "-c", script, "export", "-o", tmp_path / "all.parquet", *access]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60)
    assert (done.returncode, list(tmp_path.iterdir())) == (1, [])
    assert "`parquet` extra" in done.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-o", "all.xls"], "Pass --format"),
        (["--nested", "--format", "csv"], "always flat"),
        (["--json"], "needs --output"),
        (["-o", "same", "--cursor-file", "./same"], "two files"),
    ],
)
def test_bad_usage_exits_2(access, flags, message):
    result = invoke("export", *flags, *access)
    assert result.exit_code == 2
    assert message in result.stderr


def test_a_page_is_freed_without_the_garbage_collector(live, token, game):
    client, replies = Client(live.url, token), []
    client.http.event_hooks["response"] = [lambda reply: replies.append(weakref.ref(reply))]
    gc.disable()
    try:
        with client.http:
            assert client.get("/v1/history")["events"]
        assert [reply() for reply in replies] == [None]
    finally:
        gc.enable()
