"""Service nodes on one Redis URL, as real processes or in this one."""

from contextlib import ExitStack, contextmanager

from events.redis import topology
from events.redis.client import RedisClient
from tests.support.app import App
from tests.support.process import Service
from tests.support.secured_redis import MARK


def store_at(url, replicas=0, timeout=10):
    return RedisClient(topology.from_url(url, timeout), replicas)


def app_at(url, folder, replicas=0, **settings):
    return App(store_at(url, replicas), folder, redis_url=url, wait_replicas=replicas, **settings)


@contextmanager
def two_nodes(folder, url, **settings):
    """On the way out, checks that neither has shown a password or failed a request."""
    settings = {"redis_url": url, "workers": 1, "archive_url": folder / "archive", **settings}
    with ExitStack() as stack:
        nodes = [stack.enter_context(Service(folder / name, **settings)) for name in "ab"]
        yield nodes
    for node in nodes:
        written = node.log.read_text() + node.output.read_text()
        assert MARK not in written
        assert '"trace"' not in written


def is_ready(api):
    return api.call("GET", "/readyz").status_code == 200
