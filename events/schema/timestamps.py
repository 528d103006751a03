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
_AS_TYPED = re.compile(
    r"""(?P<day>\d{4}-\d\d-\d\d)
    (?:(?:T|,?\ )(?P<clock>\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?))?
    \ ?(?:Z|UTC|GMT|\(UTC\)
        |(?:UTC|GMT)?(?P<sign>[+-]|(?<=UTC|GMT)\ )(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?)""",
    re.VERBOSE | re.ASCII,
)
_LAST_OF_THE_DAY = "23:59:59.999"


def now() -> int:
    return time.time_ns() // 1_000_000


# The events of one action share a time.
@lru_cache(maxsize=16)
def to_text(milliseconds: int) -> str:
    seconds, rest = divmod(milliseconds, 1000)
    return f"{_second_to_text(seconds)}.{rest:03}Z"


@lru_cache(maxsize=1024)
def _second_to_text(seconds: int) -> str:
    return (_EPOCH + timedelta(seconds=seconds)).isoformat()[:19]


def from_text(text: str, end_of_day: bool = False) -> int:
    """Reads a time with its offset, as RFC 3339 has it or as people write it.

    A day with an offset stands for its first millisecond, or with `end_of_day` for its last.
    """
    example = "Write it like 2026-12-25T09:30:00Z, 2026-12-25 10:30 UTC or 2026-12-25+01:00."
    # Nearly every time that is read is one that `to_text` wrote.
    is_stored = len(text) == 24 and text[10] == "T" and text[19] == "." and text[23] == "Z"
    try:
        moment = datetime.fromisoformat(text if is_stored else _standard(text, end_of_day))
    except ValueError:
        raise ValueError(f"This is not a time. {example}") from None
    if moment.tzinfo is None:
        raise ValueError(f"This time has no offset. {example} In a URL, + is %2B.")
    return (moment - _EPOCH) // _MILLISECOND


def _standard(text: str, end_of_day: bool) -> str:
    """Rewrites a typed time in ISO 8601."""
    text = " ".join(text.upper().replace("\N{MINUS SIGN}", "-").split())
    text = _SPACE_FOR_PLUS.sub(r"\1+\2", text)
    if not (typed := _AS_TYPED.fullmatch(text)):
        return text
    hour, _, rest = (typed["clock"] or (_LAST_OF_THE_DAY if end_of_day else "0:00")).partition(":")
    sign = "-" if typed["sign"] == "-" else "+"
    offset = f"{sign}{typed['hours'] or '':0>2}:{typed['minutes'] or '00'}"
    return f"{typed['day']}T{hour:0>2}:{rest}{offset}"
