import gzip

import pytest

from events.errors import Refused
from service.operations import backup_file
from service.operations.restore import inspect
from tests.support.api import Game, public, refusal
from tests.support.app import App
from tests.support.process import Service
from tests.support.table import CASES
from tests.support.waiting import eventually

SHORT = {"rules": {"max_rounds": 5, "war_cards": 0}}
KEY = "a key of sixteen or more"


@pytest.fixture
def file(tmp_path):
    return tmp_path / "backup"


@pytest.fixture
def empty(fake_store, tmp_path):
    return App(fake_store, tmp_path / "restored")


def test_a_backup_is_one_instant_although_games_go_on(app, empty, file):
    app, admin = app.node(partitions=3), app.token("admin")
    lobbies = [app.create("Ann", None, **SHORT) for _ in range(6)]
    then = {game.id: game.events(admin) for game in lobbies}

    def play_on():
        for game in lobbies:
            if game.seats[1] is None:
                game.act("join", key=KEY, name="Late"), game.play()
        app.played(**SHORT), list(app.services.archiver.run(0))

    backup_file.write(file, 1, app.services.begin_backup().frames("", play_on))
    empty.services.restorer.run(file, empty.services.signer.public_key)
    assert sorted(empty.services.games.ids()) == sorted(then)
    feed = empty.feed(admin)[0]
    for game in lobbies:
        game.api, late = empty, game.seats[1]
        assert game.events(admin) == then[game.id]
        assert [event for event in feed if event["game"] == game.id] == public(then[game.id])
        assert refusal(game.send("resign", late)) == (401, "unknown_token")
        assert game.act("join", key=KEY, name="Late")["seat"] == 1


@pytest.mark.parametrize("kept", [0, 4])
def test_cursors_and_groups_go_on_after_a_restore(app, empty, file, kept):
    reader, group = app.token("feed"), "/v1/feed/groups/g"
    app.played(**SHORT)
    cursor = app.feed(reader)[1]
    app.store.call("XTRIM", "war:{0}:feed", "MAXLEN", kept)
    app.call("PUT", group, token=reader)
    pulled = app.post(f"{group}/pull", {"consumer": "c"}, reader)["deliveries"]
    app.post(f"{group}/ack", {"ids": [d["id"] for d in pulled[:1]]}, reader)
    backup_file.write(file, 1, app.services.begin_backup().frames(""))
    empty.services.restorer.run(file, empty.services.signer.public_key)
    new = public(empty.create().events())
    assert empty.feed(reader, cursor)[0] == new
    again = empty.post(f"{group}/pull", {"consumer": "c"}, reader)["deliveries"]
    assert [d["event"] for d in again] == [d["event"] for d in pulled[1:]] + new


def test_a_store_that_is_not_empty_is_refused(app, file):
    backup_file.write(file, 1, app.services.begin_backup().frames(""))
    app.register("Ann")
    with pytest.raises(Refused, match="not empty"):
        app.services.restorer.run(file, app.services.signer.public_key)
    assert app.get("/v1/standings", name="Ann")["standings"]


def test_a_restore_that_was_cut_off_can_be_run_again(app, empty, file):
    game = app.played(**SHORT)
    backup_file.write(file, 1, app.services.begin_backup().frames(""))
    with pytest.raises(ZeroDivisionError):
        empty.services.restorer.run(file, empty.services.signer.public_key, lambda: 1 / 0)
    empty.services.restorer.run(file, empty.services.signer.public_key)
    assert empty.get(f"{game.path}/record") == game.get("/record")


def test_any_damage_is_found_before_a_restore(file):
    whole = (CASES / "format-1.backup").read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(20, len(whole), 97)
    ]
    for damaged in [
        b"",
        b"text",
        whole[:-1],
        whole[:200],
        gzip.compress(gzip.decompress(whole)[:-10]),
        *flipped,
    ]:
        file.write_bytes(damaged)
        with pytest.raises(Refused, match="cannot be restored"):
            inspect(file)


def test_a_restored_service_has_the_same_games_standings_keys_and_tokens(tmp_path, file):
    def state(service):
        routes = ["/v1/standings", "/v1/stats", "/v1/games", "/v1/keys", f"{archived.path}/record"]
        eventually(lambda: service.get("/v1/stats")["checkpoint"]["lag"] == 0)
        return [service.get(route, admin) for route in routes]

    with Service(tmp_path / "old") as old:
        ann, bob, admin = old.register("Ann"), old.register("Bob"), old.token("admin")
        archived = old.match(ann, bob)
        assert old.war("archive").stdout == "Archived 1 game.\n"
        old.match(ann, bob)
        created = old.post("/v1/games", {"seats": ["Cy", None]}, key=KEY)
        before = state(old)
        assert old.war("backup", file).returncode == 0
        assert old.war("restore", file).returncode == 1
    new = Service(tmp_path / "new")
    assert new.war("restore", old.log).returncode == 2
    assert new.war("restore", file).stdout == "Restored 3 games.\n"
    with new:
        assert state(new) == before
        assert new.post("/v1/games", {"seats": ["Cy", None]}, key=KEY) == created
        game = Game(new, created)
        game.act("join", ann["token"]), game.play()
        assert game.audit()["verdict"] == "verified"
