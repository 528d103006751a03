import zlib

import pytest

from events.archive.packing import MAGIC
from events.schema.digests import digest
from projections.read_model import ReadModel
from service.live import hub
from service.operations.backup_file import Archived
from tests.support.api import refusal
from tests.support.app import OPERATOR
from tests.support.process import Service

SHORT = {"rules": {"max_rounds": 3}}


def names(game):
    return [seat["name"] for seat in game.view()["seats"]]


def test_a_name_leaves_every_route_and_every_file_and_the_games_still_verify(tmp_path):
    with Service(tmp_path) as service:
        support, player = service.token("support"), service.register("Quixote")
        archived = service.match(player, service.register("Bob"), **SHORT)
        service.war("archive")
        running = service.create("QUIXOTE", "Bob")
        running.deal()
        erased = service.war("erase", "--name", "quixote")
        assert erased.stdout.startswith("Erased the name from 2 games, and from player")

        assert running.flip(0)["game"]["seats"][0]["name"] is None
        assert names(archived) == names(running) == [None, "Bob"]
        assert archived.audit()["verdict"] == "verified"
        assert running.audit()["verdict"] == "consistent"
        assert service.get("/v1/games", support, name="Quixote")["games"] == []
        assert service.get(f"/v1/players/{player['id']}")["name"] is None
        as_the_player = service.call("GET", "/v1/games", token=player["token"])
        assert refusal(as_the_player) == (401, "unknown_token")
        assert service.war("erase", "--name", "quixote").returncode == 1
        service.war("backup", tmp_path / "backup")

    def unpacked(content):
        packed = content.removeprefix(MAGIC + b"1")
        return zlib.decompress(packed, 47) if packed[:2] in (b"\x78\x9c", b"\x1f\x8b") else content

    everything = b"".join(
        unpacked(path.read_bytes()) for path in tmp_path.rglob("*") if path.is_file()
    )
    assert b"Bob" in everything
    assert b"uixote" not in everything.lower()
    assert digest("quixote")[:16].encode() not in everything


def test_a_new_viewer_does_not_get_the_name_from_an_earlier_viewers_read(app, monkeypatch):
    def watch():
        return app.http.stream(
            "GET", f"{game.path}/events", headers={"Accept": "text/event-stream"}
        )

    monkeypatch.setattr(hub, "_SHARE_SECONDS", 0)
    monkeypatch.setattr(hub.Hub, "_wake", lambda self, topics: None)
    game = app.create()
    with watch() as earlier:
        texts = earlier.iter_text()
        assert "Ann" in next(texts) + next(texts)
        app.services.eraser.erase_name("Ann", OPERATOR)
        with watch() as later:
            assert "Ann" not in next(text for text in later.iter_text() if "Bob" in text)


def test_one_player_or_one_game_spares_a_namesake(app):
    player = app.register("Ann")
    own = app.match(player, app.register("Bob"), **SHORT)
    first, second = app.create(), app.create()
    app.services.eraser.erase_player(player["id"], OPERATOR)
    app.services.eraser.erase_name("Ann", OPERATOR, [first.id])
    assert [names(game)[0] for game in (own, first, second)] == [None, None, "Ann"]
    assert app.register("Ann")["id"] != player["id"]


def test_an_erasure_during_archiving_is_not_undone(app, monkeypatch):
    game, archive = app.played(**SHORT), app.services.archive
    put, erasures = archive.update, ["Ann"]

    def erase_just_before(*arguments):
        if erasures:
            app.services.eraser.erase_name(erasures.pop(), OPERATOR)
        put(*arguments)

    monkeypatch.setattr(archive, "update", erase_just_before)
    assert dict(app.services.archiver.run(0)) == {game.id: None}
    assert names(game) == [None, "Bob"]


@pytest.mark.parametrize("job", ["following", "rebuilding"])
def test_a_projection_that_read_the_name_earlier_does_not_bring_it_back(app, monkeypatch, job):
    app.project(), app.create(listed=True)
    commit, other = ReadModel.commit, app.node()

    def erase_just_before(*arguments):
        monkeypatch.setattr(ReadModel, "commit", commit)
        other.services.eraser.erase_name("Ann", OPERATOR)
        return commit(*arguments)

    monkeypatch.setattr(ReadModel, "commit", erase_just_before)
    app.project() if job == "following" else app.services.rebuilder.run()
    assert [seat["name"] for seat in app.get("/v1/games")["games"][0]["seats"]] == [None, "Bob"]


def test_a_damaged_game_is_named_and_stops_no_erasure_and_no_backup(app, tmp_path):
    unreadable = app.played(listed=True, **SHORT)
    app.project(), list(app.services.archiver.run(0))
    app.services.archive.put_bytes(unreadable.id, b"rubbish")
    sound = app.played(listed=True, **SHORT)
    assert app.services.eraser.erase_name("Ann", OPERATOR).damaged == [unreadable.id]
    assert [game["seats"][0]["name"] for game in app.get("/v1/games")["games"]] == [None, None]
    assert names(sound)[0] is None
    backup = app.services.begin_backup()
    assert Archived(unreadable.id, b"rubbish") in list(backup.frames(""))
    assert (backup.games, backup.damaged) == (1, [unreadable.id])


def test_erasing_a_registered_seat_in_one_game_points_to_the_account(app):
    player = app.register("Ann")
    game = app.match(player, app.register("Bob"), **SHORT)
    erased = app.services.eraser.erase_name("Ann", OPERATOR, [game.id])
    assert erased.still_registered == [player["id"]]
