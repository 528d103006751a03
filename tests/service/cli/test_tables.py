"""The tables of `war export`: against the service's own answers, and added to day by day."""

import json
import shutil
from collections import Counter
from contextlib import closing, contextmanager

import duckdb
import pytest

from service.cli.client.analytics.exporter import USUAL_TABLES
from tests.support.process import Service, environment, war
from tests.support.redis_server import RedisServer
from tests.support.terminal import ROOT, SHORT, invoke, meanwhile, ndjson

TAGS = {"league": "=Zoë's"}


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """A service with games of every kind."""
    folder = tmp_path_factory.mktemp("club")
    with (
        RedisServer(folder / "redis", appendfsync="no") as server,
        Service(folder, redis_url=server.url, workers=1, partitions=2) as service,
    ):
        service.redis, service.admin = server.client, service.token("admin")
        service.env = environment(url=service.url, token=service.token("feed"))
        service.players = ann, bob, zoe = [service.register(n) for n in ("Ann", "Bob", "Zoë")]
        service.games = games = [service.match(ann, bob), service.match(zoe, ann, bob, format=2)]
        for war_rule in ("tied", "everyone", "any_match"):
            rules = {"war": war_rule, "war_cards": 5, "max_rounds": 40}
            games.append(service.played(*"ABCDEFGH", rules=rules))
        games.append(service.match(ann, zoe, rules={"max_rounds": 2}))
        games.append(service.match(ann, bob, hands=["AS", "AH"]))
        tagged = {"tags": TAGS, "rules": SHORT, "token": service.admin}
        games.append(service.played("Cy", {"bot": True}, **tagged))
        for flips in (0, 1):
            games.append(game := service.create("Di", "Ed"))
            game.play(rounds=3)
            for _ in range(flips):
                game.flip(1)
            game.act("resign", game.seats[0])
        games += [service.create("Fay", None) for _ in range(2)]
        games[-1].act("cancel", games[-1].host)
        games += [service.create() for _ in range(2)]
        games[-1].play(rounds=2)
        games[-1].flip(0)
        games[0].rule("void", service.admin)
        yield service


def export(service, *flags):
    done = war("export", *flags, env=service.env)
    assert done.returncode == 0, done.stderr
    return done.stdout


def add_to(service, folder, *flags):
    return json.loads(export(service, "--into", folder, "--json", *flags))


@contextmanager
def querying(folder):
    """DuckDB, with the views of the example."""
    with closing(duckdb.connect()) as database:
        database.execute(f"SET VARIABLE folder = '{folder}'")
        database.execute((ROOT / "examples/tables.sql").read_text())
        yield lambda query: database.sql(query).to_arrow_table().to_pylist()


def assert_agrees(service, folder):
    """With itself, the statistics and the standings."""
    # The first page of the history brings the projections up to date.
    service.get("/v1/history", service.admin)
    stats = service.get("/v1/stats")
    with querying(folder) as ask:
        assert ask(
            "SELECT count(*) games_ended, sum(rounds)::INT rounds, sum(war_rounds)::INT war_rounds "
            "FROM games WHERE counted"
        ) == [{name: stats[name] for name in ("games_ended", "rounds", "war_rounds")}]
        assert ask(
            "SELECT count(*) rounds, count(*) FILTER (wars > 0) war_rounds "
            "FROM rounds JOIN games USING (game) WHERE counted"
        ) == [{name: stats[name] for name in ("rounds", "war_rounds")}]
        endings = Counter(row["reason"] for row in ask("FROM games WHERE counted"))
        assert endings == stats["endings"]
        wins = (
            "count(*) FILTER (outcome = 'win') wins FROM players JOIN games USING (game) "
            "WHERE players.counted GROUP BY ALL ORDER BY ALL"
        )
        assert ask(f"SELECT seat_count, seat, count(*) games, {wins}") == stats["wins_by_seat"]
        assert ask(f"SELECT seat_count, aces, count(*) hands, {wins}") == [
            row for row in stats["wins_by_aces"] if row["hands"]
        ]
        tallies = ask(
            "SELECT player id, count(*) FILTER (outcome = 'win') wins, "
            "count(*) FILTER (outcome = 'loss') losses, count(*) FILTER (outcome = 'draw') draws, "
            "sum(wars_won)::INT wars_won FROM players WHERE counted AND player IS NOT NULL "
            "GROUP BY ALL ORDER BY wins DESC, losses, id"
        )
        standings = service.get("/v1/standings")["standings"]
        assert tallies == [{name: row[name] for name in tallies[0]} for row in standings]
        assert ask("SELECT game, version, hash FROM games ORDER BY ALL") == ask(
            "SELECT game, version, hash FROM events WHERE type = 'game_ended' ORDER BY ALL"
        )
        assert (
            ask("SELECT count(*) n FROM events WHERE type = 'card_flipped' AND game IN "
                "(SELECT game FROM games)")
            == ask("SELECT sum(flips)::INT n FROM rounds")
            == ask("SELECT sum(flips)::INT n FROM players")
        )  # fmt: skip


