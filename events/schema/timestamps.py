"""Time is whole milliseconds since 1970 inside, and RFC 3339 text outside."""

import re
import time
from datetime import UTC, datetime, timedelta
from functools import lru_cache

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
LAST_MILLISECOND = (datetime.max.replace(tzinfo=UTC) - _EPOCH) // _MILLISECOND

# An unescaped "+" in a query string arrives as a space.
_SPACE_FOR_PLUS = re.compile(r"(:\d\d(?:[.,]\d+)?) (\d\d(?::?\d\d)?)$")


def now() -> int:
    return time.time_ns() // 1_000_000


def to_text(milliseconds: int) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{_second_to_text(seconds)}.{rest:03}Z"


@lru_cache(maxsize=1024)
def _second_to_text(seconds: int) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat()[:19]


def from_text(text: str) -> int:
    example = "Write it like 2026-12-25T09:30:00Z or 2026-12-25T10:30:00+01:00."
    try:
        moment = datetime.fromisoformat(_SPACE_FOR_PLUS.sub(r"\1+\2", text.strip().upper()))
    except ValueError:
        raise ValueError(f"This is not a time. {example}") from None
    if moment.tzinfo is None:
        raise ValueError(f"This time has no offset. {example}")
    return (moment - _EPOCH) // _MILLISECOND
