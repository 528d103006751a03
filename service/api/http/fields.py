"""Fields that take input as people type it."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from marshmallow import ValidationError, fields, validate

from events.consumers import cursor
from events.schema import timestamps
from events.schema.cards import DECK, Card, parse_card, parse_cards
from events.schema.ids import RANDOM_ID, exact_id
from events.schema.names import MAX_LENGTH, clean_name, is_control, words_of
from events.schema.options import ENTROPY, MAX_TAG_VALUE, MAX_TAGS, check_reference, check_tags
from events.store.event_store import PAGE
from events.turns import taking_turns

MAX_PROSE = 2000
MAX_WAIT = 30
LARGEST = 2**53
"""Above this, JavaScript cannot tell whole numbers apart."""


class Parsed(fields.String):
    """Text that `parse` turns into a value. The message of its ValueError goes to the caller."""

    def __init__(self, parse: Callable[[str], Any], **options: Any) -> None:
        super().__init__(**options)
        self._parse = parse

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> Any:
        try:
            return self._parse(super()._deserialize(value, *arguments, **options))
        except ValueError as error:
            raise ValidationError(str(error)) from None


class Flag(fields.Boolean):
    """Only `true` or `false`. marshmallow's own field also takes "yes" and 1."""

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> bool:
        if not isinstance(value, bool):
            raise ValidationError("Must be true or false.")
        return value


class Few(fields.List[Any]):
    """A list whose length is checked before its items are."""

    def __init__(self, item: fields.Field[Any], fewest: int, most: int, **options: Any) -> None:
        self._length = validate.Length(fewest, most, error="Must have {min} to {max} items.")
        super().__init__(item, validate=self._length, **options)

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> list[Any]:
        if isinstance(value, list):
            value = taking_turns(self._length(value))
        return super()._deserialize(value, *arguments, **options)


class Repeated(Few):
    """A query parameter that may be given several times. A comma is part of its value."""


class Hand(fields.Field[list[Card]]):
    def __init__(self) -> None:
        cards = {"type": "array", "items": {"type": "string"}}
        super().__init__(metadata={"oneOf": [cards, {"type": "string", "examples": ["AS 10h 2♣"]}]})

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> list[Card]:
        if isinstance(value, str):
            return list(Parsed(parse_cards).deserialize(value))
        return list(Few(Parsed(parse_card), 1, len(DECK)).deserialize(value))


class Tags(fields.Field[dict[str, str]]):
    def __init__(self) -> None:
        super().__init__(
            metadata={
                "type": "object",
                "maxProperties": MAX_TAGS,
                "additionalProperties": {
                    "type": "string",
                    "minLength": 1,
                    "maxLength": MAX_TAG_VALUE,
                },
                "description": "The creator's references. They are public, and cannot be erased.",
            }
        )

    def _deserialize(self, value: Any, *arguments: Any, **options: Any) -> dict[str, str]:
        if not isinstance(value, dict):
            raise ValidationError('Must be an object, such as {"order": "A-17"}.')
        try:
            check_tags(value)
        except ValueError as error:
            raise ValidationError(str(error)) from None
        return dict(sorted(value.items()))


def name(**options: Any) -> Parsed:
    return Parsed(clean_name, metadata={"minLength": 1, "maxLength": MAX_LENGTH}, **options)


def reference(**options: Any) -> Parsed:
    """An app's own text, such as its id for a user. It is kept exactly as it is sent."""
    limits = {"minLength": 1, "maxLength": MAX_TAG_VALUE}
    return Parsed(check_reference, metadata=limits, **options)


def tag() -> Parsed:
    def parse(text: str) -> tuple[str, str]:
        key, colon, value = text.partition(":")
        if not colon:
            raise ValueError("Write a tag as key:value, such as order:A-17.")
        check_tags({key: value})
        return key, value

    return Parsed(parse, metadata={"pattern": "^[a-z0-9_]{1,32}:.+$"})


def player_id(**options: Any) -> Parsed:
    return matching(RANDOM_ID, "a registered player's id", exact_id, **options)


def search() -> Parsed:
    """Part of a name."""

    def parse(text: str) -> str:
        if not words_of(clean_name(text)):
            raise ValueError("Give the start of a word, with a letter or a digit in it.")
        return text.strip()

    return Parsed(parse, metadata={"minLength": 1, "maxLength": MAX_LENGTH})


def prose(**options: Any) -> Parsed:
    """What a person has written. It may have line breaks and tabs, and no other control."""

    def parse(text: str) -> str:
        text = re.sub("\r\n?|[\u2028\u2029]", "\n", text).strip()
        if not 1 <= len(text) <= MAX_PROSE:
            raise ValueError(f"Write 1 to {MAX_PROSE:,} characters.")
        if any(
            unicodedata.category(c) == "Cs" or (is_control(c) and c not in "\n\t") for c in text
        ):
            raise ValueError("It cannot hold control characters, or half of a character.")
        return text

    return Parsed(parse, metadata={"minLength": 1, "maxLength": MAX_PROSE}, **options)


def choice(choices: Iterable[str], **options: Any) -> Parsed:
    return Parsed(
        lambda text: text.strip().lower(), validate=validate.OneOf(list(choices)), **options
    )


def time(end_of_day: bool = False, **options: Any) -> Parsed:
    """With `end_of_day`, a day with an offset is its last millisecond, and otherwise its first."""
    return Parsed(
        partial(timestamps.from_text, end_of_day=end_of_day),
        metadata={"format": "date-time"},
        **options,
    )


def whole(low: int, high: int, strict: bool = True, **options: Any) -> fields.Integer:
    """A whole number in a range. Unless `strict`, it may be text, as in a query string."""
    errors: dict[str, Any] = {
        "invalid": "Must be a whole number" + (", with no quotes around it." if strict else ".")
    }
    return fields.Integer(
        strict=strict, validate=validate.Range(low, high), error_messages=errors, **options
    )


def count(**options: Any) -> fields.Integer:
    """A whole number from 0 up, in a query string."""
    return whole(0, LARGEST, strict=False, **options)


def page_size(default: int = PAGE) -> fields.Integer:
    return whole(1, PAGE, strict=False, load_default=default)


def wait() -> fields.Float:
    """The seconds for which a long poll may wait."""
    return fields.Float(validate=validate.Range(0, MAX_WAIT), load_default=0)


def matching(
    pattern: str, wanted: str, clean: Callable[[str], str] = str, **options: Any
) -> Parsed:
    def parse(text: str) -> str:
        if not re.fullmatch(pattern, clean(text)):
            raise ValueError(f"Must be {wanted}.")
        return clean(text)

    return Parsed(parse, metadata={"pattern": f"^{pattern}$"}, **options)


def entropy(**options: Any) -> Parsed:
    return matching(ENTROPY, "16 to 128 ASCII letters, digits, - or _", **options)


def sha256() -> Parsed:
    return matching(
        "[0-9a-fA-F]{64}", "a SHA-256, as 64 hex digits", lambda text: text.strip().lower()
    )


def position(pattern: str, **options: Any) -> Parsed:
    """A page's cursor, as a list gave it out in `next`."""
    return Parsed(lambda text: cursor.unwrap(text, pattern), **options)


def text(**options: Any) -> Parsed:
    """Any text that can be encoded, which a lone surrogate cannot."""
    return Parsed(lambda given: given.encode(errors="replace").decode(), **options)