def assert_same(one, other):
    with querying(one) as ask, querying(other) as ask_other:
        for table in USUAL_TABLES:
            assert ask(f"FROM {table} ORDER BY ALL") == ask_other(f"FROM {table} ORDER BY ALL")


def test_each_row_says_what_the_games_own_routes_say(club):
    games, rounds = (ndjson(export(club, "--table", table)) for table in ("games", "Rounds"))
    players = ndjson(export(club, "--table", "players", "--names"))
    assert len(games) == len({row["game"] for row in games}) == len(club.games)
    assert {row["status"] for row in games} == {"open", "ready", "playing", "ended"}
    for game in club.games:
        (row,), own_rounds, seats = (
            [row for row in table if row["game"] == game.id] for table in (games, rounds, players)
        )
        view, events = game.view(), game.events()
        view |= view["rules"] | (view["result"] or {"reason": None, "winner": None})
        shared = view.keys() & row.keys()
        assert {"reason", "winner", "preset", "voided", "tags", "status", "ended_at"} <= shared
        assert {name: row[name] for name in shared} == {name: view[name] for name in shared}

        flips = [event["data"] for event in events if event["type"] == "card_flipped"]
        assert [each["round"] for each in own_rounds] == sorted({flip["round"] for flip in flips})
        assert row["rounds"] == len(own_rounds)
        collected = [event for event in events if event["type"] == "pile_collected"]
        for event in collected[:12] + collected[-3:]:
            number = event["data"]["round"]
            each, then = own_rounds[number - 1], game.view(version=event["version"])
            assert (each["winner"], each["ended_at"]) == (event["data"]["seat"], event["time"])
            assert each["counts"] == [s["hand_count"] + s["discard_count"] for s in then["seats"]]
            first = {f["seat"]: f["card"] for f in reversed(flips) if f["round"] == number}
            assert each["cards"] == [first.get(seat) for seat in range(row["seat_count"])]

        fields = ("seat", "name", "kind", "player")
        assert [[seat[name] for name in fields] for seat in seats] == [
            [seat[name] for name in fields] for seat in view["seats"] if seat["kind"]
        ]
        if view["result"]:
            assert [seat["place"] for seat in seats] == [
                seat["place"] for seat in view["seats"] if seat["kind"]
            ]
    assert [row["tags"] for row in games if row["tags"]] == [TAGS]
    assert {"win", "loss", "draw", None} == {seat["outcome"] for seat in players}
    assert sum(seat["out_reason"] == "resigned" for seat in players) == 2


def test_format_2s_fields_are_columns_only_when_asked_for(club, tmp_path):
    asked = ndjson(export(club, "--all-columns"))
    added = ["tags", "reserved", "resign_commitment", "secret"]
    assert [list(row) for row in ndjson(export(club))[:1]] == [list(asked[0])[: -len(added)]]
    assert list(asked[0])[-len(added) :] == added
    assert [row["tags"] for row in asked if row["tags"]] == [TAGS]
    followed = ndjson(war("feed", "--no-follow", "--flat", "--all-columns", env=club.env).stdout)
    assert sorted(map(json.dumps, followed)) == sorted(map(json.dumps, asked))


def test_a_daily_job_adds_only_what_is_new_and_hears_of_a_later_void(club, tmp_path):
    daily, (ann, bob, _) = tmp_path / "daily", club.players
    add_to(club, daily)
    assert_agrees(club, daily)
    first = {path: path.read_bytes() for path in daily.glob("*/*")}

    running = club.games[-1]
    before = running.view()["version"]
    running.play()
    new = club.match(ann, bob, rules=SHORT)
    new.rule("void", club.admin)
    club.games[0].rule("stands", club.admin)
    club.games[1].rule("void", club.admin)
    club.games[2].rule("stands", club.admin)
    ended = [running.view(), new.view()]
    added = add_to(club, daily)
    assert {table: added[table] for table in USUAL_TABLES} == {
        "events": sum(view["version"] for view in ended) - before,
        "games": 2 + 2,
        "rounds": sum(view["result"]["rounds"] for view in ended),
        "players": 2 + 2 + 2 + 3,
    }
    assert added["files"] == [str(daily / table / "000002.parquet") for table in USUAL_TABLES]
    assert {path: path.read_bytes() for path in first} == first
    assert_agrees(club, daily)
    assert add_to(club, daily)["files"] == []

    # As if a run had been killed between its files and its bookmark.
    bookmark = (daily / "export.json").read_text()
    club.played(rules=SHORT)
    with meanwhile(lambda: club.played(rules={"max_rounds": 1})):
        add_to(club, daily)
        (daily / "export.json").write_text(bookmark, "utf-16")
        add_to(club, daily)
        add_to(club, tmp_path / "begun while games ran")
    for folder in ("daily", "begun while games ran", "whole"):
        add_to(club, tmp_path / folder)
        assert_same(daily, tmp_path / folder)
    assert_agrees(club, daily)


