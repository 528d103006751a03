"""A reader's place in the feed: the id of the last entry read in each partition."""

import re
from base64 import urlsafe_b64decode, urlsafe_b64encode
from collections.abc import Sequence
from itertools import zip_longest
from typing import TypeAlias

from events.schema.ids import MAX_PARTITIONS

Cursor: TypeAlias = tuple[str, ...]

BEGINNING = "0-0"
ENTRY_ID = r"[0-9]{1,15}-[0-9]{1,14}"


def position(cursor: Cursor, partition: int) -> str:
    """Returns the cursor's place in a partition, or the beginning of one that it lacks."""
    return cursor[partition] if partition < len(cursor) else BEGINNING


def number(entry_id: str) -> int:
    """Returns an entry's number. Numbers have no gap, so a difference counts entries."""
    return int(entry_id.partition("-")[2])


def before(entry_id: str) -> str:
    return f"{entry_id.partition('-')[0]}-{number(entry_id) - 1}"


def distance(cursor: Cursor, end: Cursor) -> int:
    return sum(max(0, number(last) - number(position(cursor, p))) for p, last in enumerate(end))


def earliest(cursors: Sequence[Cursor]) -> Cursor:
    """In each partition, the place of the cursor that is furthest behind."""
    return tuple(min(places, key=number) for places in zip_longest(*cursors, fillvalue=BEGINNING))


def latest(cursors: Sequence[Cursor]) -> Cursor:
    return tuple(max(places, key=number) for places in zip_longest(*cursors, fillvalue=BEGINNING))


def to_text(cursor: Cursor) -> str:
    return wrap(",".join(cursor))


def from_text(text: str) -> Cursor:
    return tuple(unwrap(text, f"{ENTRY_ID}(,{ENTRY_ID}){{0,{MAX_PARTITIONS - 1}}}").split(","))


def wrap(text: str) -> str:
    """Make a cursor of any kind opaque, and safe in a URL and a header."""
    return urlsafe_b64encode(text.encode()).decode().rstrip("=")


def unwrap(text: str, pattern: str) -> str:
    try:
        inside = urlsafe_b64decode(text.strip() + "==").decode()
    except ValueError:
        inside = None
    if inside is None or not re.fullmatch(pattern, inside):
        raise ValueError("This is not a cursor that this route gave out. Send one unchanged.")
    return inside
