"""Has Redis write its files anew, so that they no longer hold what was deleted."""

import time
from collections.abc import Iterator
from pathlib import Path

from events.errors import Unavailable
from events.redis.client import RedisClient
from service.wiring import Services

_BUSY = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
_TRIES = 20


def rewrite(services: Services) -> Iterator[str]:
    """Yields a sentence for each file that may hold deleted data still."""
    files = [("append-only file", "BGREWRITEAOF", "aof_last_bgrewrite_status")]
    # No command tells whether another server has a snapshot, from a save point or a replica.
    settings = services.settings
    if not settings.embedded or Path(settings.data_dir, "redis", "dump.rdb").exists():
        files.append(("dump.rdb", "BGSAVE", "rdb_last_bgsave_status"))
    for file, command, status in files:
        if cause := _failure_of(services.redis, command, status):
            yield f"The name may still be in Redis's {file} ({cause}). Run {command}."


def replicas(redis: RedisClient) -> int:
    """Their files are out of reach. 0 if Redis does not say, which `rewrite` reports."""
    try:
        return sum(int(info.get("connected_slaves", 0)) for info in redis.info("replication"))
    except Unavailable:
        return 0


def _failure_of(redis: RedisClient, command: str, status: str) -> str | None:
    for _ in range(_TRIES):
        try:
            # One that is under way began before the deletion.
            _when_idle(redis)
            redis.on_each_primary(command)
            failed = any(info.get(status) != "ok" for info in _when_idle(redis))
            return "its log says why it could not be written" if failed else None
        except Unavailable as error:
            cause = error.said or error.detail
            # Another erasure may have started one just now.
            if "in progress" not in cause and "child process is active" not in cause:
                break
    return cause


def _when_idle(redis: RedisClient) -> list[dict[str, str]]:
    while True:
        infos = redis.info("persistence")
        if not any(info.get(field) == "1" for info in infos for field in _BUSY):
            return infos
        time.sleep(0.05)
