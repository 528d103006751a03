"""gzip for large replies, where the client asks for it.

It is for reads only. Tokens and secrets come in replies to writes, and the length of a compressed
reply could betray one (BREACH).
"""

from flask import Request, Response
from isal import igzip

SMALLEST = 4096
"""In bytes. A shorter reply fits in a few packets as it is."""


def compressed(response: Response, request: Request) -> Response:
    """Returns the reply in gzip, unless it is small or a stream, or the client takes no gzip."""
    if response.is_streamed or (response.calculate_content_length() or 0) < SMALLEST:
        return response
    response.vary.add("Accept-Encoding")
    accepted = request.accept_encodings
    if accepted["gzip"] and accepted["gzip"] >= accepted["identity"]:
        # ISA-L packs as tightly as zlib's quickest level, in a fifth of the time.
        response.set_data(igzip.compress(response.get_data(), 1, mtime=0))
        response.content_encoding = "gzip"
    return response
