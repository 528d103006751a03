"""A real service behind a relay, on one Redis behind another relay or on a watched pair."""

import subprocess
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.faults.checkpoints import Checkpoints
from tests.faults.relay import Relay
from tests.faults.servers import SteadyRedis, steady_port
from tests.support.api import Api
from tests.support.process import Service
from tests.support.redis_server import program
from tests.support.sentinel import Watched
from tests.support.waiting import eventually

_MEND = Path(__file__).parents[2] / "deploy" / "mend-aof.sh"


class _Rig:
    def __init__(self, folder, **redis_options):
        self.folder = folder
        self._redis_options = redis_options

    def __enter__(self):
        with ExitStack() as stack:
            enter = stack.enter_context
            settings = {"partitions": 2, "log_level": "warning", "port": steady_port()}
            settings["log_origin"] = "war.example/log"
            self.service = enter(Service(self.folder, **settings, **self._start_store(enter)))
            self.to_service = enter(Relay(self.service.port))
            url = f"http://127.0.0.1:{self.to_service.port}"
            self.api = Api(enter(httpx.Client(base_url=url, timeout=60, trust_env=False)))
            direct = httpx.Client(base_url=self.service.url, timeout=60, trust_env=False)
            self.checkpoints = enter(Checkpoints(Api(enter(direct))))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def restart_everything(self):
        self.service.stop()
        self._restart_store()
        self.service.start()


class Rig(_Rig):
    def start_redis(self):
        """As compose.yaml does. Returns whether a half-written end was dropped."""
        path = f"{Path(program().path).parent}:/usr/bin:/bin"
        said = subprocess.check_output([_MEND, self.redis.folder], env={"PATH": path})
        self.redis.start()
        return b"dropped" in said

    def _start_store(self, enter):
        self.redis = enter(SteadyRedis(self.folder / "redis", **self._redis_options))
        self.to_redis = enter(Relay(self.redis.port))
        self.redis_url = self.redis.url
        return {"redis_url": f"redis://127.0.0.1:{self.to_redis.port}"}

    def _restart_store(self):
        self.redis.kill()
        self.start_redis()


class WatchedRig(_Rig):
    """Writes wait for the replica, as they must if a failover is to lose nothing."""

    def _start_store(self, enter):
        self.watched = enter(Watched(self.folder / "redis"))
        self.redis_url = self.watched.url
        return {"redis_url": self.redis_url, "wait_replicas": 1}

    def _restart_store(self):
        servers = self.watched.roles()
        for process in (*self.watched.sentinels, *servers):
            process.kill()
        for process in (*servers, *self.watched.sentinels):
            process.start()
        eventually(servers[0].is_primary)
        servers[0].wait_for_replica()
