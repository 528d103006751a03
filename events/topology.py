"""From a URL to the Redis primaries behind it: one server, Sentinel or Cluster."""

import re
import threading
from collections.abc import Callable
from functools import partial
from typing import Any, Protocol

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import AbstractConnection, parse_url
from redis.retry import Retry
from redis.sentinel import Sentinel, SentinelConnectionPool

from events.node import Node

_URL = re.compile(
    r"(?P<scheme>rediss?)\+(?P<kind>sentinel|cluster)://(?P<login>[^/?]*@)?"
    r"(?P<hosts>[^/?]+)(?P<path>[^?]*)(?P<query>\?.*)?"
)


class Topology(Protocol):
    def node_for(self, key: str) -> Node: ...

    def node_at(self, host: str, port: int) -> Node: ...

    def primaries(self) -> list[Node]: ...

    def refresh(self) -> None:
        """Called after a failure, since the primary may now be elsewhere."""


class OnePrimary:
    """A single server, or the primary that Sentinel names each time a connection is made."""

    def __init__(self, node: Node) -> None:
        self._node = node

    def node_for(self, key: str) -> Node:
        return self._node

    def node_at(self, host: str, port: int) -> Node:
        raise redis.ConnectionError("this server is part of a Cluster: use a redis+cluster:// URL")

    def primaries(self) -> list[Node]:
        return [self._node]

    def refresh(self) -> None:
        self._node.close()


class Cluster:
    """redis-py keeps the map of slots. Commands go over our own connections, as `WAIT` needs."""

    def __init__(self, addresses: list[tuple[str, int]], options: dict[str, Any]) -> None:
        self._addresses = addresses
        self._options = options
        self._nodes: dict[tuple[str, int], Node] = {}
        self._client: RedisCluster | None = None
        self._discovering = threading.Lock()

    def node_for(self, key: str) -> Node:
        owner: Any = self._map().get_node_from_key(key)
        return self.node_at(owner.host, owner.port)

    def node_at(self, host: str, port: int) -> Node:
        if (host, port) not in self._nodes:
            self._nodes[host, port] = _node({**self._options, "host": host, "port": port})
        return self._nodes[host, port]

    def primaries(self) -> list[Node]:
        return [self.node_at(node.host, node.port) for node in self._map().get_primaries()]

    def refresh(self) -> None:
        # One caller asks the Cluster. The others fail fast instead of queueing behind it.
        if self._client and self._discovering.acquire(blocking=False):
            try:
                self._client.nodes_manager.initialize()
            finally:
                self._discovering.release()

    def _map(self) -> RedisCluster:
        if self._client is None:
            self._client = RedisCluster(
                startup_nodes=[ClusterNode(host, port) for host, port in self._addresses],
                require_full_coverage=False,
                **_for_client(self._options),
            )
        return self._client


def from_url(url: str, timeout: float) -> Topology:
    """Raises ValueError for a URL that cannot be read. No message repeats the URL."""
    match = _URL.fullmatch(url)
    if match is None:
        return OnePrimary(_node(_options(url, timeout)))
    scheme, login, query = match["scheme"], match["login"] or "", match["query"] or ""
    default_port = 6379 if match["kind"] == "cluster" else 26379
    hosts = [parse_url(f"redis://{host}") for host in match["hosts"].split(",")]
    addresses = [(host.get("host", ""), host.get("port", default_port)) for host in hosts]
    service, _, database = match["path"].strip("/").partition("/")
    options = _options(f"{scheme}://{login}/{database}{query}", timeout)
    if match["kind"] == "cluster":
        return Cluster(addresses, options)
    if not service:
        raise ValueError("a Sentinel URL ends with the primary's name, like /mymaster")
    return _behind_sentinel(addresses, service, options)


def _behind_sentinel(
    addresses: list[tuple[str, int]], service: str, options: dict[str, Any]
) -> Topology:
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    options = _for_client(options)
    asking = {**options, **login, "db": 0, "socket_timeout": 0.5, "socket_connect_timeout": 0.5}
    pool = SentinelConnectionPool(service, Sentinel(addresses, sentinel_kwargs=asking), **options)
    return OnePrimary(Node(partial(pool.connection_class, **pool.connection_kwargs)))


def _options(url: str, timeout: float) -> dict[str, Any]:
    return {
        "socket_timeout": timeout,
        "socket_connect_timeout": min(timeout, 1),
        **parse_url(url),
        # A URL may ask for other reply shapes or for retries. The code relies on neither.
        "protocol": 2,
        "decode_responses": False,
        "retry": Retry(NoBackoff(), 0),
    }


def _for_client(options: dict[str, Any]) -> dict[str, Any]:
    """A client takes `ssl=True` where a pool takes a connection class."""
    options = dict(options)
    return {"ssl": options.pop("connection_class", None) is redis.SSLConnection, **options}


def _node(options: dict[str, Any]) -> Node:
    pool = redis.ConnectionPool(**options)
    connect: Callable[[], AbstractConnection] = partial(
        pool.connection_class, **pool.connection_kwargs
    )
    return Node(connect)
