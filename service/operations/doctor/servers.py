"""Checks on how each Redis primary is set up."""

from collections.abc import Iterator

from events.errors import Unavailable
from events.redis.admin import RedisAdmin
from service.operations.doctor.finding import Finding, not_checked
from service.settings import Settings

_CORRUPT_TAIL = "aof-load-corrupt-tail-max-size"
"""Older servers have no such setting, and are safe without it."""
_HALF_AN_ACTION = "a crash in mid-write can bring half an action back, over acknowledged events"
_MEND = ", and run deploy/mend-aof.sh before each start of Redis"
_SAFE_SETTINGS = {
    "appendfsync": ("always", "a crash can lose acknowledged events", ""),
    "no-appendfsync-on-rewrite": (
        "no",
        "a crash during a rewrite can lose acknowledged events",
        "",
    ),
    "aof-load-truncated": ("no", _HALF_AN_ACTION, _MEND),
    _CORRUPT_TAIL: ("0", _HALF_AN_ACTION, _MEND),
}
_NEARLY_FULL = 0.9

SERVER_CHECKS = (
    *("info", "version", "cluster", "replica", "eviction", "appendonly", "memory", "replicas"),
    *("unwaited_replicas", "config", *_SAFE_SETTINGS),
)


def examine_servers(admin: RedisAdmin, settings: Settings) -> Iterator[Finding]:
    """Hosted Redis often forbids CONFIG, and sometimes INFO."""
    try:
        for info in admin.info():
            yield from judge_server(info, settings)
    except Unavailable as failure:
        what = "Redis's version, eviction policy, append-only file, memory and replicas"
        yield _forbidden("info", what, failure)
    if settings.embedded:
        return
    try:
        primaries = admin.settings(*_SAFE_SETTINGS)
    except Unavailable as failure:
        yield _forbidden("config", ", ".join(f"`{name}`" for name in _SAFE_SETTINGS), failure)
        return
    for stated in primaries:
        yield from _judge_settings(stated)


def judge_server(info: dict[str, str], settings: Settings) -> Iterator[Finding]:
    version, policy = info["redis_version"], info.get("maxmemory_policy", "noeviction")
    if int(version.partition(".")[0]) < 7:
        text = f"Redis {version} is too old. Upgrade to 7.0 or newer, or to Valkey."
        yield Finding("version", text, fatal=True)
    if info.get("cluster_enabled") == "1" and "+cluster://" not in settings.redis_url:
        text = "This server is part of a Cluster. Use a redis+cluster:// URL."
        yield Finding("cluster", text, fatal=True)
    if info.get("role") == "slave":
        text = "This server is a replica (READONLY). Use its primary, or a redis+sentinel:// URL."
        yield Finding("replica", text, fatal=True)
    if policy != "noeviction":
        all_keys = policy.startswith("allkeys")
        loses = "whole games" if all_keys else "the records that make a repeated request safe"
        text = (
            f"Redis has the eviction policy {policy}, which deletes {loses}. "
            "Set `maxmemory-policy noeviction`."
        )
        yield Finding("eviction", text, fatal=all_keys)
    if info.get("aof_enabled") == "0":
        text = "Redis keeps no append-only file, so a restart loses games. Set `appendonly yes`."
        yield Finding("appendonly", text)
    yield from _judge_memory(info, settings)
    yield from _judge_replicas(int(info.get("connected_slaves", 0)), settings.wait_replicas)


def _judge_memory(info: dict[str, str], settings: Settings) -> Iterator[Finding]:
    used, cap = int(info.get("used_memory", 0)), int(info.get("maxmemory", 0))
    if cap and used > _NEARLY_FULL * cap:
        limit = "--redis-memory" if settings.embedded else "`maxmemory`"
        yield Finding(
            "memory",
            f"Redis uses {used >> 20} of its {cap >> 20} MiB, and takes no writes once it is full. "
            f"Run `war archive`, lower --feed-cap, or raise {limit}.",
        )


def _judge_replicas(connected: int, waited_for: int) -> Iterator[Finding]:
    if connected < waited_for:
        yield Finding(
            "replicas",
            f"A primary has fewer than the {waited_for} replicas that each write waits "
            "for, so writes get 503. Add a replica, or lower WAR_WAIT_REPLICAS.",
        )
    elif connected > waited_for:
        yield Finding(
            "unwaited_replicas",
            f"Writes wait for {waited_for} of a primary's {connected} replicas, which does not "
            "protect them: a failover, even a planned one, can lose acknowledged events. "
            f"Set WAR_WAIT_REPLICAS={connected}.",
        )


def _judge_settings(stated: dict[str, str]) -> Iterator[Finding]:
    for name, (safe, risk, also) in _SAFE_SETTINGS.items():
        if name not in stated and name != _CORRUPT_TAIL:
            text = f"Could not check `{name}`, which this Redis does not show. It must be `{safe}`."
            yield Finding(name, text, unchecked=True)
        elif stated.get(name, safe) != safe:
            text = f"Redis has `{name} {stated[name]}`, so {risk}. Set `{name} {safe}`{also}."
            yield Finding(name, text)


def _forbidden(check: str, what: str, failure: Unavailable) -> Finding:
    if failure.cause not in ("permission", "command"):
        raise failure
    advice = f"Compare them with docs/redis.md yourself, and then pass --skip {check}."
    return not_checked(check, what, failure, advice)
