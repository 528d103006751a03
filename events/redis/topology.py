"""From a URL to the Redis primaries behind it: one server, Sentinel or Cluster."""

import re
import threading
import time
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import redis
from redis.backoff import NoBackoff
from redis.cluster import ClusterNode, RedisCluster
from redis.connection import parse_url
from redis.crc import REDIS_CLUSTER_HASH_SLOTS
from redis.exceptions import TryAgainError
from redis.retry import Retry

from events.redis.node import Node
from events.redis.primaries import Topology
from events.redis.sentinel import Sentinels

_URL = re.compile(
    r"(?P<scheme>rediss?)\+(?P<kind>sentinel|cluster)://(?P<login>[^/?]*@)?"
    r"(?P<hosts>[^/?]+)(?P<path>[^?]*)(?P<query>\?.*)?"
)
_SCHEMES = ("redis://", "rediss://", "unix://")
_LOGIN_CUT_SHORT = re.compile(r"redis[^/]*//[^/?#]*[/?#][^=]*@")
_UNESCAPED = "check its host and port, and escape any special character in its password"

_SECONDS_BETWEEN_DISCOVERIES = 0.1


class Cluster(Topology):
    """A Redis Cluster.

    redis-py keeps the map of slots, and commands go over our own connections. No read goes to a
    replaced primary, since the new one tells it, and it then redirects every command.
    """

    def __init__(self, addresses: list[tuple[str, int]], options: dict[str, Any]) -> None:
        self._addresses = addresses
        self._options = options
        self._nodes: dict[tuple[str, int], Node] = {}
        self._client: RedisCluster | None = None
        self._discovering = threading.Lock()
        self._next_discovery = 0.0

    def node_for(self, key: str) -> Node:
        owner: Any = self._map().get_node_from_key(key)
        return self.node_at(owner.host, owner.port)

    def node_at(self, host: str, port: int) -> Node:
        if (host, port) not in self._nodes:
            self._nodes[host, port] = _node({**self._options, "host": host, "port": port})
        return self._nodes[host, port]

    def primaries(self) -> list[Node]:
        return [self.node_at(node.host, node.port) for node in self._map().get_primaries()]

    def holdings(self) -> dict[Node, list[bytes]]:
        held = {node: _epoch_and_slots(node) for node in self.primaries()}
        ranges = [slots for _, *own in held.values() for slots in own]
        if any(b"[" in r for r in ranges) or sum(map(_size, ranges)) != REDIS_CLUSTER_HASH_SLOTS:
            raise TryAgainError("a slot is moving, or has no primary")
        return held

    def refresh(self) -> None:
        # One caller asks the Cluster. The others fail fast instead of queueing behind it.
        due = time.monotonic() >= self._next_discovery
        if self._client and due and self._discovering.acquire(blocking=False):
            try:
                self._client.nodes_manager.initialize()
            finally:
                self._next_discovery = time.monotonic() + _SECONDS_BETWEEN_DISCOVERIES
                self._discovering.release()

    def _map(self) -> RedisCluster:
        if self._client is None:
            options = {**self._options, "socket_timeout": 1}
            self._client = RedisCluster(
                startup_nodes=[ClusterNode(host, port) for host, port in self._addresses],
                require_full_coverage=False,
                # The URL's names may outlive every address that the Cluster has today.
                dynamic_startup_nodes=False,
                ssl=options.pop("connection_class", None) is redis.SSLConnection,
                **options,
            )
        return self._client


def from_url(url: str, timeout: float) -> Topology:
    """Returns the topology that a URL names. Raises ValueError, which never repeats the URL."""
    if _LOGIN_CUT_SHORT.match(url):
        raise ValueError(_UNESCAPED)
    match = _URL.fullmatch(url)
    if match is None:
        if not url.startswith(_SCHEMES):
            raise ValueError(
                "a Redis URL needs a host, after one of the schemes redis://, rediss://, unix://, "
                "redis+sentinel://, rediss+sentinel://, redis+cluster:// and rediss+cluster://"
            )
        return Topology(_node(_usable(_options(url, timeout))))
    scheme, login, query = match["scheme"], match["login"] or "", match["query"] or ""
    default_port = 6379 if match["kind"] == "cluster" else 26379
    addresses = [_address(host, default_port) for host in match["hosts"].split(",")]
    service, _, database = match["path"].strip("/").partition("/")
    options = _options(f"{scheme}://{login}/{database}{query}", timeout)
    if match["kind"] == "cluster":
        options.pop("db", None)
        if service not in ("", "0"):
            raise ValueError("a Cluster URL takes no database")
        return Cluster(addresses, _usable(options))
    if not service:
        raise ValueError("a Sentinel URL ends with the primary's name, like /mymaster")
    return _behind_sentinel(addresses, service, options)


def _behind_sentinel(
    addresses: list[tuple[str, int]], service: str, options: dict[str, Any]
) -> Topology:
    login = {name: options.pop(f"sentinel_{name}", None) for name in ("username", "password")}
    options = _usable(options)
    asking = {**options, **login, "db": 0, "socket_timeout": 0.5, "socket_connect_timeout": 0.5}
    return Sentinels(
        [_node({**asking, "host": host, "port": port}) for host, port in addresses],
        service,
        lambda host, port: _node({**options, "host": host, "port": port}),
    )


def _address(host: str, default_port: int) -> tuple[str, int]:
    parts = _parse(f"redis://{host.strip()}")
    if "host" not in parts:
        raise ValueError(_UNESCAPED)
    return parts["host"], parts.get("port", default_port)


def _parse(url: str) -> dict[str, Any]:
    try:
        _ = urlsplit(url).port
    except ValueError:
        # Its message quotes what it took for a host or a port, and that may be a password.
        raise ValueError(_UNESCAPED) from None
    parts: dict[str, Any] = parse_url(url)
    return parts


def _options(url: str, timeout: float) -> dict[str, Any]:
    return {
        "socket_timeout": timeout,
        "socket_connect_timeout": min(timeout, 1),
        **_parse(url),
        # A URL may ask for other reply shapes or for retries. The code relies on neither.
        "protocol": 2,
        "decode_responses": False,
        "retry": Retry(NoBackoff(), 0),
    }


def _usable(options: dict[str, Any]) -> dict[str, Any]:
    """Returns the options, or raises ValueError now for one that redis-py would refuse later."""
    try:
        redis.ConnectionPool(**options).make_connection()
    except TypeError as error:
        name = str(error).partition("keyword argument ")[2] or "that it was given"
        raise ValueError(f"this kind of Redis URL has no option {name}") from None
    except redis.RedisError as error:
        raise ValueError(str(error)) from None
    return options


def _node(options: dict[str, Any]) -> Node:
    pool = redis.ConnectionPool(**options)
    return Node(partial(pool.connection_class, **pool.connection_kwargs))


def _epoch_and_slots(node: Node) -> list[bytes]:
    lines = node.send(("CLUSTER", "NODES"))[0].splitlines()
    own = next(fields for fields in map(bytes.split, lines) if b"myself" in fields[2])
    return [own[6], *own[8:]]


def _size(slots: bytes) -> int:
    first, _, last = slots.partition(b"-")
    return int(last or first) - int(first) + 1
