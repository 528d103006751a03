import pytest

from service.cli.client.log import monitor
from tests.service.results_log.dishonest import Operator


@pytest.fixture
def operator(app, monkeypatch):
    monkeypatch.setattr(monitor, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(monitor, "_PAUSE_SECONDS", 0)
    app.log_results()
    with Operator(app).serving() as serving:
        yield serving
