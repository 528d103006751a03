"""Cuts a half-written end off Redis's append-only file, before Redis opens it.

Redis writes a script as MULTI ... EXEC. Left to itself, it cuts a torn file after the last whole
command and leaves that MULTI open, and its next start then commits the half. `redis-check-aof
--fix` cuts at the first flaw anywhere, with every acknowledged write after it. This only ever
drops an unfinished end, and leaves other damage for Redis to refuse.
"""

import mmap
import os
import re
from pathlib import Path
from typing import NamedTuple

import hiredis

_EXEC = b"*1\r\n$4\r\nEXEC\r\n"
_BLOCK = 1 << 16


class Dropped(NamedTuple):
    file: Path
    size: int
    commands: int
    """Whole commands of the unfinished script."""


def drop_torn_write(redis_folder: Path) -> Dropped | None:
    """Truncates the newest file after its last whole write. Returns what went, if anything."""
    path = _newest_file(redis_folder / "appendonlydir")
    if path is None or not (size := path.stat().st_size):
        return None
    with path.open("r+b") as file:
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            if content[-len(_EXEC) :].upper() == _EXEC.upper():
                return None
            whole, commands = _whole_writes(content)
        if whole == size:
            return None
        file.truncate(whole)
        os.fsync(file.fileno())
    return Dropped(path, size - whole, commands)


def _newest_file(folder: Path) -> Path | None:
    manifest = folder / "appendonly.aof.manifest"
    listed = manifest.read_text(errors="replace") if manifest.exists() else ""
    names = re.findall(r"^file (\S+) seq \d+ type i\b", listed, re.MULTILINE)
    return folder / names[-1] if names and (folder / names[-1]).exists() else None


def _whole_writes(content: mmap.mmap) -> tuple[int, int]:
    """The length of the whole writes, and the number of whole commands after them."""
    reader, end = hiredis.Reader(), _length_without_zeros(content)
    whole = position = in_script = 0
    for start in range(0, end, _BLOCK):
        reader.feed(content[start : min(start + _BLOCK, end)])
        try:
            while (command := reader.gets()) is not False:
                position += len(hiredis.pack_command(tuple(command)))
                name = command[0].upper()
                in_script = in_script + 1 if name == b"MULTI" or in_script else 0
                if name == b"EXEC" or not in_script:
                    whole, in_script = position, 0
        except (hiredis.ProtocolError, TypeError, LookupError, AttributeError):
            return len(content), 0
    # A damaged length can make all that follows it look like one unfinished command.
    if content.find(_EXEC, whole) >= 0 or content.find(_EXEC.lower(), whole) >= 0:
        return len(content), 0
    return whole, max(in_script - 1, 0)


def _length_without_zeros(content: mmap.mmap) -> int:
    """After a power cut, a file can be longer than what reached the disk. The rest reads as 0."""
    end = len(content)
    while end:
        start = max(end - _BLOCK, 0)
        if written := content[start:end].rstrip(b"\0"):
            return start + len(written)
        end = start
    return 0
