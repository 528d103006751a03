"""A node of release 19ad3aa and a node of today's code serve one store, as during an upgrade."""

from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest

from events.redis import keys
from tests.released import surface
from tests.released.pinned import Pinned, holds
from tests.support import release
from tests.support.api import ok, refusal
from tests.support.process import Service
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

RELEASE = "19ad3aa"
KEY = "one key for both of the nodes"
LOOP = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False, "max_rounds": 1500}}
"""A game that takes several appends to play."""


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    folder = tmp_path_factory.mktemp("both")
    with RedisServer(folder / "redis") as redis:
        settings = {"redis_url": redis.url, "workers": 1, "archive_url": folder / "archive"}
        with (
            Service(folder / "old", release.source(RELEASE), partitions=2, **settings) as old,
            Service(folder / "new", **settings) as new,
        ):
            yield old, new
    for node in (old, new):
        assert '"trace"' not in node.log.read_text()


@pytest.fixture(params=[1, -1], ids=["old first", "new first"])
def nodes(request, both):
    return both[:: request.param]


@pytest.fixture(scope="module")
def support(both):
    return both[0].token("support")


def on(node, game):
    game.api = node
    return game


def agreed(both, path, token=None):
    """The old node's reply, once the new node's has all of it."""

    def reply():
        old, new = (node.get(path, token) for node in both)
        return holds(new, old) and old

    return eventually(reply)


def test_only_the_old_node_runs_the_releases_code(both):
    old, new = (surface.http(node.get("/openapi.json")) for node in both)
    assert old == surface.http(Pinned(RELEASE).read("openapi.json")) != new


@pytest.mark.parametrize("format", [1, 2])
def test_a_game_is_played_in_turns_and_each_flip_is_repeated_on_the_other_node(both, nodes, format):
    game = nodes[0].create("Ann", None, format=format, rules={"max_rounds": 6})
    on(nodes[1], game).act("join", name="Bob")
    view, turns = on(nodes[0], game).deal()["game"], cycle([nodes[::-1], nodes])
    while not view["result"]:
        seat, key = view["waiting"][0], f"flip {view['version']}"
        first, again = (on(node, game).flip(seat, key=key) for node in next(turns))
        assert (again["events"], again["receipt"]) == (first["events"], first["receipt"])
        view = first["game"]
    assert agreed(both, game.path)["game"]["version"] == view["version"]
    assert nodes[0].war("archive").returncode == 0
    assert on(nodes[0], game).events() == on(nodes[1], game).events()
    for node in nodes:
        audit = on(node, game).audit()
        assert audit["verdict"] == "verified"
        assert {receipt["status"] for receipt in audit["receipts"]} == {"matches"}


def test_an_old_node_that_comes_to_a_new_store_unpacks_the_index_of_games(tmp_path):
    def found(node):
        return [game["id"] for game in node.get("/v1/games", name="Ann")["games"]]

    with (
        RedisServer(tmp_path / "redis") as redis,
        Service(tmp_path / "new", redis_url=redis.url, workers=1) as new,
    ):
        game = new.played(listed=True)
        eventually(lambda: redis.client.zlexcount(keys.INDEX("game_index", "live"), "[~", "+"))
        with Service(tmp_path / "old", release.source(RELEASE), redis_url=redis.url) as old:
            eventually(lambda: found(old) == [game.id])
            later = old.played(listed=True)
            eventually(lambda: found(old) == found(new) == [later.id, game.id])


def test_a_repeated_creation_makes_one_game_and_one_player(nodes):
    key = f"{KEY} {nodes[0].port}"
    order = {"seats": ["Ann", "Bob"]}
    first, again = (node.post("/v1/games", order, key=key) for node in nodes)
    assert (again["receipt"], again["tokens"]) == (first["receipt"], first["tokens"])
    first, again = (node.post("/v1/players", {"name": key[-20:]}, key=key) for node in nodes)
    assert (again["id"], again["token"]) == (first["id"], first["token"])
    reused = nodes[1].call("POST", "/v1/games", {"seats": ["Cy", "Di"]}, key=key)
    assert refusal(reused) == (422, "idempotency_key_reused")


