"""gzip for large replies, where the client asks for it."""

from flask import Response, request
from isal import igzip

from service.api.request_log import ROUTE

SMALLEST = 4096
"""In bytes. A shorter reply fits in a few packets as it is."""

_PULL = "/v1/feed/groups/<name>/pull"
_WEBHOOKS = "/v1/webhooks"


def compress(response: Response) -> Response:
    """Compresses the reply to a read. A stream, or a file of the page, is sent as it is."""
    if not _holds_no_secret() or response.is_streamed or _length(response) < SMALLEST:
        return response
    response.vary.add("Accept-Encoding")
    accepted = request.accept_encodings
    if accepted["gzip"] and accepted["gzip"] >= accepted["identity"]:
        # ISA-L packs as tightly as zlib's quickest level, in a fifth of the time.
        response.set_data(igzip.compress(response.get_data(), 1, mtime=0))
        response.content_encoding = "gzip"
    return response


def _holds_no_secret() -> bool:
    """Tokens come only in replies to writes. Compressed, their length could betray one (BREACH)."""
    environ = request.environ
    route = environ.get(ROUTE, "")
    is_read = environ["REQUEST_METHOD"] in ("GET", "HEAD") or route == _PULL
    return is_read and not route.startswith(_WEBHOOKS)


def _length(response: Response) -> int:
    return response.calculate_content_length() or 0
