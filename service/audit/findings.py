"""The checks of an audit, and the first fault that each one finds."""

import json
import re
from typing import Any, Literal, NamedTuple

from events.schema.digests import canonical

Check = Literal[
    "versions", "chain", "times", "seed", "entropy", "names", "shuffles", "hidden", "rules",
    "receipts", "signature", "draw", "games",
]  # fmt: skip
HEX_64 = re.compile("[0-9a-f]{64}")
"""The form of a SHA-256, a seed and a public key."""


class Fault(NamedTuple):
    version: int
    detail: str


class Findings(dict[Check, Fault]):
    def add(self, check: Check, version: int, expected: str, found: str) -> None:
        if check not in self or version < self[check].version:
            self[check] = Fault(
                version, f"At version {version}: expected {expected}, but found {found}."
            )


def exactly(value: Any) -> bytes | None:
    """For comparing values as JSON does, where `true` is not `1`. None if it is not JSON."""
    try:
        return canonical(value)
    except (TypeError, ValueError, RecursionError):
        return None


def quote(value: Any) -> str:
    """Text from a record is anyone's, so it is shown escaped and cut short."""
    try:
        text = json.dumps(value, default=repr)
    except (TypeError, ValueError, RecursionError):
        text = "a value that is not JSON"
    return text if len(text) <= 400 else text[:400] + "…"
