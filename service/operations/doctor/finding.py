"""What a check reports."""

from msgspec import Struct

from events.errors import Unavailable


class Finding(Struct, frozen=True):
    check: str
    text: str
    """What is wrong, and what to do."""
    fatal: bool = False
    """The service does not start with it."""
    unchecked: bool = False
    """Nothing was seen to be wrong, because the check could not be made."""


def not_checked(check: str, what: str, failure: Unavailable, advice: str) -> Finding:
    return Finding(
        check,
        f"Could not check {what} ({failure.said or failure.detail}). {advice}",
        unchecked=True,
    )
