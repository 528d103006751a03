"""Tells what a Redis error means: its cause in one word, and a sentence that is safe to show."""

from redis import exceptions as errors

from events.errors import Cause, Unavailable, without_arguments

_NO_ROOM = ("No space left", "quota exceeded", "File too large")
_DETAILS: dict[Cause, str] = {
    "unreachable": "Redis is not available.",
    "busy": "Redis answers nothing until another client's long script or command ends (BUSY).",
    "login": "Redis refuses the service's user name or password (WRONGPASS).",
    "permission": "Redis does not let the service's user run a command that it needs (NOPERM).",
    "read_only": "This Redis is a replica, and takes no writes (READONLY).",
    "disk_full": "Redis's disk is full, so nothing can be written. Games can still be read.",
    "persistence": "Redis cannot save to its disk, and takes no writes (MISCONF).",
    "memory_full": "Redis is out of memory.",
    "replicas": "Redis takes no writes while too few replicas follow it.",
    "wrong_type": "One of the service's keys in Redis holds another type of value (WRONGTYPE).",
    "script": "One of the service's Lua scripts failed in Redis.",
    "command": "Redis refused one of the service's commands.",
}
_CODES = {"disk_full": "store_full", "memory_full": "store_full", "replicas": "replicas_behind"}


def explain(error: Exception, embedded: bool) -> Unavailable:
    """Returns the failure to raise. It leaves out Redis's own text, which may hold addresses.

    The embedded Redis has no replicas. It is made to demand one while its disk is full.
    """
    cause = _cause(error)
    if embedded and cause == "replicas":
        cause = "disk_full"
    return Unavailable(_DETAILS[cause], _CODES.get(cause, "store_unavailable"), cause)


def _cause(error: Exception) -> Cause:
    text = without_arguments(str(error))
    if text.startswith("BUSY "):
        return "busy"
    if isinstance(error, errors.OutOfMemoryError) or "OOM command not allowed" in text:
        return "memory_full"
    if isinstance(error, errors.AuthenticationError) or "invalid username-password" in text:
        return "login"
    if isinstance(error, errors.NoPermissionError) or any(
        sign in text for sign in ("ACL failure", "user executing the script can't")
    ):
        return "permission"
    if isinstance(error, errors.ReadOnlyError):
        return "read_only"
    if "MISCONF" in text:
        return "disk_full" if any(sign in text for sign in _NO_ROOM) else "persistence"
    if "NOREPLICAS" in text:
        return "replicas"
    if "WRONGTYPE" in text:
        return "wrong_type"
    # A primary that becomes a replica ends each command that is waiting with UNBLOCKED.
    is_moving = "cluster" in text.lower() or text.startswith("UNBLOCKED")
    if is_moving or type(error) is not errors.ResponseError:
        return "unreachable"
    return "script" if "script" in text else "command"
