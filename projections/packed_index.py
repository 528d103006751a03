"""Texts of a read model's index that seldom change, packed many to a member.

Redis spends more on a member of a sorted set than a text itself takes, and neighbouring texts are
much alike. So a run of neighbours is compressed into one page, as in the leaves of a B-tree. A page
is the member `~<its first text>\\0<its texts>`, and so pages sort as their texts do.
"""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice, takewhile
from math import ceil
from typing import TypeAlias

from more_itertools import chunked, divide

from events.redis.client import RedisClient
from events.turns import taking_turns

Calls: TypeAlias = Sequence[Sequence[str | int]]
"""The arguments for each of several calls of one Redis command."""

_TEXTS_IN_A_PAGE = 64
_PAGES_AT_ONCE, _LOOKUPS_AT_ONCE = 4, 500


class PackedIndex:
    def __init__(self, redis: RedisClient, key: str) -> None:
        self._redis, self._key = redis, key

    def last_of(self, low: str, high: str, limit: int) -> list[str]:
        """Returns the last texts from `low` up to but not `high`, the last one first."""
        return list(islice(takewhile(lambda text: text >= low, self._before(high)), limit))

    def rewritten(
        self, present: Mapping[str, bool], read: Callable[[Calls], list[list[bytes]]]
    ) -> Iterator[tuple[bytes, bool]]:
        """Takes whether each text is to be present, and yields the same for pages.

        `read` gives the replies of ZREVRANGEBYLEX on the index.
        """
        by_page: dict[bytes, list[str]] = defaultdict(list)
        for texts in chunked(present, _LOOKUPS_AT_ONCE):
            pages = read([_pages_before(f"{text}\1", 1) for text in texts])
            for text, found in zip(texts, pages, strict=True):
                by_page[found[0] if found else b""].append(text)
        for page, changed in taking_turns(by_page.items()):
            if page:
                yield page, False
            if kept := sorted(t for t in {*_unpack(page), *changed} if present.get(t, True)):
                for part in divide(ceil(len(kept) / _TEXTS_IN_A_PAGE), kept):
                    yield _pack(list(part)), True

    def _before(self, high: str) -> Iterator[str]:
        while pages := self._redis.call("ZREVRANGEBYLEX", self._key, *_pages_before(high)):
            for texts in map(_unpack, pages):
                yield from (text for text in reversed(texts) if text < high)
                high = texts[0]


def _pages_before(text: str, count: int = _PAGES_AT_ONCE) -> tuple[str | int, ...]:
    return f"(~{text}", "[~", "LIMIT", 0, count


def _pack(texts: list[str]) -> bytes:
    return f"~{texts[0]}\0".encode() + zlib.compress("\n".join(texts).encode())


def _unpack(page: bytes) -> list[str]:
    return zlib.decompress(page.partition(b"\0")[2]).decode().split("\n") if page else []
