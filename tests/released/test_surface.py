"""No route, field or flag of a release has gone, and no request needs more than it did."""

import copy

import pytest

from tests.released import surface
from tests.released.pinned import RELEASES


@pytest.fixture(params=RELEASES, ids=lambda release: release.commit)
def pinned(request):
    return request.param.read


def test_every_released_route_and_field_is_there(app, pinned):
    assert surface.http(pinned("openapi.json")) - surface.http(app.get("/openapi.json")) == set()


def test_a_released_request_needs_nothing_more(app, pinned):
    released = pinned("openapi.json")
    known = surface.http(released)
    added = surface.required_inputs(app.get("/openapi.json")) - surface.required_inputs(released)
    assert {line for line in added if line.rpartition(".")[0] in known} == set()
    assert {line for line in added if line.partition(" required ")[0] in known} == set()


def test_every_released_command_flag_and_variable_is_there(pinned):
    assert set(pinned("command-line.json")) - surface.command_line() == set()


def test_a_field_that_has_gone_shows_on_each_route_that_had_it(pinned):
    released = pinned("openapi.json")
    changed = copy.deepcopy(released)
    del changed["components"]["schemas"]["Group"]["properties"]["lag"]
    gone = surface.http(released) - surface.http(changed)
    assert "GET /v1/feed/groups/{name} 200 application/json.lag" in gone
    assert "PUT /v1/feed/groups/{name} 201 application/json.lag" in gone
