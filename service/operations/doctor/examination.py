"""Runs every check, and reports each one that could not be made."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial

from events.errors import Unavailable
from service.operations import readiness
from service.operations.doctor import data
from service.operations.doctor.finding import Finding, not_checked
from service.operations.doctor.servers import examine_servers
from service.wiring import Services

_ADVICE = {
    "permission": "docs/redis.md lists the commands that the user needs.",
    "disk_full": "Make room on it, or stop the service and move the data to a larger one.",
    "persistence": "Redis's log says why.",
    "wrong_type": "Stop what else writes to `war:*`, delete that key, and run `war rebuild`. "
    "If it held the feed or accounts, restore a backup.",
}


def examine(
    services: Services, skip: Collection[str] = (), on_game: Callable[[], None] = lambda: None
) -> list[Finding]:
    """Fatal findings come first. Raises Unavailable if Redis cannot be reached at all."""
    found = list(dict.fromkeys(examine_servers(services)))
    if not any(finding.check in ("cluster", "version") for finding in found):
        found += _examine_store(services, skip, on_game)
    kept = (finding for finding in found if finding.fatal or finding.check not in skip)
    return sorted(kept, key=lambda finding: (not finding.fatal, finding.unchecked))


def _examine_store(
    services: Services, skip: Collection[str], on_game: Callable[[], None]
) -> Iterator[Finding]:
    checks: dict[str, Callable[[Services], Iterable[Finding]]] = {
        "format": lambda services: filter(None, [data.newer_format(services)]),
        "writes": _check_writes,
        "scripts": _check_scripts,
        "restore": data.check_restore,
        "secret": data.check_secret,
        "archive": data.check_archive,
        "feed": data.check_feed,
        "projections": data.check_projections,
    }
    if "games" not in skip:
        checks["games"] = partial(data.check_games, on_game=on_game)
    for name, check in checks.items():
        try:
            for finding in check(services):
                yield finding
                if finding.check == "format":
                    return
        except Unavailable as failure:
            if failure.cause in ("unreachable", "login"):
                raise
            yield not_checked(name, f"the {name}", failure, "Put that right, and check again.")


def _check_writes(services: Services) -> Iterator[Finding]:
    try:
        for warning in readiness.require_writable(services):
            yield Finding("writes", f"{warning} Until that ends, writes get 503.")
    except Unavailable as failure:
        if failure.cause in ("unreachable", "login"):
            raise
        advice = _ADVICE.get(failure.cause or "", "")
        said = f"Redis said: {failure.said}" if failure.said and not advice else ""
        yield Finding("writes", " ".join(filter(None, [failure.detail, advice, said])))


def _check_scripts(services: Services) -> Iterator[Finding]:
    for cause, seconds_ago, text in services.incidents.notes():
        if cause == "script":
            yield Finding(
                "scripts",
                f"One of the service's Lua scripts failed {seconds_ago} seconds ago. Unless "
                f"something else wrote to `war:*`, report it as a bug. Redis said: {text}",
            )
