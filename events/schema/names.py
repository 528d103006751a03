"""What a person's name may be, and when two names are the same."""

import re
import unicodedata

MAX_LENGTH = 40

# These reorder the text around them, so a name could rewrite the sentence that it is in.
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# Unicode's default-ignorable characters outside the category Cf: fillers and variation selectors.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)


def is_control(character: str) -> bool:
    return character in _DIRECTION_CONTROLS or unicodedata.category(character) in {"Cc", "Zl", "Zp"}


def clean_name(text: str) -> str:
    too_long = ValueError(f"A name has 1 to {MAX_LENGTH} characters.")
    text = text.strip()
    # Normalising a long run of combining marks takes quadratic time.
    if len(text) > 4 * MAX_LENGTH:
        raise too_long
    name = unicodedata.normalize("NFC", text)
    if any(unicodedata.category(character) == "Cs" for character in name):
        raise ValueError("A name cannot hold a lone surrogate.")
    if any(map(is_control, name)):
        raise ValueError("A name cannot hold control characters.")
    if len(name) > MAX_LENGTH or not name_key(name):
        raise too_long
    return name


def name_key(name: str) -> str:
    """Returns a key that is equal for names that differ only in case, form or invisible marks."""
    visible = "".join(c for c in _BLANKS.sub("", name) if unicodedata.category(c) != "Cf")
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", visible).casefold())
    return unicodedata.normalize("NFKC", folded.casefold()).strip()


def words_of(text: str) -> list[str]:
    """Returns the words of a name or a text, without case or accents, as a search compares them."""
    bare = unicodedata.normalize("NFKD", name_key(text))
    letters = (c for c in bare if unicodedata.category(c) != "Mn")
    return "".join(c if unicodedata.category(c)[0] not in "PZC" else " " for c in letters).split()
