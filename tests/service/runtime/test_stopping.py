"""A stop and a reload, as clients behind nginx see them."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from events.redis import keys
from events.schema.options import MAX_ROUNDS
from tests.faults.checks import Inspection
from tests.faults.crowd import ENDLESS, Crowd
from tests.faults.rig import Rig
from tests.support.api import messages
from tests.support.nginx import Nginx, program
from tests.support.process import Service
from tests.support.waiting import eventually

SSE = {"Accept": "text/event-stream"}
WELL_WITHIN_THE_GRACE = 25


@pytest.fixture(autouse=True)
def _needs_nginx():
    program()


def reload(service):
    old = service.workers()
    service.process.send_signal(signal.SIGHUP)
    eventually(lambda: not any(worker.is_running() for worker in old), 60)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGHUP], ids=["stop", "reload"])
def test_a_long_play_is_finished(tmp_path, how):
    with Rig(tmp_path) as rig, Nginx(tmp_path, rig.service) as nginx, ThreadPoolExecutor() as pool:
        game, old = nginx.create(**ENDLESS), set(rig.service.workers())
        stream = keys.of_game(game.id).stream
        # Forty batches then take longer than the workers need to notice a signal.
        rig.to_redis.delay = 0.06
        playing = pool.submit(game.play)
        eventually(lambda: rig.redis.client.xlen(stream) > 3)
        rig.service.process.send_signal(how)
        assert not playing.done()

        played = playing.result()["game"]
        assert played["result"]["rounds"] == MAX_ROUNDS
        assert played["version"] == rig.redis.client.xlen(stream)
        if how == signal.SIGTERM:
            assert rig.service.process.wait(WELL_WITHIN_THE_GRACE) == 0
            assert nginx.call("GET", "/healthz").status_code == 502
        else:
            eventually(lambda: not any(worker.is_running() for worker in old), 60)
            assert game.view() == played


def test_a_reload_drops_no_request_and_a_viewer_resumes(tmp_path):
    with Rig(tmp_path) as rig, Nginx(tmp_path, rig.service) as nginx:
        with Crowd([nginx]) as crowd:
            game = crowd.client().create({"seats": ["Ann", "Bob"]})
            path = f"/v1/games/{game['game']['id']}/events"
            crowd.play_on()
            with nginx.http.stream("GET", path, headers=SSE) as live:
                received = messages(live.iter_lines())
                first = next(received)
                reload(rig.service)
                assert [m["id"] for m in (first, *received) if "id" in m] == ["1", "2", "3"]
            crowd.client().act(game["game"], game["tokens"]["host"], type="deal")
            with nginx.http.stream("GET", path, headers=SSE | {"Last-Event-ID": "3"}) as live:
                assert next(messages(live.iter_lines()))["id"] == "4"
            crowd.play_on()
        assert crowd.ledger.setbacks == []
        assert Inspection(nginx, rig.redis.url, crowd.ledger).problems() == []


def test_a_worker_that_is_just_starting_does_not_hold_up_a_stop(tmp_path):
    with Service(tmp_path, workers=1) as service:
        (old,) = service.workers()
        master = old.parent()
        old.kill()
        while not (started := set(master.children()) - {old}):
            assert master.is_running()
        (new,) = started
        # Held where it is, so that the master's signal finds it before it is ready for one.
        new.suspend()
        service.process.terminate()
        time.sleep(1)
        new.resume()
        assert service.process.wait(WELL_WITHIN_THE_GRACE) == 0


def test_open_streams_and_long_polls_do_not_hold_up_a_stop(tmp_path):
    with Service(tmp_path) as service, Nginx(tmp_path, service) as nginx:
        game, token = nginx.create(), service.token("feed")
        cursor, bearer = nginx.feed(token)[1], {"Authorization": f"Bearer {token}"}
        with ThreadPoolExecutor() as pool:
            poll = pool.submit(nginx.get, "/v1/feed", token, cursor=cursor, wait=30)
            with (
                nginx.http.stream("GET", f"{game.path}/events", headers=SSE) as viewer,
                nginx.http.stream("GET", "/v1/feed", headers=SSE | bearer) as follower,
            ):
                streams = [messages(live.iter_lines()) for live in (viewer, follower)]
                assert all(map(next, streams))
                service.process.terminate()
                assert service.process.wait(WELL_WITHIN_THE_GRACE) == 0
                assert [sum("id" in message for message in rest) for rest in streams] == [2, 2]
            assert poll.result()["events"] == []
