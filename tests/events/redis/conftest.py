import pytest


@pytest.fixture
def cluster(running):
    """The Cluster that the test's module keeps running, emptied."""
    running.empty()
    return running
