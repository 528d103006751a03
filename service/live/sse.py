"""Server-sent events on the wire."""

HEARTBEAT_SECONDS = 15
HEARTBEAT = b": still here\n\n"
OPENING = b"retry: 1000\n\n"


def position(id: str) -> bytes:
    """Moves a reader's Last-Event-ID, and is no event."""
    return f"id: {id}\n\n".encode()


def message(data: bytes, id: str | int | None = None, name: str | None = None) -> bytes:
    """Returns one message. `data` is JSON, which has no line break."""
    head = (f"event: {name}\n" if name else "") + ("" if id is None else f"id: {id}\n")
    return b"%bdata: %b\n\n" % (head.encode(), data)
