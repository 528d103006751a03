"""Game ids, and the Redis keys of the log.

The braces are a Cluster hash tag: one partition's keys live on one node, so one script can
write them all.
"""

import re
import secrets
from base64 import b32encode
from typing import NamedTuple

from events.errors import NoSuchGame

MAX_PARTITIONS = 64
"""A feed cursor names a place in each, and must fit in a URL and in a proxy's header buffer."""

META = "war:{meta}:store"

_GAME_ID = re.compile(r"(0|[1-9][0-9]{0,3})-[a-z2-7]{20}")


def random_id() -> str:
    """100 random bits, safe in a URL, a shell and a file name."""
    return b32encode(secrets.token_bytes(15)).decode().lower()[:20]


def new_game_id(partitions: int) -> str:
    return f"{secrets.randbelow(partitions)}-{random_id()}"


def is_game_id(text: str) -> bool:
    return _GAME_ID.fullmatch(text) is not None


def partition_of(game: str) -> int:
    match = _GAME_ID.fullmatch(game)
    if match is None:
        raise NoSuchGame
    return int(match[1])


def in_partition(partition: int, name: str) -> str:
    return f"war:{{{partition}}}:{name}"


def feed(partition: int) -> str:
    return in_partition(partition, "feed")


def of_feed(partition: int) -> list[str]:
    """The feed, and the id of the newest entry that retention has dropped from it."""
    return [feed(partition), in_partition(partition, "feed-trimmed")]


def deadlines(partition: int) -> str:
    return in_partition(partition, "deadlines")


def ended(partition: int) -> str:
    return in_partition(partition, "ended")


class GameKeys(NamedTuple):
    """The keys that a script on one game is given, in this order."""

    stream: str
    people: str
    snapshot: str
    request: str
    feed: str
    deadlines: str
    ended: str
    payers: str


def of_game(game: str, request: str = "") -> GameKeys:
    prefix = in_partition(partition_of(game), "")
    return GameKeys(
        f"{prefix}game:{game}",
        f"{prefix}people:{game}",
        f"{prefix}snapshot:{game}",
        f"{prefix}request:{request}",
        f"{prefix}feed",
        f"{prefix}deadlines",
        f"{prefix}ended",
        f"{prefix}payers",
    )
