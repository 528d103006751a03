"""Records and receipts, as people save them."""

from pathlib import Path
from typing import Any

import click
import msgspec

from service import json_input
from service.audit.receipts import Receipt
from service.audit.record import MAX_BYTES, Record
from service.cli.terminal import BadInput

_MOST_CONTAINERS, _MOST_VALUES = 1_000_000, 4_500_000
"""Limits on memory: a parsed value is far larger than its text. No real record reaches them."""


def read_record(path: Path, or_tournament: bool = False) -> Record:
    try:
        return Record.parse(json_input.parse_json(_text(path)), or_tournament)
    except ValueError as error:
        raise BadInput(f"{path} cannot be read as a record: {error}.") from None


def read_receipts(path: Path) -> list[Receipt]:
    """Reads a receipt, a list of them, a reply that holds one, or one of these on each line."""
    try:
        found = _receipts_in(json_input.parse_json_or_lines(_text(path)))
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise BadInput(f"{path} cannot be read as receipts: {error}.") from None
    if not found:
        raise BadInput(f"{path} holds no receipt.")
    return found


def _receipts_in(document: Any) -> list[Receipt]:
    if isinstance(document, list):
        return [receipt for item in document for receipt in _receipts_in(item)]
    if (
        isinstance(document, dict)
        and (inner := document.get("receipts", document.get("receipt"))) is not None
    ):
        return _receipts_in(inner)
    return [msgspec.convert(document, Receipt)]


def _text(path: Path) -> str:
    try:
        with click.open_file(path, "rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise ValueError(error.strerror) from None
    if len(content) > MAX_BYTES:
        raise ValueError(f"it is larger than {MAX_BYTES // 2**20} MiB")
    containers = content.count(b"{") + content.count(b"[")
    if containers > _MOST_CONTAINERS or content.count(b",") > _MOST_VALUES:
        raise ValueError("it holds more values than any game does")
    return json_input.text_of(content)
