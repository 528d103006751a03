"""What a person's name may be, and when two names are the same."""

import re
import unicodedata
from collections.abc import Iterable

from events.schema import look_alikes

MAX_LENGTH = 40

# These reorder the text around them, so a name could rewrite the sentence that it is in.
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")
# Unicode's default-ignorable characters outside the category Cf: fillers and variation selectors.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]"
)
_PLAIN = str.maketrans(
    dict.fromkeys("`´ʹʻʼʽˈ‘’‛′ꞌ", "'")
    | dict.fromkeys("‐‑‒–—―−", "-")
    # Persian keyboards have a kaf and a yeh of their own.
    | {"\u06a9": "\u0643", "\u06cc": "\u064a", "\u0649": "\u064a"}
    # Symbols that draw nothing: the empty Braille cell, and the note with no head.
    | dict.fromkeys("\u2800\U0001d159", " ")
)
# What can begin a part of a name where no space marks it: Thai, Lao, Burmese and Khmer letters,
# the first consonant of a Korean syllable, kana, and Chinese characters.
_UNSPACED = re.compile(
    "[\u0e01-\u0eff\u1000-\u115e\u1780-\u17d3\u3041-\u30ff\u3400-\u9fff\U00020000-\U000323af]"
)
_LATIN_WITH_MARK = re.compile("LATIN SMALL LETTER ([A-Z]) WITH ")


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
        raise ValueError("A name cannot hold half of a character, as of a cut emoji.")
    if any(map(is_control, name)):
        raise ValueError("A name cannot hold control characters.")
    if len(name) > MAX_LENGTH or not name_key(name):
        raise too_long
    return name


def name_key(name: str) -> str:
    """Returns a key that is equal for names that a reader could take for each other.

    They may differ in case, Unicode form, blanks, the kind of apostrophe or hyphen, and look-alike
    letters of other scripts. An accent makes another name.
    """
    if name.isascii():
        return " ".join(name.replace("`", "'").lower().split())
    visible = "".join(c for c in _BLANKS.sub("", name) if unicodedata.category(c) != "Cf")
    words = unicodedata.normalize("NFKD", visible.translate(_PLAIN)).translate(_PLAIN).split()
    # Turkish has a dotted capital I, which folds to an i with a second dot.
    folded = re.sub("i\u0307+", "i", " ".join(map(look_alikes.fold, words)))
    return unicodedata.normalize("NFKC", folded)


def words_of(text: str) -> list[str]:
    """Returns the words of a name or a text, without case or accents, as a search compares them."""
    bare = unicodedata.normalize("NFKD", name_key(text))
    letters = (_without_stroke(c) for c in bare if unicodedata.category(c) != "Mn")
    return "".join(c if unicodedata.category(c)[0] not in "PZC" else " " for c in letters).split()


def findable_words(name: str) -> set[str]:
    """Returns the texts by whose start a search finds a name.

    Those are its words. In a script with no spaces between words, they are also the rest of a word
    from each character on, so that 太郎 finds 山田太郎.
    """
    words = words_of(name)
    rests = (word[letter.start() :] for word in words for letter in _UNSPACED.finditer(word))
    return {*words, *rests}


def is_found_by(name: str, starts: Iterable[str]) -> bool:
    """Whether the name has, for each of these, a word that starts with it."""
    words = findable_words(name)
    return all(any(word.startswith(start) for word in words) for start in starts)


def _without_stroke(letter: str) -> str:
    """Unicode does not take ø, ł and their like apart, but it names them after their letters."""
    named = not letter.isascii() and _LATIN_WITH_MARK.match(unicodedata.name(letter, ""))
    return named[1].lower() if named else letter
