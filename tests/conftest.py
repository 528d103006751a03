import os
import random
import secrets
import subprocess
from contextlib import ExitStack

import fakeredis
import hypothesis
import pytest
from werkzeug.routing import Rule

from events.redis import topology
from events.redis.client import RedisClient
from events.redis.node import Node
from events.store.memory_store import InMemoryEventStore
from events.store.redis_store import RedisEventStore
from tests.support import certificates
from tests.support.app import App
from tests.support.process import Service
from tests.support.receiver import Receiver
from tests.support.redis_server import RedisServer

pytest_plugins = ["tests.support.quick"]

# Hundreds of `war` processes start, and each would compile the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# Werkzeug compiles code to build each route's URL, which is most of the time that making an app
# takes. The service builds no URL, and the tests that start a real one run without this.
Rule._compile_builder = lambda self, append_unknown=True: lambda *given, **named: None

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


# Slow files start first, so that no worker is left alone with one at the end. A folder's files stay
# together, since they share services.
_SLOW_FIRST = (
    *("faults", "test_docs.py", "test_guides.py", "events/redis", "service/runtime", "browser"),
    *("service/cli", "released", "examples", "service/webhooks", "service/operations"),
)


def pytest_collection_modifyitems(items):
    def place(item):
        return [not item.nodeid.startswith(f"tests/{part}") for part in _SLOW_FIRST]

    items.sort(key=place)


@pytest.fixture
def seeded(monkeypatch):
    """The same ids and seeds on every run, and so the same games."""
    monkeypatch.setattr(secrets, "token_bytes", random.Random(0).randbytes)


@pytest.fixture(scope="session")
def shared_redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis"), appendfsync="no") as server:
        yield server


@pytest.fixture
def redis_server(shared_redis):
    """A real server, empty."""
    shared_redis.client.config_set("maxmemory", 0)
    shared_redis.client.flushall()
    return shared_redis


@pytest.fixture
def real_store(redis_server):
    return RedisClient(topology.from_url(redis_server.url, timeout=10))


@pytest.fixture
def fake_store():
    return _new_fake_store()


def _new_fake_store():
    server = fakeredis.FakeServer()
    return RedisClient(
        topology.Topology(Node(lambda: fakeredis.FakeRedisConnection(server=server, protocol=2)))
    )


@pytest.fixture(params=["fake", "real"])
def store(request):
    return request.getfixturevalue(f"{request.param}_store")


@pytest.fixture(params=["memory", "fake", "real"])
def event_store(request):
    if request.param == "memory":
        return InMemoryEventStore()
    return RedisEventStore(request.getfixturevalue(f"{request.param}_store"))


@pytest.fixture
def app(request, tmp_path):
    """The service in this process, on a real Redis. With --quick it is on fakeredis."""
    quick = request.config.option.quick
    return App(_new_fake_store() if quick else request.getfixturevalue("real_store"), tmp_path)


@pytest.fixture
def any_app(store, tmp_path):
    """The same, once on fakeredis and once on a real Redis."""
    return App(store, tmp_path)


@pytest.fixture(scope="session")
def service(tmp_path_factory):
    """A real `war serve` that many tests share, so none may stop it."""
    with Service(tmp_path_factory.mktemp("service"), partitions=2) as running:
        yield running


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return certificates.make(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def receiver():
    with Receiver() as running:
        yield running


@pytest.fixture
def start():
    """Starts a process, which is killed when the test is over."""
    with ExitStack() as stack:

        def started(*command, **options):
            process = subprocess.Popen(list(map(str, command)), **options)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield started
