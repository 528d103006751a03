"""docs/upgrading.md, carried out on two nodes of release 19ad3aa while people play."""

import itertools
import json
import secrets
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import httpx
import pytest

from service import __version__
from tests.faults.servers import steady_port
from tests.support import release
from tests.support.api import Api
from tests.support.process import Service
from tests.support.redis_server import RedisServer
from tests.support.results_log import Reader
from tests.support.waiting import eventually

RELEASE = "19ad3aa"


class Balanced(Api):
    """Sends each request to the next node, and repeats one that got no answer or a 503."""

    def __init__(self, http, nodes):
        self.http, self._urls = http, itertools.cycle([node.url for node in nodes])

    def call(self, method, path, body=None, token=None, key=None, **options):
        key = key or (secrets.token_hex(16) if method == "POST" else None)

        def answered():
            with suppress(httpx.TransportError):
                reply = Api.call(self, method, next(self._urls) + path, body, token, key, **options)
                return reply.status_code != 503 and reply

        return eventually(answered, 60)


class Club:
    """Two registered players who flip by hand, and dispute each game. Every other one is voided."""

    def __init__(self, api, name, support):
        self._api, self._support = api, support
        self.players = [api.register(f"{name} {seat}") for seat in "AB"]
        self.games, self.voided = [], set()

    def play_until(self, stop):
        while not stop.is_set():
            self._play()
            time.sleep(0.1)

    def _play(self):
        game = self._api.create(None, None, format=2, rules={"max_rounds": 3})
        for player in self.players:
            game.act("join", player["token"])
        view = game.deal()["game"]
        while not view["result"]:
            view = game.flip(view["waiting"][0])["game"]
        opened = self._api.post(f"{game.path}/disputes", {"claim": "Unfair."}, game.seats[0])
        ruling = {"outcome": "void" if len(self.games) % 2 else "stands", "reason": "So."}
        self._api.post(f"/v1/disputes/{opened['dispute']['id']}/ruling", ruling, self._support)
        if ruling["outcome"] == "void":
            self.voided.add(game.id)
        self.games.append(game)


@pytest.fixture
def nodes(tmp_path, receiver):
    with RedisServer(tmp_path / "redis") as redis, ExitStack() as stack:
        settings = {"redis_url": redis.url, "workers": 1, "archive_url": tmp_path / "archive"}
        settings |= {"partitions": 2, "webhook_hosts": f"127.0.0.1:{receiver.port}"}
        nodes = [
            Service(tmp_path / name, release.source(RELEASE), port=steady_port(), **settings)
            for name in "ab"
        ]
        yield [stack.enter_context(node) for node in nodes]
    for node in nodes:
        assert '"trace"' not in node.log.read_text()


def replace(node, source):
    assert node.stop() == 0
    node.source = source
    node.start()
    assert node.get("/readyz") == {"status": "ok"}
    assert node.get("/v1/service").get("version") == (None if source else __version__)


def status(node):
    return json.loads(node.war("upgrade", "status", "--json", check=True).stdout)


def test_two_nodes_roll_forward_and_back_and_nothing_is_lost(nodes, receiver):
    admin, stop = nodes[0].token("admin"), threading.Event()
    receiver.subscribe(nodes[0], admin, types=["game_ended", "dispute_ruled"])
    with httpx.Client(trust_env=False, timeout=60) as http, ThreadPoolExecutor() as pool:
        api = Balanced(http, nodes)
        clubs = [Club(api, name, admin) for name in ("Oak", "Elm")]
        playing = [pool.submit(club.play_until, stop) for club in clubs]

        def play_on():
            enough = [len(club.games) + 2 for club in clubs]
            eventually(
                lambda: (
                    any(each.done() for each in playing)
                    or all(len(club.games) >= n for club, n in zip(clubs, enough, strict=True))
                ),
                60,
            )

        try:
            for source, node in itertools.product([None, release.source(RELEASE)], nodes):
                play_on()
                replace(node, source)
            play_on()
        finally:
            stop.set()
        for each in playing:
            each.result()

        # The old release is back on both nodes. One more step lets each release check it all.
        replace(nodes[1], None)
        games = [game for club in clubs for game in club.games]
        for game in games:
            audit = game.audit()
            assert audit["verdict"] == "verified"
            assert {receipt["status"] for receipt in audit["receipts"]} == {"matches"}
            assert game.view()["voided"] == any(game.id in club.voided for club in clubs)

    counted = {
        player["id"]: len(club.games) - len(club.voided)
        for club in clubs
        for player in club.players
    }
    for node in nodes:
        eventually(lambda node=node: games_by_player(node) == counted)
        assert node.war("doctor").stdout == "No problem was found.\n"
    entries = nodes[1].get("/v1/journal", admin, limit=1000)["entries"]
    types = Counter(entry["type"] for entry in entries)
    assert (types["dispute_opened"], types["dispute_ruled"]) == (len(games), len(games))
    eventually(lambda: Reader(nodes[1]).size >= 2 * len(games))
    logged = Counter(entry["type"] for entry in Reader(nodes[1]).entries())
    assert logged == {"result": len(games), "ruling": len(games)}
    due = set(itertools.product(["game_ended", "dispute_ruled"], [game.id for game in games]))
    eventually(lambda: {(m["type"], m["data"]["game"]["id"]) for m in receiver.received} == due)
    assert len({message["id"] for message in receiver.received}) == len(due)


def games_by_player(node):
    return {row["id"]: row["games"] for row in node.get("/v1/standings")["standings"]}


def test_finishing_waits_for_the_last_old_node_and_then_keeps_the_old_release_out(nodes, tmp_path):
    new, last = nodes
    game = new.played("山田太郎", "Bob", listed=True)
    eventually(lambda: new.get("/v1/games", search="山田")["games"])
    replace(new, None)
    refused = new.war("upgrade", "finish")
    assert (refused.returncode, "older release is running" in refused.stderr) == (1, True)
    before = status(new)
    assert (before["finished"], before["can_roll_back"]) == (False, True)
    assert before["older_node_seen_at"]
    new.war("backup", tmp_path / "before", check=True)

    replace(last, None)
    new.war("upgrade", "finish", check=True)
    after = status(new)
    assert (after["finished"], after["can_roll_back"], after["format"]) == (True, False, 3)
    assert [each["id"] for each in new.get("/v1/games", search="太郎")["games"]] == [game.id]
    new.war("backup", tmp_path / "after", check=True)

    old = Service(tmp_path / "old", release.source(RELEASE), **{**new.settings, "port": 0})
    for command in (["serve"], ["erase", "--name", "Ann"], ["backup", tmp_path / "by-old"]):
        refused = old.war(*command)
        assert (refused.returncode, "Upgrade `war`" in refused.stderr) == (1, True)

    back = Service(tmp_path / "back", release.source(RELEASE), workers=1)
    assert "a newer `war` wrote it" in back.war("restore", tmp_path / "after").stderr
    Service(back.folder).war("restore", tmp_path / "before", check=True)
    with back:
        assert (
            back.get(f"{game.path}/record")["events"] == last.get(f"{game.path}/record")["events"]
        )
