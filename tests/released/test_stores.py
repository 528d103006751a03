"""The data folder and the backup that each release wrote, under today's `war serve`."""

import pytest

from service.runtime.embedded_redis.process import EmbeddedRedis
from tests.released.pinned import RELEASES, Pinned, holds
from tests.support.app import App
from tests.support.nodes import store_at
from tests.support.receiver import Receiver
from tests.support.waiting import eventually

WAYS = [Pinned.unpack, Pinned.restore]


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.commit)
def release(request):
    return request.param


@pytest.fixture(scope="module", params=WAYS)
def upgraded(request, release, tmp_path_factory):
    """Started twice, so that what the first start wrote is opened too. Tests only read it."""
    with request.param(release, tmp_path_factory.mktemp("upgraded")) as service:
        eventually(lambda: is_current(service), 60)
        service.stop()
        yield service.start()


def is_current(service):
    lines = service.war("projections", check=True).stdout.splitlines()
    return all(line.endswith("current   lag 0") for line in lines)


def test_each_game_is_as_it_was_and_its_receipts_match(upgraded, release):
    for name, game in release.games.items():
        path = f"/v1/games/{game['id']}"
        assert upgraded.get(f"{path}/record")["events"] == game["events"], name
        assert holds(upgraded.get(path)["game"], game["view"]), name
        audit = upgraded.post(f"{path}/audit", {"receipts": game["receipts"]})
        assert audit["verdict"] == ("verified" if game["view"]["result"] else "consistent"), name
        assert {receipt["status"] for receipt in audit["receipts"]} == {"matches"}, name


def test_players_standings_and_staff_tokens_are_there(upgraded, release):
    assert holds(upgraded.get("/v1/standings")["standings"], release.kept["standings"])
    league = upgraded.get("/v1/standings", league="spring")["standings"]
    assert holds(league, release.kept.get("league", []))
    for token in (release.kept["players"][1]["token"], release.tokens["support"]):
        found = {game["id"] for game in upgraded.get("/v1/games", token, name="Zoë")["games"]}
        assert found == {release.games[name]["id"] for name in ("archived", "ended")}


def test_what_was_played_before_the_results_log_gives_the_same_standings(upgraded, release):
    key = upgraded.get("/v1/log")["key"]
    checked = upgraded.war("log", "verify", "--key", key)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert f"for {len(release.kept['standings'])} players" in " ".join(checked.stdout.split())


def test_the_journal_and_its_disputes_are_there_and_an_erased_name_is_not(upgraded, release):
    admin, journal = release.tokens["admin"], release.kept.get("journal", [])
    assert upgraded.get("/v1/journal", admin, limit=1000)["entries"][: len(journal)] == journal
    disputes = [reply["dispute"] for reply in release.kept.get("disputes", [])]
    listed = upgraded.get("/v1/disputes", admin)["disputes"]
    assert [each["id"] for each in listed] == [each["id"] for each in disputes]
    for then in disputes:
        now = upgraded.get(f"/v1/disputes/{then['id']}", admin)["dispute"]
        # An audit's sentences may be reworded.
        assert holds(now, then | {"audit": {"verdict": "verified"}})
        assert [receipt["status"] for receipt in now["audit"]["receipts"]] == [
            receipt["status"] for receipt in then["audit"]["receipts"]
        ]
    assert upgraded.get("/v1/games", admin, search="Gudrun")["games"] == []


def test_a_cursor_reads_on(upgraded, release):
    events = upgraded.feed(release.tokens["feed"], release.kept["cursor"])[0]
    assert events == release.kept["after_cursor"]


def test_a_repeated_request_gets_its_first_reply(upgraded, release):
    game, repeat = release.games["running"], release.kept["repeat"]
    path = f"/v1/games/{game['id']}/actions"
    reply = upgraded.post(path, {"type": "flip"}, game["seats"][0], repeat["key"])
    assert holds(reply, repeat["reply"])


