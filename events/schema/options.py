"""The limits on what a new game may ask for."""

import re
import unicodedata

MIN_SEATS, MAX_SEATS = 2, 8
MAX_WAR_CARDS = 5
MAX_ROUNDS = 10_000
MAX_TURN_SECONDS = 604_800
ENTROPY = "[A-Za-z0-9_-]{16,128}"
"""The pattern of a player's entropy, and of the secret that proves a resignation."""
MAX_TAGS, MAX_TAG_VALUE = 10, 128
TAG_KEY = "[a-z0-9_]{1,32}"


def check_tags(tags: dict[str, str]) -> None:
    """Raises ValueError unless a game may have these tags."""
    if len(tags) > MAX_TAGS:
        raise ValueError(f"A game has at most {MAX_TAGS} tags.")
    for key, value in tags.items():
        if not re.fullmatch(TAG_KEY, key):
            raise ValueError(f"The key {key[:40]!a} is not 1 to 32 of a-z, 0-9 and _.")
        check_reference(value, f"The value of {key}")


def check_reference(value: object, what: str = "It") -> str:
    """Returns an app's own text, such as a tag's value, as it is. Raises ValueError for another."""
    if not isinstance(value, str) or not 1 <= len(value) <= MAX_TAG_VALUE:
        raise ValueError(f"{what} must be text of 1 to {MAX_TAG_VALUE} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in value):
        raise ValueError(f"{what} has a control character, or half of a character.")
    return value
