"""Keys, checkpoints and proofs, as people pass and save them."""

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

from service import json_input
from service.cli.terminal import BadInput
from service.results_log.notes import LOG, VerifierKey

_T = TypeVar("_T")
_MOST_BYTES = 1024 * 1024


class KeyOf(click.ParamType[VerifierKey]):
    name = "key"

    def __init__(self, type: bytes = LOG) -> None:
        self._type = type

    def convert(
        self, value: str, param: click.Parameter | None, ctx: click.Context | None
    ) -> VerifierKey:
        try:
            # `jq` with no -r leaves the quotes on.
            return VerifierKey.parse(value.strip('"'), self._type)
        except ValueError as error:
            where = " GET /v1/log gives the log's, as `key`." if self._type == LOG else ""
            self.fail(f"{error}.{where}", param, ctx)


def read_text_as(parse: Callable[[str], _T], path: Path, what: str) -> _T:
    """Undoes what saving or pasting does to line ends and blanks, none of which was signed."""
    try:
        with click.open_file(path, "rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ValueError("it is larger than 1 MiB")
        text = json_input.text_of(content).lstrip("\ufeff").strip()
        if text.startswith("{") and '"detail"' in text:
            raise ValueError(f"it holds the service's refusal: {text[:400]}")
        return parse("".join(f"{line.strip()}\n" for line in text.splitlines()))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise BadInput(f"{path} cannot be read as {what}: {cause}.") from None