@pytest.mark.parametrize("at_once", [1, 2], ids=["in turn", "at once"])
def test_a_long_play_is_played_once(both, nodes, at_once):
    game = nodes[0].create(**LOOP)

    def play(node):
        body = {"type": "play", "rounds": 1000}
        return eventually(
            lambda: (
                (reply := node.call("POST", f"{game.path}/actions", body, game.host, KEY))
                and reply.status_code != 503
                and ok(reply)
            )
        )

    with ThreadPoolExecutor(at_once) as pool:
        first, again = pool.map(play, nodes)
    assert again["receipt"] == first["receipt"]
    view = agreed(both, game.path)["game"]
    assert (view["version"], view["round"]) == (first["receipt"]["version"], 1001)
    assert on(nodes[1], game).audit([first["receipt"]])["verdict"] == "consistent"


def test_a_dispute_is_ruled_on_the_other_node_and_the_standings_follow(both, nodes, support):
    def standings_count(games):
        def counted():
            rows = agreed(both, "/v1/standings")["standings"]
            return [row["games"] for row in rows if row["name"] in names] == [games] * 2

        eventually(counted)

    names = [f"{name} {nodes[0].port}" for name in ("Ann", "Bob")]
    players = [node.register(name) for node, name in zip(nodes, names, strict=True)]
    game, _ = (node.match(*players, rules={"max_rounds": 5}) for node in nodes)
    standings_count(2)

    complaint = {"claim": "Unfair.", "receipts": game.receipts}
    opening = (f"{game.path}/disputes", complaint, game.seats[0])
    first, again = (node.post(*opening, KEY)["dispute"] for node in nodes)
    assert again["id"] == first["id"]
    assert nodes[1].call("POST", *opening).status_code == 409

    path = f"/v1/disputes/{first['id']}"
    for order, outcome, games in ((nodes[::-1], "void", 1), (nodes, "stands", 2)):
        for node in order:
            node.post(f"{path}/ruling", {"outcome": outcome, "reason": "So."}, support, outcome)
        assert agreed(both, game.path)["game"]["voided"] == (outcome == "void")
        standings_count(games)
    for node in nodes:
        dispute = node.get(path, support)["dispute"]
        assert [ruling["outcome"] for ruling in dispute["rulings"]] == ["void", "stands"]
        assert (dispute["claim"], dispute["audit"]["verdict"]) == ("Unfair.", "verified")
    agreed(both, "/v1/journal", support)


def disputed(node, name, support):
    """A game of this person's, and the path of a dispute by their opponent."""
    game = node.played(name, "Bob", rules={"max_rounds": 3})
    opened = node.post(f"{game.path}/disputes", {"claim": "Unfair."}, game.seats[1])
    return game, f"/v1/disputes/{opened['dispute']['id']}"


def test_the_new_node_erases_the_notices_that_the_old_erase_leaves(both, support):
    old, new = both
    paths = [disputed(new, name, support)[1] for name in ("Hildegard", "Wilhelmina")]

    def rule(path, notice):
        new.post(f"{path}/ruling", {"outcome": "void", "reason": "So.", "notice": notice}, support)

    def notices(path):
        return [ruling["notice"] for ruling in new.get(path, support)["dispute"]["rulings"]]

    rule(paths[0], "Hildegard cheated.")
    rule(paths[1], "Wilhelmina cheated.")
    old.war("erase", "--name", "Hildegard", check=True)
    eventually(lambda: notices(paths[0]) == [None])
    assert notices(paths[1]) == ["Wilhelmina cheated."]


def test_the_new_node_erases_an_erased_name_that_the_old_node_has_stored(both, support):
    old, new = both
    _, path = disputed(new, "Kunigunde", support)
    new.war("erase", "--name", "Kunigunde", check=True)
    for reason in ("Nobody cheated.", "Kunigunde cheated."):
        old.post(f"{path}/ruling", {"outcome": "stands", "reason": reason}, support)

    def reasons():
        return [ruling["reason"] for ruling in old.get(path, support)["dispute"]["rulings"]]

    eventually(lambda: reasons() == ["Nobody cheated.", None])


def test_a_read_model_that_the_old_rebuild_deletes_never_answers_wrongly(both):
    def past():
        reply = new.call("GET", "/v1/standings?at=2100-01-01T00:00:00Z&name=Ottokar")
        return reply.status_code != 503 and ok(reply)

    old, new = both
    old.match(old.register("Ottokar"), old.register("Ludmilla"), rules={"max_rounds": 3})
    eventually(lambda: eventually(past)["standings"][0]["games"] == 1)
    old.war("rebuild", check=True)
    assert eventually(past)["standings"][0]["games"] == 1


def test_neither_doctor_finds_anything_in_what_both_wrote(both):
    for node in both:
        assert node.war("doctor").stdout == "No problem was found.\n"
