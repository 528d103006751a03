"""JSON as people really save and send it: request bodies, records, receipts and flags."""

import json
import re
from typing import Any, NoReturn

MAX_DEPTH = 16


class NotJson(ValueError):
    pass


def text_of(content: bytes, charset: str | None = None) -> str:
    """Decodes UTF-8, -16 or -32, with or without a byte-order mark, or else the stated charset."""
    encoding = json.detect_encoding(content)
    try:
        return content.decode(encoding)
    except UnicodeDecodeError as error:
        if charset and charset.lower() in ("iso-8859-1", "latin1", "windows-1252"):
            return content.decode("windows-1252", errors="replace")
        raise NotJson(f"byte {error.start} is not valid {encoding}; save it as UTF-8") from None


def parse_json(text: str) -> Any:
    if not text.strip():
        raise NotJson("it is empty")
    try:
        return _DECODER.decode(text.lstrip("\ufeff"))
    except json.JSONDecodeError as error:
        cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "it is cut short" if cut else error.msg.removesuffix(" at").lower()
        raise NotJson(f"{cause} at line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise NotJson(f"it is nested more than {MAX_DEPTH} levels deep") from None
    except NotJson:
        raise
    except ValueError:
        raise NotJson("a number in it is too long") from None


def parse_json_or_lines(text: str) -> Any:
    """Parses one document, or else a document on each line, which it returns as a list."""
    try:
        return parse_json(text)
    except NotJson as whole:
        documents: list[Any] = []
        for line in re.finditer(r"\S.*", text):
            try:
                documents.append(parse_json(line[0]))
            except NotJson as error:
                entry = NotJson(f"in entry {len(documents) + 1}, {error}")
                raise (entry if documents else whole) from None
        return documents


def check_depth(value: Any, room: int = MAX_DEPTH) -> None:
    if isinstance(value, dict | list):
        if not room:
            raise NotJson(f"it is nested more than {MAX_DEPTH} levels deep")
        for item in value.values() if isinstance(value, dict) else value:
            if type(item) is not str:
                check_depth(item, room - 1)


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Makes a dict, and refuses a key that is there twice: readers disagree on which counts."""
    result = dict(pairs)
    if len(result) < len(pairs):
        seen = set()
        for key, _ in pairs:
            if key in seen:
                raise NotJson(f"the key {key[:40]!a} is in one object twice")
            seen.add(key)
    return result


def _number(text: str) -> int | float:
    """Reads 3.0 as the whole number 3."""
    number = float(text)
    return int(number) if number.is_integer() else number


def _constant(name: str) -> NoReturn:
    raise NotJson(f"{name} is not a JSON value")


_DECODER = json.JSONDecoder(
    object_pairs_hook=_object, parse_float=_number, parse_constant=_constant
)
