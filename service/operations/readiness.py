"""Whether the store can keep the service's promises right now."""

from collections.abc import Iterator

from events.errors import Unavailable
from events.redis import keys, permissions
from events.redis.probe import probe
from events.store import groups
from projections.shelf import TYPES
from service.accounts import accounts, keyring
from service.wiring import Services

SCRIPT_ERROR_SECONDS = 30
"""For how long after a script has failed the service is not ready."""


def check(services: Services) -> list[str]:
    """Returns warnings, or raises the Unavailable that makes the service not ready."""
    warnings = require_writable(services)
    for cause, seconds_ago, _ in services.incidents.notes():
        what = "a Lua script failed" if cause == "script" else "a key had the wrong type"
        text = f"In Redis, {what} {seconds_ago} seconds ago. `war doctor` says more."
        if cause == "script" and seconds_ago < SCRIPT_ERROR_SECONDS:
            raise Unavailable(text, cause=cause)
        warnings.append(text)
    return warnings


def require_writable(services: Services) -> list[str]:
    """Raises Unavailable unless Redis would take a write to each part of the store.

    Full memory and missing replicas are returned as warnings. They end by themselves, through
    archiving or a failover, and the nodes should get requests meanwhile.
    """
    services.redis.ping()
    warnings, commands = {}, list(permissions.SERVING)
    for types in _fixed_keys(services):
        try:
            probe(services.redis, types, commands)
        except Unavailable as failure:
            if failure.cause not in ("memory_full", "replicas"):
                raise
            warnings[failure.cause] = failure.detail
        commands = []
    return list(warnings.values())


def _fixed_keys(services: Services) -> Iterator[dict[str, str]]:
    """The type of each key that is not one game's or one request's, by hash tag."""
    yield dict.fromkeys((keys.META, keyring.KEYS, groups.SETTINGS), "hash")
    yield dict.fromkeys(
        (accounts.PLAYERS, accounts.NAMES, accounts.PLAYER_TOKENS, accounts.STAFF), "hash"
    )
    yield {services.shelf.key(part): kind for part, kind in TYPES.items()}
    for p in range(services.meta.partitions()):
        yield {keys.feed(p): "stream", keys.deadlines(p): "zset", keys.ended(p): "zset"}
