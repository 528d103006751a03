"""A primary and its replica, watched by three Sentinels."""

from contextlib import ExitStack
from urllib.parse import urlencode

from tests.deployment.servers import LOGIN, MARK, PASSWORD, Process, Server, tls_options
from tests.support.waiting import eventually

NAME = "war"
SENTINEL_PASSWORD = f"{MARK}-sentinel/@&%41+"


class Watched:
    def __init__(self, folder, certificate=None):
        self._folder = folder
        self._certificate = certificate

    def __enter__(self):
        with ExitStack() as stack:
            first = stack.enter_context(Server(self._folder / "first", self._certificate))
            following = f"replicaof 127.0.0.1 {first.port}"
            second = Server(self._folder / "second", self._certificate, following)
            self.servers = [first, stack.enter_context(second)]
            first.wait_for_replica()
            self.sentinels = [stack.enter_context(self._sentinel(n, first)) for n in range(3)]
            eventually(lambda: all(map(_knows_everyone, self.sentinels)), 60)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *error):
        self._stack.close()

    @property
    def url(self):
        scheme = "rediss" if self._certificate else "redis"
        hosts = ",".join(sentinel.address for sentinel in self.sentinels)
        query = urlencode(
            {"sentinel_password": SENTINEL_PASSWORD, **tls_options(self._certificate)}
        )
        return f"{scheme}+sentinel://{LOGIN}{hosts}/{NAME}?{query}"

    def roles(self):
        """The primary, as the last Sentinel has it, and the other server."""
        port = int(self.sentinels[-1]("SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME)[1])
        return sorted(self.servers, key=lambda server: server.port != port)

    def _sentinel(self, number, primary):
        lines = [
            f"sentinel monitor {NAME} 127.0.0.1 {primary.port} 2",
            f'sentinel auth-pass {NAME} "{PASSWORD}"',
            f"sentinel down-after-milliseconds {NAME} 2000",
            f"sentinel failover-timeout {NAME} 4000",
        ]
        folder = self._folder / f"sentinel-{number}"
        return Process(folder, self._certificate, SENTINEL_PASSWORD, lines, ["--sentinel"])


def _knows_everyone(sentinel):
    reply = sentinel("SENTINEL", "MASTER", NAME)
    state = dict(zip(reply[::2], reply[1::2], strict=True))
    return (state["num-slaves"], state["num-other-sentinels"]) == ("1", "2")
