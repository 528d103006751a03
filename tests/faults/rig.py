"""Two real nodes, each behind a relay, on one Redis, on a pair under Sentinel, or on a Cluster."""

from contextlib import ExitStack

import httpx

from tests.faults.checkpoints import Checkpoints
from tests.faults.deliveries import TYPES
from tests.faults.relay import Relay
from tests.faults.servers import SteadyRedis, steady_port
from tests.support.api import Api
from tests.support.cluster import PARTITIONS, Cluster
from tests.support.process import Service
from tests.support.receiver import Receiver
from tests.support.redis_server import mend_aof
from tests.support.sentinel import Watched
from tests.support.waiting import eventually

_WORKERS_BY_NODE = {"first": 2, "second": 1}


class _Rig:
    def __init__(self, folder, **redis_options):
        self.folder = folder
        self._redis_options = redis_options

    def __enter__(self):
        with ExitStack() as stack:
            enter = stack.enter_context

            def api_at(port):
                url = f"http://127.0.0.1:{port}"
                return Api(enter(httpx.Client(base_url=url, timeout=60, trust_env=False)))

            self.receiver = enter(Receiver())
            settings = self._start_store(enter) | {
                "partitions": PARTITIONS,
                "archive_url": self.folder / "archive",
                "log_level": "warning",
                "log_origin": "war.example/log",
                "webhook_hosts": "127.0.0.1",
            }
            self.nodes = [
                enter(Service(self.folder / name, port=steady_port(), workers=count, **settings))
                for name, count in _WORKERS_BY_NODE.items()
            ]
            self.service = self.nodes[0]
            self.admin = self.service.token("admin")
            self.receiver.subscribe(self.service, self.admin, types=TYPES)
            self.to_nodes = [enter(Relay(node.port)) for node in self.nodes]
            self.apis = [api_at(relay.port) for relay in self.to_nodes]
            self.checkpoints = enter(Checkpoints(api_at(self.service.port)))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    def workers(self):
        return [worker for node in self.nodes for worker in node.workers()]

    def stop_nodes(self):
        for node in self.nodes:
            node.stop()

    def start_nodes(self):
        for node in self.nodes:
            node.start()

    def restart_everything(self):
        self.stop_nodes()
        self._restart_store()
        self.start_nodes()


class Rig(_Rig):
    """One Redis, which is behind a relay too."""

    def start_redis(self):
        """Returns whether a half-written end was dropped."""
        dropped = mend_aof(self.redis.folder)
        self.redis.start()
        return dropped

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


class ClusterRig(_Rig):
    """Three masters. Each has one replica, which writes wait for."""

    def _start_store(self, enter):
        self.cluster = enter(Cluster(self.folder / "redis"))
        self.redis_url = self.cluster.url
        return {"redis_url": self.redis_url, "wait_replicas": 1}

    def _restart_store(self):
        for member in self.cluster.members:
            member.kill()
        self.cluster.settle()
