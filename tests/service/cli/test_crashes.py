"""Every reader of the feed is killed again and again while games run, and none miscounts."""

import json
import random
import sqlite3
import subprocess
import time
from contextlib import closing, suppress

import duckdb
import httpx
import psutil

from tests.service.api.test_standings import FIELDS, tallies_from
from tests.support.api import Api, ok, public
from tests.support.process import Service, environment
from tests.support.terminal import by_game, example, meanwhile
from tests.support.waiting import eventually

KILLS = 4


class Stubborn(Api):
    """Sends a request again, under the same key, when its worker was killed."""

    def call(self, method, path, body=None, token=None, key=None, **options):
        key = key or random.randbytes(16).hex()

        def attempt():
            with suppress(httpx.TransportError):
                return [Api.call(self, method, path, body, token, key, **options)]

        return eventually(attempt, 60)[0]


def stored_by_the_group(path):
    with closing(sqlite3.connect(path, timeout=60)) as database, suppress(sqlite3.OperationalError):
        return [json.loads(text) for (text,) in database.execute("SELECT event FROM events")]
    return []


def test_the_tables_and_the_standings_equal_the_records(tmp_path, start):
    table, shared = tmp_path / "war.duckdb", tmp_path / "group.sqlite"
    with Service(tmp_path, partitions=4, workers=2) as service:
        api, token = Stubborn(service.http), service.token("feed")
        env = environment(url=service.url, token=token)
        ok(api.call("PUT", "/v1/feed/groups/crashing", {"ack_seconds": 1}, token))
        players, games = [api.register(f"Player {number}") for number in range(5)], []

        def play():
            seated = random.sample(players, random.randint(2, 4))
            games.append(api.match(*seated, rules={"max_rounds": random.randint(1, 30)}))

        def is_writing():
            """DuckDB's log grows with each commit."""
            log = table.with_suffix(".duckdb.wal")
            size = log.stat().st_size if log.exists() else 0
            sizes.add(size)
            return len(sizes) > 3

        with meanwhile(play):
            for _ in range(KILLS):
                sizes, stored = set(), len(stored_by_the_group(shared))
                consumers = [
                    start(*example("duckdb_consumer"), table, env=env),
                    start(*example("group_consumer"), "crashing", shared, env=env),
                ]
                eventually(is_writing, 60)
                eventually(lambda stored=stored: len(stored_by_the_group(shared)) > stored, 60)
                for victim in [*consumers, *service.workers()]:
                    time.sleep(random.uniform(0, 0.03))
                    with suppress(psutil.NoSuchProcess):
                        victim.kill()
                assert [consumer.wait() for consumer in consumers] == [-9, -9]

        expected = by_game([event for game in games for event in public(game.events())])
        assert len({game.id.partition("-")[0] for game in games}) > 1

        start(*example("group_consumer"), "crashing", shared, env=env)
        subprocess.run([*example("duckdb_consumer"), table, "--no-follow"], env=env, check=True)
        with closing(duckdb.connect(str(table))) as database:
            query = "SELECT game, version, hash FROM events ORDER BY game, rowid"
            rows = database.execute(query).fetchall()
        assert rows == [(event["game"], event["version"], event["hash"]) for event in expected]

        def is_drained():
            group = api.get("/v1/feed/groups/crashing", token)
            return (group["lag"], group["pending"]) == (0, 0)

        eventually(is_drained, 60)
        stored = stored_by_the_group(shared)
        assert sorted(stored, key=lambda event: (event["game"], event["version"])) == expected

        eventually(lambda: api.get("/v1/standings")["checkpoint"]["lag"] == 0)
        rows = api.get("/v1/standings")["standings"]
        assert {row["id"]: {f: row[f] for f in FIELDS} for row in rows} == tallies_from(games)
        assert api.get("/v1/stats")["games_ended"] == len(games)
