"""Two checkpoints of one origin never conflict, whatever happens to the store."""

import shutil

import pytest

from events.errors import Unavailable
from events.redis import keys
from events.schema.journal_events import StoreRestored
from service.operations import backup_file
from tests.service.disputes.test_disputes import opened, rule
from tests.service.results_log.test_log import logged, play, results, ruled
from tests.support.api import ok
from tests.support.app import OPERATOR, App
from tests.support.cluster import Cluster
from tests.support.damage import findings, going_back
from tests.support.nodes import app_at
from tests.support.results_log import Reader, fill
from tests.support.secured_redis import LOGIN, Server

NAME = "war.example/log"


def named(app, folder=None, **settings):
    """A node that has just started. With a folder, it is on a machine of its own."""
    return App(app.store, folder or app.folder, app.clock, log_origin=NAME, **settings)


def origins(app):
    app.log_results()
    log = app.get("/v1/log")
    return [*log["earlier"], log["origin"]]


def restore(app, redis_server, frames):
    backup_file.write(app.folder / "backup", 2, frames)
    redis_server.client.flushall()
    new = named(app, app.folder / "another machine")
    new.log_results()
    new.services.restorer.run(app.folder / "backup", new.services.signer.public_key)
    new.services.recorder.record(StoreRestored(0, False), OPERATOR)
    return named(app, app.folder / "yet another machine", archive_url=str(new.folder / "archive"))


def test_a_restored_log_has_its_entries_as_at_the_backups_start_under_a_new_origin(
    app, redis_server
):
    app = named(app)
    games, store = play(app, 2), app.services.results_log.store
    app.log_results(), ruled(app, games[0]), fill(store, 300), app.log_results()
    store.tiles.move_to_archive()
    before, key = Reader(app).checkpoint, app.get("/v1/log")["key"]
    unlogged, backup = play(app), app.services.begin_backup()
    play(app, 2), ruled(app, games[1]), fill(store, 300), app.log_results()
    frames = list(backup.frames(""))

    restored = restore(app, redis_server, frames)
    first, second = origins(restored)
    assert (first, second.startswith(f"{NAME}/")) == (NAME, True)
    assert Reader(restored).extends(before)
    assert logged(restored)[before.size :] == results(unlogged)
    assert restored.get("/v1/log")["key"].split("+", 2)[2] == key.split("+", 2)[2]
    assert restored.call("GET", f"{games[0].path}/proof").is_success
    assert findings(restored, "log") == []
    shutil.rmtree(app.folder / "another machine")
    assert origins(restore(app, redis_server, frames))[-1] not in (first, second)


def test_a_backup_with_no_log_does_not_sign_under_the_old_origin(app, redis_server):
    games = play(app, 2)
    frames = list(app.services.begin_backup().frames(""))
    assert origins(named(app)) == [NAME]
    restored = restore(app, redis_server, frames)
    assert origins(restored)[-1].startswith(f"{NAME}/")
    assert sorted(logged(restored)) == sorted(results(games))


def test_the_monitor_explains_a_new_origin_and_says_whether_entries_were_lost(
    app, operator, redis_server, tmp_path
):
    early, late = tmp_path / "early", tmp_path / "late"
    play(app), app.log_results(), app.project(), operator.monitor("--save", early)
    frames = list(app.services.begin_backup().frames(""))
    play(app), app.log_results(), app.project(), operator.monitor("--save", late)
    operator.app = restore(app, redis_server, frames)
    operator.app.log_results()
    key = operator.app.get("/v1/log")["key"]
    said = operator.caught("--since", early)
    assert said.startswith("origin: The log's origin has changed")
    assert ("It still begins with" in said, said.endswith(f"--key {key}")) == (True, True)
    assert "it had 2 entries, and now has 1" in operator.caught("--since", late, key=key)
    assert operator.monitor(key=key)[0] == 0


def test_a_rotation_adds_a_key_and_a_monitor_with_the_old_one_goes_on(app, operator):
    rotated = app.node(secret="another secret, also of 32 characters")
    app.services.keyring.rotate(rotated.services.signer.public_key)
    play(rotated), rotated.log_results(), app.project()
    log = app.get("/v1/log")
    assert (log["key"] != operator.key, log["earlier"]) == (True, [])
    assert (operator.monitor()[0], operator.monitor(key=log["key"])[0]) == (0, 0)


def test_a_name_is_an_origin_only_once_and_nodes_with_two_names_do_not_take_turns(app):
    first, second = named(app), app.node(log_origin="other")
    assert origins(first) == [NAME]
    assert origins(second) == origins(first) == origins(app) == [NAME, "other"]
    assert origins(named(app))[-1].startswith(f"{NAME}/")


@pytest.mark.parametrize("node", ["stays up", "restarts", "is replaced, on a shared archive"])
@pytest.mark.parametrize("games_after", [0, 1, 2])
def test_redis_goes_back_and_no_second_history_is_signed(
    app, redis_server, node, games_after, caplog
):
    settings = {"archive_url": str(app.folder / "shared")} if "shared" in node else {}
    app = named(app, **settings)
    kept = play(app)
    app.log_results()
    go_back = going_back(redis_server.client)
    play(app), app.log_results(), go_back()
    if node == "stays up":
        shutil.rmtree(app.folder / "log")
    else:
        app = named(app, app.folder / "new" if settings else None, **settings)
    kept += play(app, games_after)
    assert len(origins(app)) == 2
    assert logged(app) == results(kept)
    assert caplog.text.count(f"has left the origin {NAME}, after a loss of signed entries") == 1


