"""Checks that Redis, the data and the secret are fit to keep the service's promises."""

import re
from collections.abc import Iterator
from contextlib import suppress

from msgspec import Struct

from events.errors import Unavailable
from events.meta import STORE_FORMAT
from service.wiring import Services

WRONG_SECRET = (
    "The secret is not the one that this store's receipts are signed with. Set WAR_SECRET to the "
    "one that the other nodes use, or make this one current with `war secret rotate`."
)


class Finding(Struct, frozen=True):
    check: str
    text: str
    """What is wrong, and what to do."""
    fatal: bool = False
    """The service does not start with it."""


def examine(services: Services) -> list[Finding]:
    found = list(dict.fromkeys(_servers(services)))
    if not any(finding.check == "cluster" for finding in found):
        found += _data(services)
    return sorted(found, key=lambda finding: not finding.fatal)


def newer_format(services: Services) -> Finding | None:
    stored = services.meta.get("format") or str(STORE_FORMAT)
    if stored.isdecimal() and int(stored) <= STORE_FORMAT:
        return None
    text = (
        f"The data is in format {stored}, newer than this release's {STORE_FORMAT}. Upgrade `war`."
    )
    return Finding("format", text, fatal=True)


def _servers(services: Services) -> Iterator[Finding]:
    for reply in services.store.on_each_primary("INFO"):
        yield from judge_server(dict(re.findall(r"(\w+):(.*)\r", reply.decode())), services)
    # Hosted Redis often forbids CONFIG.
    with suppress(Unavailable):
        for _, policy in services.store.on_each_primary("CONFIG", "GET", "appendfsync"):
            if policy != b"always":
                yield Finding(
                    "appendfsync",
                    f"Redis has `appendfsync {policy.decode()}`, so a crash can lose acknowledged "
                    "events. Set `appendfsync always`.",
                )


def judge_server(info: dict[str, str], services: Services) -> Iterator[Finding]:
    settings, version, policy = (
        services.settings,
        info["redis_version"],
        info.get("maxmemory_policy", "noeviction"),
    )
    if int(version.partition(".")[0]) < 7:
        yield Finding(
            "version",
            f"Redis {version} is too old. Upgrade to 7.0 or newer, or to Valkey.",
            fatal=True,
        )
    if info.get("cluster_enabled") == "1" and "+cluster://" not in settings.redis_url:
        yield Finding(
            "cluster", "This server is part of a Cluster. Use a redis+cluster:// URL.", fatal=True
        )
    if info.get("role") == "slave":
        yield Finding(
            "replica",
            "This server is a replica. Use its primary, or a redis+sentinel:// URL.",
            fatal=True,
        )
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
    if int(info.get("connected_slaves", 0)) < settings.wait_replicas:
        yield Finding(
            "replicas",
            f"A primary has fewer than the {settings.wait_replicas} replicas that each write waits "
            "for, so writes get 503. Add a replica, or lower WAR_WAIT_REPLICAS.",
        )


def _data(services: Services) -> Iterator[Finding]:
    if finding := newer_format(services):
        yield finding
        return
    if services.meta.get("restoring"):
        yield Finding("restore", "A restore was cut off. Run `war restore` again.", fatal=True)
    if services.settings.secret and services.keyring.current() not in (
        None,
        services.signer.public_key,
    ):
        yield Finding("secret", WRONG_SECRET, fatal=True)
    try:
        services.log.require_own_archive()
    except Unavailable as error:
        cause = f" Check WAR_ARCHIVE_URL: {error.__cause__}" if error.__cause__ else ""
        yield Finding("archive", error.detail + cause)
