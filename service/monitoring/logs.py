"""The log, on standard error: one JSON object a line, or short readable lines on a terminal."""

import json
import logging
import sys
import time
import traceback
from contextlib import suppress
from typing import Any

import msgspec

from events.schema import timestamps
from service.monitoring.plain_text import plain

_on_a_terminal = False


def write(level: str, message: str, **fields: Any) -> None:
    """Writes one line. Requests skip `logging`, which would add a tenth to the cost of a flip."""
    line = (_readable if _on_a_terminal else _as_json)(level, message, fields)
    # A log on a full disk must not fail the request, and there is nowhere left to say so.
    with suppress(OSError):
        sys.stderr.write(line)


def _as_json(level: str, message: str, fields: dict[str, Any]) -> str:
    entry = {
        "time": timestamps.to_text(timestamps.now()),
        "level": level,
        "message": message,
        **fields,
    }
    return (msgspec.json.encode(entry).decode() if level == "info" else json.dumps(entry)) + "\n"


def _readable(level: str, message: str, fields: dict[str, Any]) -> str:
    if message != "request":
        details = (f"{name}={value}" for name, value in fields.items() if value and name != "trace")
        words = [f"{level}:", message, *details]
    elif fields["status"] < 400 and not fields["route"].startswith("/v1/"):
        # The page's files, and health checks.
        return ""
    else:
        words = ["{status} {method:6} {route}  {ms:.0f} ms".format(**fields), fields["code"] or ""]
    lines = [f"{time.strftime('%H:%M:%S')} {' '.join(words)}".rstrip()]
    lines += [f"    {frame}" for frame in fields.get("trace", ())]
    return "".join(f"{plain(line)}\n" for line in lines)


class JsonHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        fields = dict(getattr(record, "fields", {}))
        if record.exc_info and record.exc_info[1]:
            # An exception's text may quote a card or a token. Its type and its place cannot.
            fields["error"] = type(record.exc_info[1]).__name__
            frames = traceback.extract_tb(record.exc_info[2])
            fields["trace"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
        write(record.levelname.lower(), record.getMessage(), **fields)


def hide_malformed_request(record: logging.LogRecord) -> bool:
    """A filter for gunicorn's log, which quotes such a request. That may hold a token."""
    if str(record.msg).startswith("Invalid request"):
        record.msg, record.args = "a malformed request was refused", ()
    return True


def configure(level: str) -> None:
    global _on_a_terminal
    _on_a_terminal = sys.stderr.isatty()
    logging.basicConfig(level=level.upper(), handlers=[JsonHandler()], force=True)
    for library in ("botocore", "httpx"):
        logging.getLogger(library).setLevel(logging.WARNING)
