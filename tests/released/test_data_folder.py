"""A data folder that commit 5d91ca9 wrote, under today's `war serve`. It is never written again."""

import json
import tarfile
from pathlib import Path

import pytest

from events.redis import topology
from events.redis.client import RedisClient
from service.runtime.embedded_redis.process import EmbeddedRedis
from tests.support.app import App
from tests.support.process import Service
from tests.support.waiting import eventually

PINNED = Path(__file__).with_name("5d91ca9")
KEPT = json.loads((PINNED / "kept.json").read_text("utf-8"))
GAMES, FEED_TOKEN = KEPT["games"], KEPT["tokens"]["feed"]


def unpack(folder):
    with tarfile.open(PINNED / "data.tar.gz") as packed:
        packed.extractall(folder, filter="data")
    return Service(folder)


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    """Started twice, so that what the first start wrote is opened too. Tests only read it."""
    with unpack(tmp_path_factory.mktemp("upgraded")) as service:
        service.stop()
        yield service.start()


def holds(now, then):
    """Whether all that a reply had is still in it. Newer fields may stand beside."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


@pytest.mark.parametrize("name", GAMES)
def test_a_game_is_as_it_was_and_its_receipts_match(upgraded, name):
    game, path = GAMES[name], f"/v1/games/{GAMES[name]['id']}"
    assert upgraded.get(f"{path}/record")["events"] == game["events"]
    assert holds(upgraded.get(path)["game"], game["view"])
    audit = upgraded.post(f"{path}/audit", {"receipts": game["receipts"]})
    assert audit["verdict"] == ("verified" if game["view"]["result"] else "consistent")
    assert {receipt["status"] for receipt in audit["receipts"]} == {"matches"}


def test_players_standings_and_staff_tokens_are_there(upgraded):
    assert holds(upgraded.get("/v1/standings")["standings"], KEPT["standings"])
    for token in (KEPT["players"][1]["token"], KEPT["tokens"]["support"]):
        found = {game["id"] for game in upgraded.get("/v1/games", token, name="Zoë")["games"]}
        assert found == {GAMES["archived"]["id"], GAMES["ended"]["id"]}


def test_a_cursor_reads_on(upgraded):
    assert upgraded.feed(FEED_TOKEN, KEPT["cursor"])[0] == KEPT["after_cursor"]


def test_a_repeated_request_gets_its_first_reply(upgraded):
    game, repeat = GAMES["running"], KEPT["repeat"]
    path = f"/v1/games/{game['id']}/actions"
    reply = upgraded.post(path, {"type": "flip"}, game["seats"][0], repeat["key"])
    assert holds(reply, repeat["reply"])


def test_the_doctor_finds_nothing(upgraded):
    assert upgraded.war("doctor").stdout == "No problem was found.\n"


def test_a_group_keeps_its_settings_and_pending_deliveries(tmp_path):
    group, pending = "/v1/feed/groups/ledger", KEPT["group"]["pending"]
    with unpack(tmp_path) as service:
        assert holds(service.get(group, FEED_TOKEN), KEPT["group"]["status"])
        service.call("PUT", group, {"ack_seconds": 1}, FEED_TOKEN)
        pulled = service.post(f"{group}/pull", {"consumer": "two", "limit": 1000}, FEED_TOKEN)
        again = [delivery for delivery in pulled["deliveries"] if delivery["attempt"] == 2]
        assert again == [{**delivery, "attempt": 2} for delivery in pending]


def test_games_go_on(tmp_path):
    with unpack(tmp_path) as service:
        lobby, running = (f"/v1/games/{GAMES[name]['id']}" for name in ("lobby", "running"))
        joined = service.post(f"{lobby}/actions", {"type": "join"}, KEPT["players"][0]["token"])
        assert joined["game"]["status"] == "ready"
        service.post(f"{running}/actions", {"type": "play"}, GAMES["running"]["host"])
        assert service.get(f"{running}/audit")["verdict"] == "verified"
        eventually(lambda: service.get("/v1/stats")["games_ended"] == 3)


def test_the_releases_projections_answer_until_todays_are_built(tmp_path):
    data = unpack(tmp_path).settings["data_dir"]
    with EmbeddedRedis(data) as redis:
        app = App(RedisClient(topology.from_url(redis.url, 10)), data)
        app.services.projections.upgrade()

        def answers():
            games = app.get("/v1/games", KEPT["tokens"]["support"])["games"]
            return games, app.get("/v1/standings")["standings"], app.get("/v1/stats")["rounds"]

        before = answers()
        assert holds(before[1], KEPT["standings"])
        assert {status.state for status in app.services.projections.statuses()} == {"building"}
        assert list(app.store.scan("war:{views}:live:*")) == []
        app.project()
        assert [len(before[0]), *before[1:]] == [4, *answers()[1:]]
        assert {game["id"] for game in answers()[0]} == {game["id"] for game in before[0]}
