"""A handler gets the parts of the service by name, which mypy cannot check."""

from inspect import isclass
from typing import get_type_hints

from service.api.app import ROUTES


def test_each_part_has_the_type_that_its_handler_declares(app):
    parts = vars(app.services)
    declared = [
        (route.handler.__name__, name, kind)
        for routes in ROUTES
        for route in routes.declared
        for name, kind in get_type_hints(route.handler).items()
        if name in parts and isclass(kind) and not getattr(kind, "_is_protocol", False)
    ]
    assert ("list_groups", "groups", type(app.services.groups)) in declared
    assert [each for each in declared if not isinstance(parts[each[1]], each[2])] == []
