import pytest

from service.cli.client.http import Client
from tests.support.process import Service


@pytest.fixture(scope="package")
def live(tmp_path_factory):
    """Not the service that all tests share, because these count every event in it."""
    with Service(tmp_path_factory.mktemp("clients"), partitions=3, workers=1) as running:
        yield running


@pytest.fixture(scope="package")
def token(live):
    return live.token("feed")


@pytest.fixture
def client(live):
    client = Client(live.url)
    yield client
    client.http.close()
