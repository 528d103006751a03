"""Finding a Redis server to run, or fetching one."""

import asyncio
import fcntl
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import platformdirs
from msgspec import Struct

from events.errors import Refused

OLDEST = (7, 0)
FETCH_SECONDS = 300


class Program(Struct, frozen=True):
    path: str
    name: str
    """`redis-server` or `valkey-server`. Neither reads the other's files."""
    version: tuple[int, ...]

    def can_open(self, maker: "Program | None") -> bool:
        if maker is None:
            return self.version >= OLDEST
        return self.name == maker.name and self.version[:2] >= maker.version[:2]


def find(maker: Program | None = None) -> Program:
    """Returns a server that can open the files which `maker` wrote."""
    name, version = (maker.name, maker.version[:2]) if maker else ("redis-server", OLDEST)
    wanted = f"{name} >={'.'.join(map(str, version))}"
    for path in _candidates(maker, name, wanted):
        program = _inspect(path)
        if program and program.can_open(maker):
            return program
    raise Refused(
        "no_redis", f"The fetched Redis does not run here. Install {wanted}, or pass --redis-url."
    )


def _candidates(maker: Program | None, name: str, wanted: str) -> Iterator[str]:
    if maker:
        yield maker.path
    yield from filter(None, map(shutil.which, ("redis-server", "valkey-server")))
    cache = platformdirs.user_cache_path("war", ensure_exists=True)
    fetched, done = cache / name / "bin" / name, cache / f"{name}.done"
    with (cache / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if done.exists():
            yield str(fetched)
        _fetch(wanted, cache / name)
        done.touch()
        yield str(fetched)


def _inspect(path: str) -> Program | None:
    try:
        output = subprocess.run(
            [path, "--version"], capture_output=True, text=True, check=True
        ).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    version = re.search(r"v=(\d+)\.(\d+)\.(\d+)", output)
    # Valkey often installs itself as redis-server too.
    is_valkey = "valkey" in (output + Path(path).resolve().name).lower()
    name = "valkey-server" if is_valkey else "redis-server"
    return Program(path, name, tuple(map(int, version.groups()))) if version else None


def _fetch(wanted: str, prefix: Path) -> None:
    from rattler import VirtualPackage, install, solve

    async def fetch() -> None:
        packages = await solve(["conda-forge"], [wanted], virtual_packages=VirtualPackage.detect())
        await install(packages, target_prefix=prefix, show_progress=False)

    print(f"Fetching {wanted} from conda-forge, once ...", file=sys.stderr)
    try:
        asyncio.run(asyncio.wait_for(fetch(), FETCH_SECONDS))
    except Exception as error:  # rattler's errors share no base class.
        late = isinstance(error, TimeoutError)
        cause = f"not done in {FETCH_SECONDS} s" if late else " ".join(str(error).split())[:200]
        raise Refused(
            "no_redis", f"Could not fetch Redis ({cause}). Install {wanted}, or pass --redis-url."
        ) from error