def test_a_worker_that_another_overtakes_reports_no_loss(app, monkeypatch, caplog):
    slow, quick = named(app), named(app)
    anchor = slow.services.results_log.publisher._anchor

    def overtaken(head, checkpoint):
        monkeypatch.undo()
        play(quick), quick.log_results()
        return anchor.advance(head, checkpoint)

    quick.log_results()
    monkeypatch.setattr(anchor, "advance", overtaken)
    assert (origins(slow), len(logged(slow)), caplog.text) == ([NAME], 1, "")


def test_losing_only_what_was_not_signed_keeps_the_origin(app, redis_server):
    app = named(app)
    app.log_results()
    go_back = going_back(redis_server.client)
    play(app), app.services.results_log.sequencer.follow(), go_back(), play(app)
    assert origins(app) == [NAME]


def test_nothing_is_signed_while_a_shared_archive_is_away_but_an_own_disk_may_fail(app, caplog):
    (blocked := app.folder / "a file").touch()
    app.log_results(), play(app)
    with pytest.raises(Unavailable, match="archive"):
        app.node(archive_url=str(blocked)).log_results()
    assert app.get("/v1/log")["size"] == 0
    App(app.store, blocked, archive_after=0).services.results_log.extend_log()
    assert (app.get("/v1/log")["size"], "is not kept on disk" in caplog.text) == (1, True)


@pytest.fixture
def pair(tmp_path):
    with (
        Server(tmp_path / "primary") as primary,
        Server(tmp_path / "replica", None, f"replicaof 127.0.0.1 {primary.port}") as replica,
    ):
        primary.wait_for_replica()
        yield primary, replica


def on(server, folder, replicas=0, **settings):
    return app_at(f"redis://{LOGIN}{server.address}", folder, replicas, log_origin=NAME, **settings)


@pytest.mark.parametrize("shared", [False, True], ids=["no archive", "shared archive"])
@pytest.mark.parametrize("loses", [False, True], ids=["lossless", "lossy"])
def test_a_failover_that_only_a_node_which_is_gone_could_see(pair, tmp_path, shared, loses):
    (primary, replica), settings = pair, {"archive_url": str(tmp_path / "shared")} if shared else {}
    gone = on(primary, tmp_path / "a", **settings)
    kept = play(gone)
    gone.log_results()
    with replica.cut_off_from(primary):
        play(gone, int(loses)), gone.log_results(), primary.kill()
    replica("REPLICAOF", "NO", "ONE")
    other = on(replica, tmp_path / "b", **settings)
    kept += play(other)
    after = origins(other)
    assert (len(after), logged(other)) == (2 if loses or not shared else 1, results(kept))
    replica.kill(), replica.start()
    assert origins(on(replica, tmp_path / "c", **settings)) == after, "a restart is no failover"


@pytest.fixture
def short_wait(monkeypatch):
    monkeypatch.setattr("events.redis.client.REPLICA_MILLISECONDS", 200)


def test_only_what_the_replicas_have_is_signed_and_the_origin_outlives_a_failover(
    pair, tmp_path, short_wait
):
    primary, replica = pair
    careless, waiting = on(primary, tmp_path / "a"), on(primary, tmp_path / "a", 1)
    careless.log_results()
    with replica.cut_off_from(primary):
        play(careless), careless.services.results_log.sequencer.follow()
        with pytest.raises(Unavailable, match="replicas"):
            waiting.log_results()
        assert waiting.get("/v1/log")["size"] == 0
        replica("REPLICAOF", "NO", "ONE")
    primary("REPLICAOF", "127.0.0.1", replica.port), replica.wait_for_replica()
    play(on(replica, tmp_path / "b"))
    node = on(replica, tmp_path / "b", 1)
    assert (origins(node), node.get("/v1/log")["size"]) == ([NAME], 1)


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.mark.parametrize("lost", [keys.FEED(0), keys.JOURNAL()], ids=["game", "ruling"])
def test_a_cluster_loses_what_was_logged_and_keeps_the_log(running, tmp_path, lost, short_wait):
    cluster = running
    cluster.empty()
    while cluster.holders(lost) in map(
        cluster.holders, {keys.FEED(0), keys.JOURNAL(), "{log}"} - {lost}
    ):
        with cluster.migrating(lost):
            pass
    app = app_at(cluster.url, tmp_path, log_origin=NAME, archive_url=str(tmp_path / "archive"))
    (kept,), support, game = play(app), app.token("support"), app.create(None, "Guest")
    game.act("join", app.register("Ann")["token"])
    dispute = opened(kept, kept.seats[0])
    app.log_results(), fill(app.services.results_log.store, 254), app.log_results()
    before = Reader(app).checkpoint

    master, replica = cluster.holders(lost)
    with replica.cut_off_from(master):
        game.play(), ok(rule(app, support, dispute, "void"))
        with pytest.raises(Unavailable, match="replicas"):
            app_at(
                cluster.url, tmp_path, 1, log_origin=NAME
            ).services.results_log.sequencer.follow()
        assert app.services.results_log.store.head().size == 255 + (lost == keys.JOURNAL())
        app.log_results()
        assert app.get("/v1/log")["size"] == 257
        master.kill()
    replica("CLUSTER", "FAILOVER", "TAKEOVER")
    cluster.settle()

    assert (len(origins(app)), Reader(app).extends(before)) == (2, True)
    survivor = results([game]) if lost == keys.JOURNAL() else [("ruling", results([kept])[0][1])]
    assert (logged(app)[255:], findings(app, "log")) == (survivor, [])
    if lost == keys.FEED(0):
        game.play(), app.log_results()
        assert Reader(app).entry(256)["hash"] == game.events()[-1]["hash"]
