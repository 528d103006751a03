import asyncio
import json
import re
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from statistics import mean

import duckdb
import pytest
import redis
from faststream.redis import RedisBroker, StreamSub

from tests.support.api import ok, public
from tests.support.process import Service, environment, war
from tests.support.redis_server import RedisServer
from tests.support.terminal import ROOT, SHORT, example, ndjson
from tests.support.waiting import eventually


def run(name, *arguments, env):
    command = [*example(name), *arguments]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)


def sql(name):
    return (ROOT / "examples" / f"{name}.sql").read_text()


@pytest.fixture(scope="module")
def outside(tmp_path_factory):
    """A service on a Redis that other clients can reach, with the user that the docs give."""
    folder = tmp_path_factory.mktemp("outside")
    with (
        RedisServer(folder / "redis", appendfsync="no") as server,
        Service(folder, redis_url=server.url, workers=1) as service,
    ):
        command = re.search(r"^ACL SETUSER .*", (ROOT / "docs/groups.md").read_text(), re.MULTILINE)
        server.client.execute_command(*command[0].split())
        service.redis, service.feed_token = server.client, service.token("feed")
        service.analytics_url = f"redis://analytics:PASSWORD@127.0.0.1:{server.port}"
        yield service


def test_a_table_that_starts_from_an_export_answers_as_the_records_do(outside, tmp_path):
    env = environment(url=outside.url, token=outside.feed_token)
    table, export, cursor = tmp_path / "war.duckdb", tmp_path / "all.parquet", tmp_path / "cursor"
    games = [outside.played() for _ in range(3)]
    left_out = [outside.played(rules=SHORT), outside.played(hands=["AS", "2C"]), outside.create()]
    left_out[-1].deal()
    left_out[-1].act("resign", left_out[-1].seats[0])
    left_out.append(outside.played("Cy", {"bot": True}, format=2, rules=SHORT))
    flags = ("--all-columns", "--names", "--cursor-file", cursor)
    assert war("export", "-o", export, *flags, env=env).returncode == 0
    games += [outside.played() for _ in range(2)]
    left_out.append(outside.played("Cy", {"bot": True}, format=2, rules=SHORT))
    assert war("export", "-o", tmp_path / "end.parquet", "--all-columns", env=env).returncode == 0
    with closing(duckdb.connect(str(table))) as database:
        database.execute("CREATE TABLE events (game TEXT, version INTEGER, hash TEXT, card TEXT)")
    for _ in range(2):
        done = run("duckdb_consumer", table, "--no-follow", "--start-from", export, cursor, env=env)
        assert done.returncode == 0, done.stderr

    ends = [game.events()[-1]["data"] for game in games]
    ends = [end for end in ends if end["reason"] == "last_player"]
    aces = [[sum(card[0] == "A" for card in hand) for hand in end["hands"]] for end in ends]
    hands = Counter(count for pair in aces for count in pair)
    wins = Counter(pair[end["winner"]] for pair, end in zip(aces, ends, strict=True))
    with closing(duckdb.connect(str(table))) as database:
        kept, exported = (
            database.sql(f"FROM {source} ORDER BY game, version").to_arrow_table()
            for source in ("events", f"'{tmp_path}/end.parquet'")
        )
        assert kept.to_pylist() == exported.to_pylist()
        database.execute(sql("games"))
        ((count,),) = database.execute("SELECT count(*) FROM events").fetchall()
        (length,) = database.execute(sql("game_length")).fetchall()
        worth = database.execute(sql("four_aces")).fetchall()
    assert count == sum(game.view()["version"] for game in games + left_out)
    assert length[:2] == (len(ends), pytest.approx(mean(e["rounds"] for e in ends), abs=0.051))
    assert worth == [
        (n, hands[n], pytest.approx(wins[n] / hands[n], abs=0.001)) for n in sorted(hands)
    ]


def test_the_documented_acl_allows_nothing_but_reading_the_feed_in_a_group(outside):
    game = outside.create()
    game.deal()
    ok(outside.call("PUT", "/v1/feed/groups/acl", token=outside.feed_token))
    client, feed = redis.Redis.from_url(outside.analytics_url, protocol=2), "war:{0}:feed"
    assert client.xreadgroup("acl", "one", {feed: ">"}, count=1)

    others = set(outside.redis.scan_iter()) - {feed.encode()}
    stream = f"war:{{0}}:game:{game.id}"
    assert stream.encode() in others
    for command in [
        *(("XREADGROUP", "GROUP", "acl", "one", "STREAMS", key, "0") for key in others),
        ("XRANGE", stream, "-", "+"),
        ("GET", f"war:{{0}}:snapshot:{game.id}"),
        ("KEYS", "*"),
        ("EVAL", "return 1", 0),
        ("XADD", feed, "*", "event", "{}"),
        ("XDEL", feed, "1-1"),
        ("XTRIM", feed, "MAXLEN", 0),
        ("XGROUP", "DESTROY", feed, "acl"),
        ("DEL", feed),
    ]:
        with pytest.raises(redis.exceptions.NoPermissionError):
            client.execute_command(*command)


def test_a_plain_redis_client_gets_the_public_events_and_sees_a_loss(outside, start, tmp_path):
    token, output = outside.feed_token, tmp_path / "events"
    ok(outside.call("PUT", "/v1/feed/groups/plain", {"cursor": outside.feed(token)[1]}, token))
    arguments = (outside.analytics_url, "plain", "0", tmp_path / "last")
    game = outside.create()
    game.play(rounds=3)
    with output.open("w") as file:
        consumer = start(*example("redis_consumer"), *arguments, stdout=file)

    def has_handled_all():
        group = outside.get("/v1/feed/groups/plain", token)
        return (group["lag"], group["pending"]) == (0, 0)

    eventually(has_handled_all)
    assert ndjson(output.read_text()) == public(game.events())
    consumer.kill()
    consumer.wait()

    outside.played(rules=SHORT)
    outside.redis.xtrim("war:{0}:feed", 2, approximate=False)
    for _ in range(2):
        stopped = run("redis_consumer", *arguments, env=environment())
        assert (stopped.returncode, stopped.stdout) == (1, "")
        assert "Retention dropped events" in stopped.stderr

    outside.redis.delete("war:{0}:feed")
    outside.redis.xgroup_create("war:{0}:feed", "plain", 0, mkstream=True)
    outside.create()
    stopped = run("redis_consumer", *arguments, env=environment())
    assert (stopped.returncode, stopped.stdout) == (1, "")
    assert "A restore or a failover lost events" in stopped.stderr


def test_faststream_reads_the_feed_as_the_documented_user(outside):
    token, received = outside.feed_token, []
    ok(outside.call("PUT", "/v1/feed/groups/fast", {"cursor": "now"}, token))
    expected = public(outside.played(rules=SHORT).events())
    broker = RedisBroker(outside.analytics_url, logger=None)

    @broker.subscriber(stream=StreamSub("war:{0}:feed", group="fast", consumer="one"))
    async def handle(entry: dict):
        received.append(json.loads(entry["event"]))

    async def read():
        async with broker, asyncio.timeout(20):
            await broker.start()
            while len(received) < len(expected):
                await asyncio.sleep(0.02)

    # Playwright keeps an event loop of its own running in the main thread.
    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, read()).result()
    assert received == expected
    group = outside.get("/v1/feed/groups/fast", token)
    assert (group["lag"], group["pending"]) == (0, 0)
