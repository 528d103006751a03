"""An archive that is away gives no verdict, and writers of one file do not undo each other."""

import threading
from base64 import b64decode
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import boto3
import pytest

from events.archive import files
from events.archive.packing import Packed
from events.errors import Refused
from service.operations.erasure import Eraser
from tests.service.operations.test_archive import archive
from tests.support.api import refusal
from tests.support.app import OPERATOR, SECRET
from tests.support.process import Service, environment, war
from tests.support.redis_server import RedisServer

pytestmark = pytest.mark.slow

SHORT = {"rules": {"max_rounds": 3}}
AWAY = (503, "archive_unavailable")


@pytest.fixture(params=["folder", "bucket"])
def node(request, app):
    """Makes workers on one archive of either kind."""
    url = f"s3://{request.getfixturevalue('bucket').name}/war" if request.param == "bucket" else ""
    return lambda: app.node(archive_url=url)


def kept_names(app, game):
    return [personal.name for personal in app.services.archive.get(game.id).people.names.values()]


def test_each_write_to_a_bucket_has_a_checksum_that_any_store_takes(bucket, monkeypatch):
    session, sent = boto3.Session(), []
    session.events.register("before-send.s3.PutObject", lambda request, **_: sent.append(request))
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", session)
    place = files.at(f"s3://{bucket.name}")
    place.write("a/b", b""), place.update("a/b", lambda old: b"abc")
    # RFC 1321's digests of these two texts.
    assert [b64decode(request.headers["Content-MD5"]).hex() for request in sent] == [
        "d41d8cd98f00b204e9800998ecf8427e",
        "900150983cd24fb0d6963f7d28e17f72",
    ]
    assert not any("Content-Encoding" in request.headers for request in sent)


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_while_the_archive_is_away_its_games_get_503_and_no_verdict(app, mount_point_stays):
    game, folder = app.played(**SHORT), app.folder / "archive"
    archive(app)
    later = app.played(**SHORT)
    folder.rename(app.folder / "away")
    if mount_point_stays:
        folder.mkdir()
    fresh = app.node()
    for route in ("", "/events", "/record", "/audit", "/rounds/1"):
        assert refusal(fresh.call("GET", game.path + route)) == AWAY
    assert refusal(fresh.call("POST", f"{game.path}/audit", {"receipts": game.receipts})) == AWAY
    assert refusal(fresh.call("GET", later.path, token=game.host)) == AWAY
    for job in (lambda: archive(app), app.project):
        with pytest.raises(Refused, match="put it back"):
            job()
    assert later.audit()["verdict"] == "verified"

    (app.folder / "away").rename(folder)
    app.project()
    assert (game.audit()["verdict"], app.get("/v1/stats")["games_ended"]) == ("verified", 2)


@pytest.mark.parametrize("mount_point_stays", [False, True])
def test_a_game_stays_in_redis_if_the_archive_goes_while_it_is_moved(app, mount_point_stays):
    games, folder = [app.played(**SHORT) for _ in range(2)], app.folder / "archive"
    moving = app.services.archiver.run(0)
    next(moving)
    folder.rename(app.folder / "away")
    if mount_point_stays:
        folder.mkdir()
    with pytest.raises(Refused):
        next(moving)
    assert folder.exists() == mount_point_stays
    (stayed,) = app.services.games.ids_in_redis()
    assert stayed in [game.id for game in games]


def test_the_command_archives_only_where_the_service_will_look(redis_server, tmp_path):
    (stray := tmp_path / "stray").mkdir()
    env = environment(redis_url=redis_server.url, secret=SECRET)
    with Service(tmp_path, redis_url=redis_server.url, data_dir=tmp_path / "war-data") as service:
        for _ in range(2):
            game = service.played(**SHORT)
            refused = war("archive", env=env, cwd=stray)
            assert (refused.returncode, "--archive-url" in refused.stderr) == (1, True)
            assert list(stray.iterdir()) == []
            assert war("archive", env=env, cwd=tmp_path).stdout == "Archived 1 game.\n"
            assert game.audit()["verdict"] == "verified"


def test_two_erasures_of_one_archived_game_both_hold(node, monkeypatch):
    app = node()
    game = app.played("Ann", "Bob", "Cy", **SHORT)
    app.project(), archive(app)
    both_have_read, to_bytes = threading.Barrier(2), Packed.to_bytes

    def once_both_have_read(packed):
        with suppress(threading.BrokenBarrierError):
            both_have_read.wait(1)
        return to_bytes(packed)

    monkeypatch.setattr(Packed, "to_bytes", once_both_have_read)
    with ThreadPoolExecutor() as pool:
        erasers = [node().services.eraser for _ in "ab"]
        list(pool.map(Eraser.erase_name, erasers, ["Ann", "Bob"], [OPERATOR] * 2))
    assert kept_names(app, game) == ["Cy"]


def test_an_erasure_between_two_archivers_holds(node, monkeypatch):
    app, other, others = node(), node(), []
    game = app.played(**SHORT)
    app.project()
    streams = app.services.games
    load, loads = streams.load, iter(range(99))

    def overtake():
        archive(other), other.services.eraser.erase_name("Ann", OPERATOR)

    def overtaken_after_its_last_look(*arguments):
        stored = load(*arguments)
        if next(loads) == 1:
            others.append(threading.Thread(target=overtake))
            others[0].start(), others[0].join(1.5)
        return stored

    monkeypatch.setattr(streams, "load", overtaken_after_its_last_look)
    archive(app), others[0].join()
    assert kept_names(app, game) == ["Bob"]


def test_a_name_leaves_the_snapshot_too_or_the_command_fails(tmp_path):
    with (
        RedisServer(tmp_path / "redis", rdbcompression="no") as redis,
        Service(tmp_path, redis_url=redis.url, workers=1) as service,
    ):
        service.create("Quixote", "Sancho"), redis.client.save()
        assert service.war("erase", "--name", "Quixote").returncode == 0
        snapshot = (redis.folder / "dump.rdb").read_bytes()
        assert (b"Quixote" in snapshot, b"Sancho" in snapshot) == (False, True)

        redis.client.execute_command("ACL", "SETUSER", "default", "-bgsave")
        erased = service.war("erase", "--name", "Sancho")
        assert (erased.returncode, "may still be in Redis's dump.rdb" in erased.stderr) == (1, True)


def test_a_bucket_gets_plain_bodies_and_a_store_nested_in_it_is_left_alone(app, bucket):
    outer = app.node(archive_url=f"s3://{bucket.name}/war")
    sent = []
    client = outer.services.archive.files._client
    client.meta.events.register(
        "before-send.s3.PutObject", lambda request, **_: sent.append(request)
    )
    game = outer.played(**SHORT)
    archive(outer)
    bucket.put_object(Key=f"war/staging/aa/0-{'a' * 20}.war", Body=b"another store's")
    assert list(outer.services.games.ids()) == [game.id]
    assert len(sent) == 2
    assert [
        name for request in sent for name in request.headers if "checksum" in name.lower()
    ] == []
