"""Logs as one JSON object a line, on standard error."""

import json
import logging
import sys
import traceback
from contextlib import suppress
from typing import Any

import msgspec

from events.schema import timestamps


def write(level: str, message: str, **fields: Any) -> None:
    """Writes one line. Requests skip `logging`, which would add a tenth to the cost of a flip."""
    entry = {
        "time": timestamps.to_text(timestamps.now()),
        "level": level,
        "message": message,
        **fields,
    }
    line = msgspec.json.encode(entry).decode() if level == "info" else json.dumps(entry)
    # A log on a full disk must not fail the request, and there is nowhere left to say so.
    with suppress(OSError):
        sys.stderr.write(line + "\n")


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and record.exc_info[1]:
            # An exception's text may quote a card or a token. Its type and its place cannot.
            fields["error"] = type(record.exc_info[1]).__name__
            frames = traceback.extract_tb(record.exc_info[2])
            fields["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        write(record.levelname.lower(), record.getMessage(), **fields)


def configure(level: str) -> None:
    logging.basicConfig(level=level.upper(), handlers=[JsonHandler()], force=True)
    for library in ("botocore", "httpx"):
        logging.getLogger(library).setLevel(logging.WARNING)