def test_the_doctor_finds_only_that_a_webhooks_host_is_not_listed(upgraded, release):
    (line,) = upgraded.war("doctor").stdout.splitlines()
    has_webhook = "webhook_secret" in release.kept
    assert ("is not in --webhook-hosts" if has_webhook else "No problem was found.") in line


@pytest.mark.parametrize("open_store", WAYS)
def test_a_group_and_the_games_go_on(release, open_store, tmp_path):
    group, token = "/v1/feed/groups/ledger", release.tokens["feed"]
    kept, games = release.kept["group"], release.games.values()
    with open_store(release, tmp_path) as service:
        service.call("PUT", group, {"ack_seconds": 1}, token)
        pulled = service.post(f"{group}/pull", {"consumer": "two", "limit": 1000}, token)
        events = [delivery["event"] for delivery in pulled["deliveries"]]
        assert all(delivery["event"] in events for delivery in kept["pending"])
        assert len(events) == kept["status"]["pending"] + kept["status"]["lag"]

        lobby = f"/v1/games/{release.games['lobby']['id']}/actions"
        joined = service.post(lobby, {"type": "join"}, release.kept["players"][0]["token"])
        assert joined["game"]["status"] == "ready"
        for game in (game for game in games if game["view"]["status"] == "playing"):
            service.post(f"/v1/games/{game['id']}/actions", {"type": "play"}, game["host"])
            assert service.get(f"/v1/games/{game['id']}/audit")["verdict"] == "verified"
        counted = sum(g["view"]["status"] != "open" and not g["view"].get("voided") for g in games)
        eventually(lambda: service.get("/v1/stats")["games_ended"] == counted)


def test_a_data_folder_keeps_a_groups_settings_and_attempts(release, tmp_path):
    group, token, kept = "/v1/feed/groups/ledger", release.tokens["feed"], release.kept["group"]
    with release.unpack(tmp_path) as service:
        assert holds(service.get(group, token), kept["status"])
        service.call("PUT", group, {"ack_seconds": 1}, token)
        pulled = service.post(f"{group}/pull", {"consumer": "two", "limit": 1000}, token)
        again = [delivery for delivery in pulled["deliveries"] if delivery["attempt"] == 2]
        assert again == [{**delivery, "attempt": 2} for delivery in kept["pending"]]


@pytest.mark.parametrize("open_store", WAYS)
def test_a_pending_delivery_arrives_signed_with_the_releases_secret(open_store, tmp_path):
    release, webhook = Pinned("19ad3aa"), "/v1/webhooks/shop"
    admin, game = release.tokens["admin"], release.games["erased"]
    # Only this receiver's port is listed, so nothing goes to the port that was pinned.
    with (
        Receiver() as receiver,
        open_store(release, tmp_path, webhook_hosts=f"127.0.0.1:{receiver.port}") as service,
    ):
        receiver.secret = release.kept["webhook_secret"]
        service.call("PUT", webhook, {"url": receiver.url, "types": ["game_ended"]}, admin)
        service.post(f"{webhook}/pending/retry", token=admin)
        message = eventually(lambda: receiver.received)[0]
    assert message["id"] == game["events"][-1]["hash"]
    assert [seat["name"] for seat in message["data"]["game"]["seats"]] == [None, "Di"]


def test_the_first_releases_read_model_is_replaced_before_anything_is_answered(tmp_path):
    release = Pinned("5d91ca9")
    data = release.unpack(tmp_path).settings["data_dir"]
    with EmbeddedRedis(data) as redis:
        app = App(store_at(redis.url), data)
        app.services.projections.upgrade()
        assert holds(app.get("/v1/standings")["standings"], release.kept["standings"])
        assert len(app.get("/v1/games", release.tokens["support"])["games"]) == 4
        assert {status.state for status in app.services.projections.statuses()} == {"current"}
        assert list(app.store.scan("war:{views}:live:*")) == []
