"""A primary and its replica, watched by three Sentinels."""

from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlencode

import redis

from tests.support.secured_redis import LOGIN, MARK, PASSWORD, Process, Server, tls_options
from tests.support.waiting import eventually

NAME = "war"
SENTINEL_PASSWORD = f"{MARK}-sentinel/@&%41+"
_PEERS = (f'user peer on ">{PASSWORD}" ~* &* +@all', "masteruser peer")
"""Sentinels and replicas log in as another user than the service, so they can be shut out."""


class Watched:
    def __init__(self, folder, certificate=None):
        self._folder = folder
        self._certificate = certificate

    def __enter__(self):
        with ExitStack() as stack:
            first = stack.enter_context(Server(self._folder / "first", self._certificate, *_PEERS))
            following = f"replicaof 127.0.0.1 {first.port}"
            second = Server(self._folder / "second", self._certificate, following, *_PEERS)
            self.servers = [first, stack.enter_context(second)]
            first.wait_for_replica()
            self.sentinels = [stack.enter_context(self._sentinel(n, first)) for n in range(3)]
            for sentinel in self.sentinels:
                sentinel("SENTINEL", "DEBUG", "INFO-PERIOD", 2000)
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

    @contextmanager
    def split(self):
        """Only the service can reach the primary. Ends once a Sentinel has named the other."""
        old = self.roles()[0]
        old("ACL", "SETUSER", "peer", "off")
        old("CLIENT", "KILL", "USER", "peer")
        try:
            self._await_another_than(old)
            yield
        finally:
            old("ACL", "SETUSER", "peer", "on")

    def fail_over(self):
        """As an operator does it. Returns once a Sentinel has named the other server."""

        def accepted():
            # Sentinel refuses while it has no fresh news of the replica.
            with suppress(redis.ResponseError):
                return self.sentinels[-1]("SENTINEL", "FAILOVER", NAME)

        old = self.roles()[0]
        eventually(accepted, 60)
        self._await_another_than(old)

    def rejoin(self):
        """Makes the old primary a replica. Sentinel would too, after some ten seconds."""
        new, old = self.roles()
        old("REPLICAOF", "127.0.0.1", new.port)
        new.wait_for_replica()

        # A Sentinel that never saw it as a replica would undo its next promotion.
        def agrees(sentinel):
            replicas = map(_fields, sentinel("SENTINEL", "REPLICAS", NAME))
            seen = [(int(each["port"]), each["role-reported"]) for each in replicas]
            return seen == [(old.port, "slave")]

        eventually(lambda: all(map(agrees, self.sentinels)), 60)

    def _await_another_than(self, old):
        eventually(lambda: self.roles()[0] is not old, 90)

    def _sentinel(self, number, primary):
        lines = [
            f"sentinel monitor {NAME} 127.0.0.1 {primary.port} 2",
            f"sentinel auth-user {NAME} peer",
            f'sentinel auth-pass {NAME} "{PASSWORD}"',
            f"sentinel down-after-milliseconds {NAME} 2000",
            f"sentinel failover-timeout {NAME} 4000",
        ]
        folder = self._folder / f"sentinel-{number}"
        return Process(folder, self._certificate, SENTINEL_PASSWORD, lines, ["--sentinel"])


def _fields(reply):
    return dict(zip(reply[::2], reply[1::2], strict=True))


def _knows_everyone(sentinel):
    state = _fields(sentinel("SENTINEL", "MASTER", NAME))
    return (state["num-slaves"], state["num-other-sentinels"]) == ("1", "2")
