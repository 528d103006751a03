"""Which stores may take the newest format. tests/released has the same with real older nodes."""

import pytest

from events.errors import Refused
from events.redis import keys
from events.redis.heartbeat import Heartbeat
from events.schema.journal_events import NameErased
from service import __version__
from service.operations import backup_file
from service.settings import Settings
from service.wiring import Services
from tests.support.app import OPERATOR, SECRET, App
from tests.support.process import war


def begun_by_release_2(store):
    store.call("HSET", keys.METADATA(), "format", 2, "key", "ab" * 32)


def beat_as_release_2(store, now):
    fields = ("seen", now, "since", now, "until", now, "went_back", 0)
    store.call("HSET", keys.HEARTBEAT(0, "clock"), *fields)


def test_one_version_shows_everywhere(app):
    assert app.get("/v1/service")["version"] == __version__
    assert app.get("/openapi.json")["info"]["version"] == __version__
    assert war("--version").stdout == f"war, version {__version__}\n"


def test_the_status_of_an_empty_store_says_so_and_writes_nothing(redis_server):
    shown = war("upgrade", "status", "--redis-url", redis_server.url)
    assert (shown.returncode, "No node has started" in shown.stderr) == (0, True)
    assert redis_server.client.dbsize() == 0


def test_a_new_store_keeps_its_format_until_something_needs_the_newest(any_app):
    services = any_app.services
    any_app.create(format=2)
    any_app.jobs.run_clock()
    assert (services.upgrade.is_finished(), services.metadata.format()) == (True, "2")
    services.upgrade.require_newest_format()
    any_app.create(format=2)
    assert services.metadata.format() == "3"


def test_an_older_releases_store_waits_for_the_finish(store, tmp_path):
    begun_by_release_2(store)
    services = App(store, tmp_path).services
    with pytest.raises(Refused, match="war upgrade finish") as refused:
        services.upgrade.require_newest_format()
    assert (refused.value.code, services.metadata.format()) == ("upgrade_unfinished", "2")
    services.upgrade.finish()
    services.upgrade.require_newest_format()


def test_the_embedded_redis_waits_for_nothing(fake_store):
    begun_by_release_2(fake_store)
    beat_as_release_2(fake_store, 1000)
    services = Services(Settings(embedded=True), fake_store)
    services.upgrade.require_newest_format()
    assert services.metadata.format() == "3"


def test_a_new_store_that_an_older_node_has_served_waits_too(any_app):
    upgrade, then = any_app.services.upgrade, any_app.clock.now
    beat_as_release_2(any_app.store, then)
    for _ in range(3):
        assert (upgrade.is_finished(), upgrade.older_node_last_ran()) == (False, then)
        any_app.clock.jump(20)
        any_app.jobs.run_clock()


def test_this_release_leaves_the_beat_to_an_older_node_that_is_running(store):
    clock = Heartbeat(store, "clock")
    for now in (1_000_000, 1_014_000):
        clock.beat(0, now)
    assert store.call("HGET", keys.HEARTBEAT(0, "clock"), "seen") == b"1000000"


@pytest.mark.parametrize(
    ("backup", "before", "finished", "after"),
    [(2, "new", True, 2), (3, "new", True, 3), (2, "older", False, 2), (2, "finished", True, 3)],
)
def test_a_restore(real_store, fake_store, tmp_path, backup, before, finished, after):
    source = App(fake_store, tmp_path / "source")
    source.played(format=2)
    source.services.metadata.raise_format(backup)
    taken = source.services.begin_backup()
    backup_file.write(tmp_path / "backup", taken.format, taken.frames(""))

    target = Services(Settings(secret=SECRET, data_dir=str(tmp_path / "target")), real_store)
    if before != "new":
        begun_by_release_2(real_store)
    if before == "finished":
        target.upgrade.finish()
    target.restorer.run(tmp_path / "backup", target.signer.public_key)
    assert (target.upgrade.is_finished(), target.metadata.format()) == (finished, str(after))


def test_a_backup_that_the_finish_overtakes_restores_in_the_newest_format(app):
    taken = app.services.begin_backup()
    app.services.upgrade.finish()
    assert list(taken.frames(""))[-2].fields[-2:] == [b"format", b"3"]


def test_a_game_that_an_older_node_has_moved_on_is_not_found_under_its_past_status(app):
    game = app.create("山田太郎", "Bob", listed=True)
    app.project()
    index, status = keys.INDEX("game_index", "live"), game.view()["status"]
    before = app.store.call("ZRANGEBYLEX", index, "-", "+")
    game.play()
    app.project()
    app.store.call("ZADD", index, *(part for member in before for part in (0, member)))
    assert app.get("/v1/games", search="太郎", status=status)["games"] == []


def test_an_older_erasure_takes_only_the_notices_from_before_it_even_after_a_restore(any_app):
    services, support, game = any_app.services, any_app.token("support"), any_app.played()
    opened = any_app.post(f"{game.path}/disputes", {"claim": "Unfair."}, game.seats[1])
    ruling = f"/v1/disputes/{opened['dispute']['id']}/ruling"
    any_app.post(ruling, {"outcome": "void", "reason": "So.", "notice": "Ann cheated."}, support)
    services.recorder.record(NameErased(game=game.id, seats=[0]), OPERATOR)
    any_app.post(ruling, {"outcome": "stands", "reason": "So.", "notice": "It stands."}, support)
    services.metadata.set("erasures_completed_to", f"{services.journal.end()}:another's hash")
    services.older_erasures.complete(), services.older_erasures.complete()
    assert services.older_erasures.checkpoint().version == services.journal.end()
    assert [each["notice"] for each in services.disputes.rulings(game.id)] == [None, "It stands."]
