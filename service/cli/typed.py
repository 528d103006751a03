"""Reading what people type: the blanks around a value, and a game's id."""

import os
from collections.abc import Sequence
from pathlib import Path

import click

from events.schema.ids import typed_game_id
from service.cli import terminal

_OUR_VARIABLES = ("WAR_", "AWS_")


class GameId(click.ParamType[str]):
    """A game, given by its id or by any link or file name that holds the id."""

    name = "id"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> str:
        return typed_game_id(value) or self.fail(no_game(value), param, ctx)


def no_game(text: str) -> str:
    return terminal.plain(f"{text} is neither a game's id nor a link that holds one.")


def names_a_file(text: str) -> bool:
    """Whether something of this name exists. A link may be too long to be a name at all."""
    try:
        return Path(text).expanduser().exists()
    except (OSError, RuntimeError):
        return False


def trim_variables() -> None:
    """Trims the variables that hold settings. One that is left empty counts as not set."""
    for name, value in os.environ.items():
        if name.startswith(_OUR_VARIABLES):
            os.environ[name] = _trimmed(value)


def trim_arguments(arguments: Sequence[str]) -> list[str]:
    def trim(argument: str) -> str:
        flag, equals, value = argument.partition("=")
        return f"{flag}={_trimmed(value)}" if equals and flag[:2] == "--" else _trimmed(argument)

    return list(map(trim, arguments))


def _trimmed(value: str) -> str:
    """Drops the blanks that a paste, or a file with Windows line ends, leaves around a value.

    They stay if they are part of an existing file's or folder's name, since data may be in it.
    """
    clean = value.strip()
    if clean == value or not names_a_file(value.removeprefix("file://")):
        return clean
    terminal.note(
        f"Using {value!r}, which exists with that blank or line end in its name. "
        "Rename it while nothing runs on it, and the blank will be ignored."
    )
    return value
