"""A real service with a relay on each side: clients, relay, workers, relay, Redis."""

from contextlib import ExitStack

import httpx

from tests.faults.relay import Relay
from tests.faults.servers import SteadyRedis
from tests.support.api import Api
from tests.support.process import Service


class Rig:
    def __init__(self, folder, **redis_options):
        self._folder = folder
        self._redis_options = redis_options

    def __enter__(self):
        with ExitStack() as stack:
            enter = stack.enter_context
            self.redis = enter(SteadyRedis(self._folder / "redis", **self._redis_options))
            self.to_redis = enter(Relay(self.redis.port))
            redis_url = f"redis://127.0.0.1:{self.to_redis.port}"
            self.service = enter(
                Service(self._folder, redis_url=redis_url, partitions=2, log_level="warning")
            )
            self.to_service = enter(Relay(self.service.port))
            url = f"http://127.0.0.1:{self.to_service.port}"
            self.api = Api(enter(httpx.Client(base_url=url, timeout=60, trust_env=False)))
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()
