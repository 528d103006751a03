"""How much memory and disk this machine has for the embedded Redis."""

import os
import resource
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil

MEGABYTE = 1 << 20

_RESERVE = 16 * MEGABYTE
_CGROUPS = Path("/sys/fs/cgroup")


def memory_cap(megabytes: int) -> int:
    """Returns bytes. With 0, half of the memory, as rewriting Redis's file can need the rest."""
    return megabytes * MEGABYTE or min(psutil.virtual_memory().total, *_group_limits()) // 2


def disk_is_full(folder: Path, was_full: bool) -> bool:
    """Whether less than a small reserve is free. A full disk stays full until twice that is."""
    total, _, free = shutil.disk_usage(folder)
    largest_file = resource.getrlimit(resource.RLIMIT_FSIZE)[0]
    if largest_file != resource.RLIM_INFINITY:
        total = min(total, largest_file)
        free = min(free, largest_file - max(_sizes(folder / "appendonlydir"), default=0))
    reserve = min(_RESERVE, total // 20)
    if was_full:
        return free < 2 * reserve or not _can_write(folder, min(reserve, MEGABYTE))
    return free < reserve


def _group_limits() -> list[int]:
    """The memory limits of a container or a systemd unit, and of the groups above it."""
    files = [_CGROUPS / "memory.max", _CGROUPS / "memory" / "memory.limit_in_bytes"]
    with suppress(OSError):
        own = Path(Path("/proc/self/cgroup").read_text().rpartition("::/")[2].strip())
        files += [_CGROUPS / group / "memory.max" for group in (own, *own.parents)]
    limits = [1 << 62]
    for file in files:
        with suppress(OSError, ValueError):
            limits.append(int(file.read_text()))
    return limits


def _sizes(folder: Path) -> list[int]:
    # A rewrite may delete a file while the folder is listed.
    with suppress(FileNotFoundError):
        return [path.stat().st_size for path in folder.glob("*.incr.aof")]
    return []


def _can_write(folder: Path, size: int) -> bool:
    """Tries a real write, since a quota does not show in the free space."""
    try:
        with tempfile.TemporaryFile(dir=folder) as probe:
            probe.write(bytes(size))
            probe.flush()
            os.fsync(probe.fileno())
    except OSError:
        return False
    return True
