"""Letters of different scripts that look the same, from Unicode's confusables data (UTS #39).

Two letters of one script are never merged: real names differ by no more than `I` and `l`.
"""

import unicodedata
from collections.abc import Iterator
from functools import cache


def fold(word: str) -> str:
    """Folds the case of a word in NFKD, and gives each letter's shape one spelling."""
    if word.isascii():
        return word.lower()
    to_latin, by_shape = _tables()
    latin, letters = word.translate(to_latin), list(filter(str.isalpha, word))
    # As it is typed, a word of several scripts may pose as Latin. Case folding would hide that.
    if len(set(map(_script, letters))) > 1 and "".join(filter(str.isalpha, latin)).isascii():
        word = latin
    return unicodedata.normalize("NFKD", word.casefold()).casefold().translate(by_shape)


@cache
def _tables() -> tuple[dict[int, str], dict[int, str]]:
    """Returns two translations: of look-alikes to ASCII, and of small letters to one per shape."""
    shapes = dict(_shapes())
    to_latin = {ord(c): alike[0] for c, alike in shapes.items() if alike[0].isascii()}
    # A small letter goes with its capital, which is the same name: a Cyrillic EN is an H.
    capitals = {chr(code).casefold(): c.lower() for code, c in to_latin.items() if c.isupper()}
    by_shape: dict[int, str] = {}
    taken = set()
    for letter in sorted(c for c in {*shapes, *capitals} if len(c) == 1 and c == c.casefold()):
        target = capitals.get(letter) or shapes[letter][0]
        target, script = capitals.get(target, target), _script(letter)
        is_rare_latin = script == "LATIN" and target.isascii()
        if is_rare_latin or (script != _script(target) and (script, target) not in taken):
            by_shape[ord(letter)] = target
            taken.add((script, target))
    return to_latin, by_shape


def _shapes() -> Iterator[tuple[str, list[str]]]:
    """Yields each letter outside ASCII, with all of its case that look like it, lowest first."""
    # It reads a megabyte of JSON, which a service of ASCII names never needs.
    from confusable_homoglyphs.confusables import confusables_data

    # The data pairs each letter with its prototype, in both directions.
    paired = {
        letter.strip("\u200e"): {other["c"].strip("\u200e") for other in others}
        for letter, others in confusables_data.items()
    }
    for letter, others in paired.items():
        if _is_plain_letter(letter) and not letter.isascii():
            shape = filter(_is_plain_letter, others.union(*(paired[other] for other in others)))
            yield letter, sorted(shape, key=lambda c: (c.isupper() != letter.isupper(), c))


def _is_plain_letter(text: str) -> bool:
    return len(text) == 1 and text.isalpha() and unicodedata.is_normalized("NFKD", text)


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
