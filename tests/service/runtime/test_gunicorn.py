"""`service.wsgi:app` in a plain gunicorn."""

import re
import shutil
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx
import psutil
import pytest

from service.runtime import children
from tests.support.api import Api, messages, refusal
from tests.support.app import SECRET
from tests.support.process import environment
from tests.support.redis_server import RedisServer
from tests.support.waiting import eventually

GUNICORN = str(Path(sys.executable).with_name("gunicorn"))
SSE = {"Accept": "text/event-stream"}
GRACE = 100


class Gunicorn(Api):
    def __init__(self, folder, *flags, **settings):
        self.log = folder / "gunicorn.log"
        env = environment(**{"secret": SECRET, **settings}) | {"TMPDIR": str(folder)}
        own = ["--bind=127.0.0.1:0", f"--graceful-timeout={GRACE}", "--no-control-socket"]
        with self.log.open("w") as log:
            command = [GUNICORN, *own, *flags, "service.wsgi:app"]
            self.process = children.start(command, env=env, cwd=folder, stderr=log)

    def __enter__(self):
        url = eventually(lambda: re.search(r"Listening at: (\S+)", self.log.read_text()), 60)[1]
        self.http = httpx.Client(base_url=url, timeout=60, trust_env=False)
        return self

    def __exit__(self, *error):
        self.http.close()
        children.stop(self.process)

    @contextmanager
    def replacing_workers(self):
        old = psutil.Process(self.process.pid).children()
        yield
        eventually(lambda: not any(worker.is_running() for worker in old), 60)


def clock_flips_with_no_request(app):
    """The game is made in this process, so only a worker's background job can move it."""
    game = app.create(turn_seconds=1, rules={"max_rounds": 1})
    game.deal()
    eventually(lambda: game.view()["result"], 60)
    return game


@pytest.mark.parametrize("preload", [[], ["--preload"]], ids=["plain", "preloaded"])
def test_gevent_workers_run_the_jobs_share_metrics_reload_and_stop(
    app, redis_server, tmp_path, preload
):
    settings = {"redis_url": f"{redis_server.url}\r", "partitions": 2}
    with Gunicorn(tmp_path, "-k", "gevent", "-w", "2", *preload, **settings) as gunicorn:
        game = clock_flips_with_no_request(app)
        eventually(
            lambda: [g["id"] for g in gunicorn.get("/v1/games", app.token("support"))["games"]]
        )
        with gunicorn.replacing_workers():
            gunicorn.played(rules={"max_rounds": 1})
            running = gunicorn.create()
            gunicorn.process.send_signal(signal.SIGHUP)
        clock_flips_with_no_request(app)
        assert gunicorn.get(f"{game.path}/audit")["verdict"] == "verified"
        assert 'outcome="ok",type="play"} 1' in gunicorn.call("GET", "/metrics").text

        with gunicorn.http.stream("GET", f"{running.path}/events", headers=SSE) as live:
            received = (m["id"] for m in messages(live.iter_lines()) if "id" in m)
            running.deal()
            assert [next(received) for _ in range(4)] == ["1", "2", "3", "4"]
            gunicorn.process.terminate()
            assert gunicorn.process.wait(GRACE / 2) == 0
    assert "Traceback" not in gunicorn.log.read_text()
    assert "MonkeyPatchWarning" not in gunicorn.log.read_text()


def test_the_default_worker_is_not_held_by_a_viewer_and_outlives_its_surroundings(tmp_path):
    with RedisServer(tmp_path / "redis") as redis, Gunicorn(tmp_path, redis_url=redis.url) as alone:
        game = alone.create()

        def watched():
            stream = alone.call("GET", f"{game.path}/events", headers=SSE, timeout=14).text
            return [m["id"] for m in messages(stream.split("\n")) if "id" in m]

        assert eventually(watched) == ["1", "2", "3"]
        # By now the worker has ended the first hub's waits, and a viewer must get the next hub.
        time.sleep(0.5)
        assert eventually(watched) == ["1", "2", "3"]
        assert "--worker-class gevent" in alone.log.read_text()
        assert refusal(alone.call("GET", f"/?token={'secret' * 1000}")) == (414, "bad_request")

        with alone.replacing_workers():
            redis.kill()
            shutil.rmtree(next(tmp_path.glob("war-gunicorn-*")))
        assert refusal(alone.call("GET", game.path)) == (503, "store_unavailable")
        redis.start()
        eventually(lambda: alone.call("GET", game.path).is_success)
        game.play()
        assert 'outcome="ok",type="play"} 1' in alone.call("GET", "/metrics").text


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"redis_url": ""}, "Set WAR_REDIS_URL"),
        ({"secret": ""}, "set WAR_SECRET"),
        ({"secret": "another secret, also of 32 characters"}, "secret"),
        ({"partitions": "many"}, "WAR_PARTITIONS"),
        ({"webhook_hosts": "*"}, "WAR_WEBHOOK_HOSTS, '*' is not a host"),
    ],
)
def test_a_wrong_setting_stops_it_with_one_line(app, redis_server, tmp_path, settings, cause):
    app.create()
    gunicorn = Gunicorn(tmp_path, **{"redis_url": redis_server.url, **settings})
    assert gunicorn.process.wait(60) == 4
    log = gunicorn.log.read_text()
    assert cause in re.search("^Error: .*", log, re.MULTILINE)[0]
    assert "Traceback" not in log
