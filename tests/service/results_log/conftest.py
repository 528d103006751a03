import pytest

from service.cli.client.log import monitor
from tests.service.results_log.dishonest import Operator, serving


@pytest.fixture
def operator(app, monkeypatch):
    monkeypatch.setattr(monitor, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(monitor, "_PAUSE_SECONDS", 0)
    app.log_results()
    operator = Operator(app)
    with serving(operator.answer) as operator.url:
        yield operator
