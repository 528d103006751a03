"""Ids. A game's is its partition's number, a hyphen, and 100 random bits."""

import re
import secrets
import unicodedata
from base64 import b32encode
from urllib.parse import unquote

from events.errors import NoSuchGame
from events.schema.digests import digest

MAX_PARTITIONS = 64
"""A feed cursor names a place in each, and must fit in a URL and in a proxy's header buffer."""
RANDOM_ID = "[a-z2-7]{20}"

_GAME_ID = re.compile(f"(0|[1-9][0-9]{{0,3}})-{RANDOM_ID}")
_ANY_ID = re.compile(f"(?:[0-9]{{1,4}}-)?{RANDOM_ID}", re.ASCII | re.IGNORECASE)

_MOST_ENCODINGS = 3
"""A mail program's link checker encodes a link that a tracker may have encoded already."""
_LINE_BREAK_IN_MAIL = re.compile(r"=?\r?\n(?: *>)*")
_LOOK_ALIKES = str.maketrans("İı‐‒–—−", "ii-----")
_WHOLE, _BROKEN = (
    re.compile(rf"(?<![a-z0-9])(games?/|replay/)?((?:0|[1-9][0-9]{{0,3}}){rest})(?![a-z0-9])")
    for rest in (f"-{RANDOM_ID}", " ?-(?: ?[a-z2-7]){20}")
)

_TOURNAMENT = re.compile(
    r"(?<![a-z0-9-])(?:war-)?tournaments?[/-] ?((?:[a-z2-7] ?){19}[a-z2-7])(?![a-z0-9])"
)
_ALONE = re.compile(rf"(?<![\w/=-])({RANDOM_ID})(?![\w-])")


def random_id() -> str:
    """100 random bits, safe in a URL, a shell and a file name."""
    return b32encode(secrets.token_bytes(15)).decode().lower()[:20]


def new_game_id(partitions: int) -> str:
    return f"{secrets.randbelow(partitions)}-{random_id()}"


def is_game_id(text: str) -> bool:
    return _GAME_ID.fullmatch(text) is not None


def typed_game_id(text: str) -> str | None:
    """Finds a game's id in what a person typed or pasted, such as a link or a file's name.

    Case does not matter, nor do the blanks, line breaks and encodings that mail programs add.
    Returns None if the text names no game, or several.
    """
    text = _as_meant(text)
    found = _WHOLE.findall(text) or _BROKEN.findall(text)
    # A link's tracking parameters may look like an id too.
    games = [game for route, game in found if route] or [game for _, game in found]
    distinct = {game.replace(" ", "") for game in games}
    return distinct.pop() if len(distinct) == 1 else None


def typed_tournament_id(text: str) -> str | None:
    """Finds a tournament's id in what a person typed or pasted, like `typed_game_id`."""
    text = _as_meant(text)
    distinct = {id.replace(" ", "") for id in _TOURNAMENT.findall(text) or _ALONE.findall(text)}
    return distinct.pop() if len(distinct) == 1 else None


def _as_meant(text: str) -> str:
    for _ in range(_MOST_ENCODINGS):
        text = unquote(_LINE_BREAK_IN_MAIL.sub(" ", text))
    visible = (c for c in text if unicodedata.category(c) not in ("Cf", "Mn"))
    text = unicodedata.normalize("NFKC", "".join(visible)).translate(_LOOK_ALIKES)
    return " ".join(text.lower().split())


def exact_id(text: str) -> str:
    """Reads the id of a game, a player or a dispute, in any case and with blanks around it.

    Any other text is returned as it is, and so names nothing.
    """
    return text.strip().lower() if _ANY_ID.fullmatch(text.strip()) else text


def partition_of(game: str) -> int:
    """Raises NoSuchGame if the text is no game's id."""
    match = _GAME_ID.fullmatch(game)
    if match is None:
        raise NoSuchGame
    return int(match[1])


def log_reference(game: str) -> str:
    """Returns what stands for a game in log lines. Its id would let their readers watch it."""
    return digest(f"log:{game.encode(errors='replace').decode()}")[:16]
