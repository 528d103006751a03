"""Which Redis server has a key."""

import redis

from events.redis.node import Node


class Topology:
    """A single server. `Sentinels` and `Cluster` override what differs for them."""

    def __init__(self, server: Node) -> None:
        self._server = server

    def primaries(self) -> list[Node]:
        return [self._server]

    def node_for(self, key: str) -> Node:
        return self.primaries()[0]

    def node_at(self, host: str, port: int) -> Node:
        raise redis.ConnectionError("this server is part of a Cluster: use a redis+cluster:// URL")

    def holdings(self) -> dict[Node, list[bytes]]:
        """Each primary's share of the keys. While this stays the same, no key has moved."""
        return {self.primaries()[0]: []}

    def refresh(self) -> None:
        """Called after a failure, since the primary may now be elsewhere."""
        self._server.close()

    def is_failing_over(self) -> bool:
        """Whether recent reads may have gone to a primary that has been replaced."""
        return False
