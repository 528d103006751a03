"""Reading what people type: the blanks around a value, ids, addresses, and one name of several."""

import os
import re
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import click

from events.schema import timestamps
from events.schema.ids import RANDOM_ID, typed_game_id
from service import json_input
from service.cli import terminal

_OUR_VARIABLES = ("WAR_", "AWS_")
_BLANKS = r"[\s\u200b\u200e\u200f\u202a-\u202e\u2060\ufeff]+"
"""Blanks, and the marks of no width that come along with text copied from a page or a chat."""
_AROUND = re.compile(rf"^{_BLANKS}|{_BLANKS}\Z")
_QUOTED = re.compile(r"""(["'])((?:(?!\1).)*)\1""")
_PLAIN_HTTP = re.compile(r"(localhost|[\d.]+|[\w.-]+:(?!443\b)\d+)(/|$)")
_RANDOM_ID = re.compile(rf"(?<![a-z0-9-]){RANDOM_ID}(?![a-z0-9])")

as_given: dict[str, str] = {}
"""Each argument and variable as it was before trimming, keyed by its trimmed value."""


class UserPath(click.Path):
    """A path that may start with `~`, which a shell leaves as it is in `--flag=~/file`.

    `-` is never a file's name. That file is `./-`.
    """

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "-" and not self.allow_dash:
            self.fail("it cannot be standard input or output. For that name, say ./-", param, ctx)
        if value != "-" and Path(value) == Path("-"):
            value = Path(value).absolute()
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111


def json_value(text: str) -> Any:
    """A flag's type: click reports the ValueError."""
    try:
        return json_input.parse_json(text)
    except json_input.NotJson as error:
        raise ValueError(f"this is not JSON: {error}.") from None


def utc_time(text: str) -> str:
    """A flag's type: a time with its offset, as the API writes it."""
    milliseconds = timestamps.from_text(text)
    try:
        return timestamps.to_text(milliseconds)
    except OverflowError:
        raise ValueError("In UTC, this time is outside the years 1 to 9999.") from None


def game_id(text: str) -> str:
    """A flag's type: a game, given by its id or by any link or file name that holds the id."""
    if found := typed_game_id(text):
        return found
    raise ValueError(no_game(text))


def no_game(text: str) -> str:
    return terminal.plain(f"{text} is neither a game's id nor a link that holds one.")


def random_id_in(text: str) -> str:
    """Returns the one id of a player or a dispute that a link or a sentence holds, or the text."""
    found = set(_RANDOM_ID.findall(unquote(unquote(text)).lower()))
    return found.pop() if len(found) == 1 else text


def choice(text: str, names: Collection[str], noun: str) -> str:
    """Returns the name that is meant, whatever its case, and with - or _ between its words."""
    for name in names:
        if name.replace("_", "-") == text.strip().lower().replace("_", "-"):
            return name
    raise terminal.BadInput(f"There is no {noun} {text}. There are: {', '.join(names)}.")


def with_scheme(address: str) -> str:
    """A site's address that has no scheme is HTTPS, unless it is local or names a port."""
    if "://" in address:
        return address
    return f"{'http' if _PLAIN_HTTP.match(address) else 'https'}://{address}"


def names_a_file(text: str) -> bool:
    """Whether something of this name exists. A link may be too long to be a name at all."""
    try:
        return Path(text).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def trim_variables() -> None:
    """Trims the variables that hold settings. One that is left empty counts as not set.

    Quotes go too, which `docker run --env-file` and some other readers of env files leave on.
    """
    for name, value in os.environ.items():
        if name.startswith(_OUR_VARIABLES):
            clean = _AROUND.sub("", value)
            quoted = _QUOTED.fullmatch(clean)
            os.environ[name] = _unless_a_file(value, quoted[2].strip() if quoted else clean)


def trim_arguments(arguments: Sequence[str]) -> list[str]:
    def trim(argument: str) -> str:
        flag, equals, value = argument.partition("=")
        return f"{flag}={_trimmed(value)}" if equals and flag[:2] == "--" else _trimmed(argument)

    return list(map(trim, arguments))


def _trimmed(value: str) -> str:
    """Drops the blanks that a paste, or a file with Windows line ends, leaves around a value."""
    return _unless_a_file(value, _AROUND.sub("", value))


def _unless_a_file(value: str, clean: str) -> str:
    """Returns `clean`, unless a file or a folder is named `value`, since data may be in it."""
    as_given[clean] = value
    if clean == value or not names_a_file(value.removeprefix("file://")):
        return clean
    terminal.note(
        f"Using {value!r}, which exists with that blank, line end or quote in its name. "
        "Rename it while nothing runs on it, and that will be ignored."
    )
    return value
