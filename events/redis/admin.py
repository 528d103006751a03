"""Questions and orders to the Redis servers themselves, as opposed to reading and writing data."""

import re
import time
from collections.abc import Mapping, Sequence
from typing import Literal

from events.errors import Unavailable
from events.redis import keys
from events.redis.client import RedisClient, Script, as_dict

File = Literal["append-only file", "dump.rdb"]
REWRITE_COMMANDS: dict[File, str] = {"append-only file": "BGREWRITEAOF", "dump.rdb": "BGSAVE"}

_OUTCOMES = {"append-only file": "aof_last_bgrewrite_status", "dump.rdb": "rdb_last_bgsave_status"}
_BUSY = ("aof_rewrite_in_progress", "aof_rewrite_scheduled", "rdb_bgsave_in_progress")
_TRIES = 20
_PROBE = Script(__name__, "probe")


class RedisAdmin:
    def __init__(self, redis: RedisClient) -> None:
        self._redis = redis
        self._info_is_forbidden = False

    def ping(self) -> None:
        self._redis.on_each_primary("PING")

    def info(self, *sections: str) -> list[dict[str, str]]:
        """Each primary's reply to INFO, by field."""
        replies = self._redis.on_each_primary("INFO", *sections)
        return [dict(re.findall(r"(\w+):(.*)\r", r.decode(errors="replace"))) for r in replies]

    def last_failover(self, key: str) -> str:
        """Returns a mark of the failover that made this key's server a primary, if Redis tells.

        A promoted replica shows the replication id that it used to follow. A restart clears that.
        """
        if self._info_is_forbidden:
            return ""
        try:
            (info,) = self._redis.send(key, ("INFO", "replication"))
        except Unavailable as failure:
            if failure.cause not in ("permission", "command"):
                raise
            # `war doctor` reports it.
            self._info_is_forbidden = True
            return ""
        found = re.search(r"master_replid2:(\w+)", info.decode(errors="replace"))
        return found[1] if found and found[1].strip("0") else ""

    def settings(self, *names: str) -> list[dict[str, str]]:
        """Each primary's values for these settings, as far as it shows them."""
        replies = self._redis.on_each_primary("CONFIG", "GET", *names)
        return [{name: value.decode() for name, value in as_dict(r).items()} for r in replies]

    def probe(self, types: Mapping[str, str], commands: Sequence[str] = ()) -> None:
        """Raises Unavailable if a write would fail, a key is mistyped or a command is forbidden.

        `types` has the type of each key. The keys share one hash tag. Nothing is written.
        """
        absent = keys.SCRATCH(keys.tag_of(next(iter(types))))
        mistyped, forbidden = self._redis.run(_PROBE, [absent, *types], *types.values(), *commands)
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

    def rewrite(self, file: File) -> str | None:
        """Has each primary write a file anew, without what was deleted. Returns why it did not."""
        for _ in range(_TRIES):
            try:
                # One that is under way began before the deletion.
                self._when_idle()
                self._redis.on_each_primary(REWRITE_COMMANDS[file])
                failed = any(info.get(_OUTCOMES[file]) != "ok" for info in self._when_idle())
                return "its log says why it could not be written" if failed else None
            except Unavailable as error:
                cause = error.said or error.detail
                # Someone else may have started one just now.
                if "in progress" not in cause and "child process is active" not in cause:
                    break
        return cause

    def _when_idle(self) -> list[dict[str, str]]:
        while True:
            infos = self.info("persistence")
            if not any(info.get(field) == "1" for info in infos for field in _BUSY):
                return infos
            time.sleep(0.05)


def _listed(names: list[bytes]) -> str:
    return ", ".join(dict.fromkeys(name.decode() for name in names))
