"""A Redis that can be killed and started again at the same address."""

import random
import socket
from contextlib import suppress

import redis

from tests.support.redis_server import RedisServer

_taken = set()


def steady_port():
    """Below the ports that outgoing connections get, so none takes it while its server is down."""
    while True:
        port = random.SystemRandom().randrange(12_000, 32_000)
        if port not in _taken:
            with suppress(OSError), socket.create_server(("127.0.0.1", port)):
                _taken.add(port)
                return port


class SteadyRedis(RedisServer):
    def __init__(self, folder, **options):
        super().__init__(folder, **options)
        self.port = steady_port()
        self.url = f"redis://127.0.0.1:{self.port}"
        self.client = redis.Redis.from_url(self.url, protocol=2)
