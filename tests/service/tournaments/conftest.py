import itertools
from functools import partial

import httpx
import pytest

from tests.support.cup import Cup
from tests.support.terminal import invoke


@pytest.fixture
def cup_of(app):
    """Makes a tournament of new players, and starts it unless told not to."""
    admin, numbers = app.token("admin"), itertools.count()

    def cup_of(count, start=True, **fields):
        players = [app.register(f"Player {next(numbers)}") for _ in range(count)]
        cup = Cup(app, admin, players, app.manage, **fields)
        if start:
            cup.act("start")
        return cup

    return cup_of


@pytest.fixture
def war(app, monkeypatch, tmp_path):
    """Runs a command in this process. Whatever address it is given, it reaches `app`."""
    connect = partial(httpx.Client, transport=httpx.WSGITransport(app.flask))
    monkeypatch.setattr("service.cli.client.http.httpx.Client", connect)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)
    monkeypatch.chdir(tmp_path)

    def war(*arguments, code=0):
        done = invoke(*arguments)
        assert done.exit_code == code, done.output
        return done

    return war
