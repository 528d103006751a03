"""The route that gives each event type's JSON Schema."""

from events.errors import Refused
from events.schema.event_types import EVENT_TYPES
from service.api.http import replies
from service.api.http.context import RequestContext
from service.api.http.routing import Routes
from service.api.http.sections import FEED
from service.api.routes import event_schemas

routes = Routes(FEED)


@routes.add("GET", "/v1/schemas/<type>", replies.JsonSchema, refusals=[404], cost=100)
def show_schema(context: RequestContext, type: str) -> event_schemas.JsonSchema:
    """The JSON Schema (2020-12) of one event type's `data`. It holds for every format."""
    # A CloudEvent's type has this in front.
    type = type.strip().lower().removeprefix("war.")
    if type not in EVENT_TYPES:
        raise Refused("schema_not_found", f"The event types are {', '.join(EVENT_TYPES)}.")
    return {"$schema": event_schemas.DIALECT, "title": type, **event_schemas.of_data(type)}
