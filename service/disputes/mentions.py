"""Finds a person's name in what someone has written, in any script, without holding the name."""

import secrets
import unicodedata
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from events.schema.digests import digest
from events.schema.names import words_of

Mention = Literal["certain", "doubtful"]

_LONGEST_ENDING = 3
"""Letters that grammar may add to a name, as in "Anna Bergs Karten"."""
_LONGEST_ORDINARY_WORD = 6
"""A name of one word and at most this many letters may be an ordinary word too, as Will is."""
_DIGITS_KEPT = 6


class Fingerprint(Struct, frozen=True):
    """Recognises one name. It can confirm a guess, but the name cannot be read from it."""

    words: int
    is_lower_case: bool
    salt: str
    digest: str

    @classmethod
    def of(cls, name: str) -> "Fingerprint":
        words, salt = [word for word, _ in _words(name)], secrets.token_hex(8)
        return cls(len(words), name.islower(), salt, digest(salt + " ".join(words)))

    def shortened(self) -> "Fingerprint":
        """Returns the form that outlives an erasure. One in 17 million other names fits it too."""
        return replace(self, digest=self.digest[:_DIGITS_KEPT])

    def found_in(self, text: str) -> Mention | None:
        words = list(_words(text))
        found: Mention | None = None
        # Lower case tells a word from a name only if both the writer and the name use capitals.
        case_counts = not text.islower() and not self.is_lower_case
        for end in range(self.words, len(words) + 1) if self.words else ():
            phrase = " ".join(word for word, _ in words[end - self.words : end])
            last, is_lower_case = words[end - 1]
            for cut in range(min(_LONGEST_ENDING + 1, len(last)) if last.islower() else 1):
                name, ending = phrase[: len(phrase) - cut], last[len(last) - cut :]
                if not digest(self.salt + name).startswith(self.digest):
                    continue
                is_plain = case_counts and is_lower_case
                if len(name) > _LONGEST_ORDINARY_WORD or (ending in ("", "s") and not is_plain):
                    return "certain"
                found = "doubtful" if not (ending and is_lower_case) else found
        return found


def _words(text: str) -> Iterator[tuple[str, bool]]:
    """Yields each word as a search compares it, and whether it was written in lower case.

    In a script with no capitals, such as Chinese or Korean, a name runs on into the words around
    it. So each of its letters counts as a word, and so does each symbol.
    """
    spaced = "".join(
        f" {c} " if unicodedata.category(c).startswith(("Lo", "Lm", "S")) else c
        for c in unicodedata.normalize("NFKC", text)
    )
    return ((word, piece.islower()) for piece in spaced.split() for word in words_of(piece))
