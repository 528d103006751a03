import pytest

from events.errors import Refused
from events.redis import keys
from tests.support.api import refusal
from tests.support.app import OPERATOR
from tests.support.process import Service
from tests.support.waiting import eventually

LONG = {"hands": ["2C 4C", "5D 3D"], "rules": {"reshuffle": False, "max_rounds": 700}}
ROUTES = ("", "?version=1500", "?round=300", "/rounds/1", "/events?after=990", "/record", "/audit")


def archive(app, older_than=0):
    return dict(app.services.archiver.run(older_than))


def replies(game):
    return [game.api.call("GET", game.path + route).content for route in ROUTES]


def in_redis(app, game):
    return app.store.call("EXISTS", *keys.of_game(game.id)[:3])


def test_every_route_answers_as_before_byte_for_byte(any_app):
    game, reader = any_app.create(**LONG), any_app.token("feed")
    played = game.play(key="k")
    before, history = replies(game), any_app.get("/v1/history", reader)
    assert archive(any_app) == {game.id: None}
    assert not in_redis(any_app, game)
    game.api = any_app.node()
    assert replies(game) == before
    assert any_app.get("/v1/history", reader) == history
    assert game.play(key="k") == played
    assert refusal(game.send("flip", game.seats[0])) == (409, "game_ended")


def test_only_games_that_ended_long_enough_ago_go(app):
    old, running = app.played(), app.create()
    app.clock.advance(100)
    recent = app.played()
    assert list(archive(app, older_than=50)) == [old.id]
    assert in_redis(app, running) == in_redis(app, recent) == 3
    app.services.rebuilder.run()
    assert app.get("/v1/stats")["games_ended"] == 2


@pytest.mark.usefixtures("seeded")
def test_an_archived_game_is_ten_times_smaller_than_its_stream(app, redis_server):
    game = app.create()
    game.deal()
    # Flip by flip, at uneven times, which is the hardest to pack.
    while (view := game.view())["waiting"] and view["round"] < 120:
        app.clock.advance(0.3 + view["version"] * 7919 % 3001 / 1000)
        game.flip(view["waiting"][0])
    game.send("resign", game.seats[0])
    in_memory = redis_server.client.memory_usage(keys.of_game(game.id).stream, samples=0)
    archive(app)
    assert len(app.services.archive.get_bytes(game.id)) * 10 <= in_memory


def test_a_game_that_fails_its_audit_stays_as_it_is(app):
    bad, good = app.played(), app.played()
    app.store.call("XDEL", keys.of_game(bad.id).stream, "9-0")
    outcome = archive(app)
    assert (outcome[good.id], "At version 9" in outcome[bad.id]) == (None, True)
    assert (in_redis(app, bad), app.services.archive.get(bad.id)) == (3, None)


@pytest.mark.parametrize(
    "step", ["os.fsync", "pathlib.Path.replace", "events.games.store.GameStore.remove"]
)
def test_dying_at_any_step_loses_nothing(app, monkeypatch, step):
    app.played(), archive(app)
    game = app.played(**LONG)
    before = replies(game)

    def die(*arguments):
        raise SystemExit

    with monkeypatch.context() as patch:
        patch.setattr(step, die)
        with pytest.raises(SystemExit):
            archive(app)
    assert replies(game) == before
    assert archive(app) == {game.id: None}
    assert replies(game) == before


def test_a_game_that_is_archived_while_it_is_read_is_read_whole(app):
    game = app.played(**LONG)
    events = app.services.games.read(game.id).events()
    versions = [next(events).version]
    archive(app)
    versions += [event.version for event in events]
    assert versions == list(range(1, game.view()["version"] + 1))


def test_archiving_works_when_redis_is_full(app, redis_server):
    game = app.played()
    redis_server.client.config_set("maxmemory", 1)
    assert archive(app) == {game.id: None}
    assert app.node(rate_limit=5).get(f"{game.path}/audit")["verdict"] == "verified"


def test_a_damaged_file_is_reported(app):
    game = app.played()
    archive(app)
    (file,) = app.folder.glob("archive/*/*.war")
    file.write_bytes(file.read_bytes()[:-9] + b"123456789")
    assert refusal(app.call("GET", game.path)) == (409, "game_damaged")
    assert game.audit()["verdict"] == "failed"


@pytest.mark.parametrize(
    "operation",
    [
        lambda services: list(services.archiver.run(0)),
        lambda services: list(services.begin_backup().frames("")),
        lambda services: services.eraser.erase_name("Ann", OPERATOR),
        lambda services: services.rebuilder.run(),
    ],
    ids=["archive", "backup", "erase", "rebuild"],
)
def test_no_operation_runs_on_another_archive_than_the_stores(app, tmp_path, operation):
    app.played(), archive(app), app.played(), app.project()
    with pytest.raises(Refused, match="WAR_ARCHIVE_URL"):
        operation(app.node(archive_url=str(tmp_path / "elsewhere")).services)
    assert app.get("/v1/stats")["games_ended"] == 2


def test_the_service_archives_by_age_to_an_s3_store(tmp_path, bucket):
    with Service(tmp_path, archive_url="s3://games/war", archive_after=1, workers=1) as service:
        game = service.played(**LONG)
        before = replies(game)
        eventually(lambda: any(game.id in item.key for item in bucket.objects.all()))
        assert service.war("archive").returncode == 0
        assert replies(game) == before
        assert service.war("rebuild").stdout == "Rebuilt from 1 game.\n"
