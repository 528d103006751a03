"""Asks Redis whether it would take the service's writes, without writing anything."""

from collections.abc import Mapping, Sequence

from events.errors import Unavailable
from events.redis.client import RedisClient, Script

_PROBE = Script("events.redis", "probe")


def probe(redis: RedisClient, types: Mapping[str, str], commands: Sequence[str] = ()) -> None:
    """Raises Unavailable if a write would fail, a key has another type, or a command is forbidden.

    `types` has the type of each key. The keys share one hash tag.
    """
    first = next(iter(types))
    absent = first[: first.index("}") + 1] + ":probe"
    mistyped, forbidden = redis.run(_PROBE, [absent, *types], *types.values(), *commands)
    if forbidden:
        raise Unavailable(
            f"Redis does not let the service's user run {_listed(forbidden)} (NOPERM).",
            cause="permission",
        )
    if mistyped:
        raise Unavailable(
            f"Redis holds another type of value than the service's in {_listed(mistyped)} "
            "(WRONGTYPE).",
            cause="wrong_type",
        )


def _listed(names: list[bytes]) -> str:
    return ", ".join(dict.fromkeys(name.decode() for name in names))
