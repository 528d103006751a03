import itertools

import pytest

from tests.support.cup import Cup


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