def test_each_ruling_has_one_row_however_many_runs_there_are(club, tmp_path):
    add_to(club, tmp_path / "alone", "--table", "rulings")
    add_to(club, tmp_path / "with games", "--table", "rulings,games")
    game = club.played(rules=SHORT)
    for outcome in ("stands", "void"):
        game.rule(outcome, club.admin)
    entries = club.get("/v1/journal", club.admin, type="dispute_ruled")["entries"]
    rows = ndjson(export(club, "--table", "rulings"))
    assert [(row["version"], row["hash"]) for row in rows] == [
        (entry["version"], entry["hash"]) for entry in entries
    ]
    (dispute,) = club.get(f"{game.path}/disputes", club.admin)["disputes"]
    assert [row | {"version": 0, "hash": ""} for row in rows[-2:]] == [
        {
            "version": 0,
            "time": ruling["time"],
            "game": game.id,
            "dispute": dispute["id"],
            "outcome": ruling["outcome"],
            "voided": ruling["outcome"] == "void",
            "actor_role": "admin",
            "actor_id": ruling["actor"]["id"],
            "hash": "",
        }
        for ruling in dispute["rulings"]
    ]
    for folder in (tmp_path / "alone", tmp_path / "with games"):
        assert [add_to(club, folder)["rulings"] for _ in range(2)] == [2, 0]
        kept = duckdb.sql(f"SELECT hash FROM '{folder}/rulings/*.parquet' ORDER BY version")
        assert kept.fetchall() == [(row["hash"],) for row in rows]


def test_a_folder_refuses_a_run_that_would_spoil_it(club, tmp_path):
    def refused(*flags):
        before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
        done = war("export", "--into", tmp_path, *flags, env=club.env)
        assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before
        return f"{done.returncode} {done.stderr}"

    add_to(club, tmp_path, "--table", "games", "--format", "csv")
    game = club.played(rules=SHORT)
    assert add_to(club, tmp_path)["games"] == 1
    assert "was begun with --table games --format csv." in refused("--format", "parquet")

    bookmark = tmp_path / "export.json"
    sound = bookmark.read_text()
    bookmark.unlink()
    assert "does not know of" in refused("--table", "games", "--format", "csv")
    bookmark.write_text(sound[:50])
    assert "cannot be read as an export's bookmark: it is cut short" in refused()
    bookmark.write_text(sound.replace('"ruling": "', '"ruling": "0'))
    assert "has lost rulings" in refused()

    bookmark.write_text(sound)
    club.played(rules=SHORT)
    club.get("/v1/history", club.admin)
    for feed in club.redis.scan_iter("war:*:feed"):
        club.redis.xtrim(feed, 1, approximate=False)
    assert refused().startswith(f"1 Error: Nothing can be added to {tmp_path}, which is as it was.")
    assert "Retention has dropped" in refused()

    # A new folder is the way back. A game with an event missing is named, and gets no row.
    shutil.rmtree(tmp_path)
    club.redis.xdel(next(club.redis.scan_iter(f"war:*:game:{game.id}")), "6-0")
    done = war("export", "--into", tmp_path, env=club.env)
    assert (done.returncode, done.stderr.count("is damaged")) == (1, 1)
    with querying(tmp_path) as ask:
        assert ask(f"FROM games WHERE game = '{game.id}'") == []
        assert len(ask(f"FROM events WHERE game = '{game.id}'")) == 5
        assert len(ask("FROM games")) > len(club.games) - 3


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--table seats", "'seats' is not one of"),
        ("--table games,rounds", "A file holds one table"),
        ("--table games --names", "--names is for"),
        ("--table games --nested", "for the table of events"),
        ("--bom", "--bom is for CSV"),
        ("--into out --names", "--into goes with none"),
    ],
)
def test_bad_usage_exits_2(flags, message):
    result = invoke("export", *flags.split())
    assert result.exit_code == 2
    assert message in result.stderr
