"""Text that is safe to write to a terminal."""

from events.schema.names import is_control


def plain(text: object) -> str:
    """Escapes what a terminal would obey in text from elsewhere, such as a name in a record."""
    escaped = "".join(ascii(c)[1:-1] if is_control(c) else c for c in str(text))
    return escaped.encode(errors="replace").decode()
