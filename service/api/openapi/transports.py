"""For the OpenAPI document: replies' headers, streams, and the requests that webhooks send."""

from typing import Any

from service.api.http.routing import JSON, NDJSON, SSE, Route, ref
from service.webhooks.sender import TIMEOUT_SECONDS

_TEXT = {"type": "string"}
_HEADERS = {
    "X-Request-Id": "Names this request in the service's log.",
    "Location": "The path of what was made.",
    "Content-Disposition": "A name to save the file under.",
    "Feed-Cursor": "Where to read on from. Server-sent events have it as each message's id.",
    "WWW-Authenticate": "`Bearer`",
    "Retry-After": "Seconds to wait before the next try.",
}
_BY_STATUS = {401: "WWW-Authenticate", 429: "Retry-After", 503: "Retry-After"}
_BY_PATH = {
    "/v1/feed": "Feed-Cursor",
    "/v1/games/<game>/record": "Content-Disposition",
    "/v1/tournaments/<tournament>/record": "Content-Disposition",
}

_EVENT_MESSAGE = "A message with no name has an `Event` as its `data`"
_COMMENTS = "A comment comes every 15 seconds. Send the last `id` as `Last-Event-ID` to go on."
_STREAMS = {
    "/v1/games/<game>/events": (
        f"{_EVENT_MESSAGE}, and its version as `id`. One named `receipt` follows each batch, with "
        f"a `Receipt`. {_COMMENTS}",
        ["Event", "Receipt"],
    ),
    "/v1/tournaments/<tournament>/events": (
        "A message with no name has a `TournamentEvent` as its `data`, and its version as `id`. "
        f"One named `receipt` follows each batch, with a `Receipt`. {_COMMENTS}",
        ["TournamentEvent", "Receipt"],
    ),
    "/v1/feed": (
        f"{_EVENT_MESSAGE}, and a cursor as `id`. One named `problem`, with a refusal's `code` and "
        f"`detail`, ends the stream. {_COMMENTS}",
        ["Event"],
    ),
}


def headers(route: Route, status: int) -> dict[str, Any]:
    names = ["X-Request-Id", _BY_STATUS.get(status)]
    if status == 200:
        names.append(_BY_PATH.get(route.path))
    elif (route.method, status) == ("POST", 201):
        names.append("Location")
    return {name: {"description": _HEADERS[name], "schema": _TEXT} for name in names if name}


def media(route: Route, media_type: str) -> dict[str, Any]:
    """Describes a reply that is not plain JSON."""
    if media_type == SSE:
        description, names = _STREAMS[route.path]
        stream = {**_TEXT, "description": f"Server-sent events. {description}"}
        return {"schema": stream, "x-message-data": {"oneOf": list(map(ref, names))}}
    if media_type == NDJSON:
        return {"schema": {**_TEXT, "description": "One `Event` on each line."}}
    if media_type.startswith("application/cloudevents"):
        return {"schema": {"type": "array", "items": ref("CloudEvent")}}
    if media_type == "application/octet-stream":
        return {"schema": {**_TEXT, "format": "binary"}}
    return {"schema": _TEXT}


def webhooks() -> dict[str, Any]:
    signed = {
        "webhook-id": "The event's hash. It is the same at each attempt, so drop repeats by it.",
        "webhook-timestamp": "The time of this attempt, in seconds since 1970.",
        "webhook-signature": "`v1,` and an HMAC under the webhook's secret. While an old secret "
        "signs too, a blank and a second signature follow.",
    }
    operation = {
        "operationId": "receive_webhook",
        "summary": "An event, with its game or its tournament as that stands at this attempt.",
        "description": "Follows Standard Webhooks 1.0. Messages come at least once, in any order. "
        "`game` is null if the game is lost or damaged.",
        "tags": ["Webhooks"],
        "parameters": [
            {"in": "header", "name": name, "required": True, "description": text, "schema": _TEXT}
            for name, text in signed.items()
        ],
        "requestBody": {"required": True, "content": {JSON: {"schema": ref("WebhookMessage")}}},
        "responses": {
            "2XX": {"description": f"Delivered, if it comes within {TIMEOUT_SECONDS} seconds."},
            "410": {"description": "Disables the webhook."},
            "default": {
                "description": "It is tried again. `Retry-After` is honoured. A 429, 502 or 504, "
                "or a 503 with `Retry-After`, pauses all of the webhook's messages."
            },
        },
    }
    return {"delivery": {"post": operation}}
