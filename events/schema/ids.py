"""Ids. A game's is its partition's number, a hyphen, and 100 random bits."""

import re
import secrets
from base64 import b32encode

from events.errors import NoSuchGame
from events.schema.digests import digest

MAX_PARTITIONS = 64
"""A feed cursor names a place in each, and must fit in a URL and in a proxy's header buffer."""
RANDOM_ID = "[a-z2-7]{20}"

_GAME_ID = re.compile(f"(0|[1-9][0-9]{{0,3}})-{RANDOM_ID}")


def random_id() -> str:
    """100 random bits, safe in a URL, a shell and a file name."""
    return b32encode(secrets.token_bytes(15)).decode().lower()[:20]


def new_game_id(partitions: int) -> str:
    return f"{secrets.randbelow(partitions)}-{random_id()}"


def is_game_id(text: str) -> bool:
    return _GAME_ID.fullmatch(text) is not None


def partition_of(game: str) -> int:
    """Raises NoSuchGame if the text is no game's id."""
    match = _GAME_ID.fullmatch(game)
    if match is None:
        raise NoSuchGame
    return int(match[1])


def log_reference(game: str) -> str:
    """Returns what stands for a game in the log. Its id would let whoever reads that watch it."""
    return digest(f"log:{game.encode(errors='replace').decode()}")[:16]
