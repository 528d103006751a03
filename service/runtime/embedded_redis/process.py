"""The service's own Redis, on a data folder that only one server may have open."""

import fcntl
import logging
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

import msgspec
import psutil
import redis
from more_itertools import flatten

from events import disk
from events.errors import Refused
from service.runtime import children
from service.runtime.embedded_redis import aof, capacity, redis_program
from service.runtime.embedded_redis.redis_program import Program

_LONGEST_SOCKET_PATH = 100
_HANDOVER_SECONDS = 3
_SECONDS_BETWEEN_DISK_PROBES = 1

_TAKING_WRITES = {"appendfsync": "always", "min-replicas-to-write": "0"}
_REFUSING_WRITES = {"min-replicas-to-write": "1", "appendfsync": "everysec"}
"""Each is applied in this order. With `always`, Redis exits when it cannot log a key's expiry."""

logger = logging.getLogger(__name__)


class FolderInUse(Refused):
    def __init__(self, folder: Path) -> None:
        super().__init__(
            "folder_in_use",
            f"The data folder {folder} is in use by another `war`. Stop that, "
            "or pass another --data-dir.",
        )


class EmbeddedRedis:
    """Runs a Redis on a data folder, under a lock that the server inherits."""

    def __init__(self, folder: Path, megabytes: int = 0) -> None:
        self._folder = folder.absolute()
        self._memory_cap = capacity.memory_cap(megabytes)
        self._disk_full = False
        self._next_probe = 0.0
        self._process: subprocess.Popen[bytes] | None = None
        self._socket = self._folder / "redis.sock"

    @property
    def url(self) -> str:
        return _url(self._socket)

    def __enter__(self) -> "EmbeddedRedis":
        (self._folder / "redis").mkdir(mode=0o700, exist_ok=True)
        self._lock = (self._folder / "lock").open("a+")
        try:
            self._take_lock()
            self._program = self._choose_program()
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        if self._process:
            children.stop(self._process)
        if self._socket.parent != self._folder:
            shutil.rmtree(self._socket.parent, ignore_errors=True)
        self._lock.close()

    def tend(self) -> None:
        """Restarts the server if it has died, and has it refuse writes while the disk is full."""
        if self._process and (self._process.poll() is not None or not self._socket.exists()):
            children.stop(self._process)
            self._socket.parent.mkdir(mode=0o700, exist_ok=True)
            self._start()
            logger.warning("Redis had stopped or lost its socket, and was started again")
        if self._disk_full and time.monotonic() < self._next_probe:
            return
        self._next_probe = time.monotonic() + _SECONDS_BETWEEN_DISK_PROBES
        full = capacity.disk_is_full(self._folder / "redis", self._disk_full)
        if full != self._disk_full:
            # A server that has just died is started again, with these settings, on the next call.
            with (
                suppress(redis.ConnectionError, redis.TimeoutError),
                redis.Redis.from_url(self.url) as client,
            ):
                for name, value in (_REFUSING_WRITES if full else _TAKING_WRITES).items():
                    client.config_set(name, value)
                self._note_disk(full)

    def _note_disk(self, full: bool) -> None:
        if full and not self._disk_full:
            logger.error(
                "The disk of %s is full. Writes are refused until it has room.", self._folder
            )
        elif self._disk_full and not full:
            logger.warning("The disk of %s has room again, and writes go on.", self._folder)
        self._disk_full = full

    def _take_lock(self) -> None:
        # A server whose launcher was killed is on its way out, and worth a short wait.
        give_up = time.monotonic() + _HANDOVER_SECONDS
        while not _try_lock(self._lock):
            if time.monotonic() > give_up or _is_running(_holder(self._folder)[0]):
                raise FolderInUse(self._folder)
            time.sleep(0.05)
        if len(os.fsencode(self._socket)) > _LONGEST_SOCKET_PATH:
            self._socket = Path(tempfile.mkdtemp(prefix="war-", dir="/tmp"), "redis.sock")
        self._lock.truncate(0)
        self._lock.write(f"{os.getpid()}\n{self._socket}")
        self._lock.flush()

    def _choose_program(self) -> Program:
        note = self._folder / "redis" / "made-by.json"
        try:
            maker = msgspec.json.decode(note.read_bytes(), type=Program) if note.exists() else None
        except msgspec.DecodeError:
            raise Refused(
                "bad_folder", f"{note} is damaged. Delete it, and the Redis on PATH is used."
            ) from None
        program = redis_program.find(maker)
        if program != maker:
            with disk.replacing(note) as file:
                file.write(msgspec.json.encode(program))
        return program

    def _start(self) -> None:
        log = self._folder / "redis" / "redis.log"
        if dropped := aof.drop_torn_write(log.parent):
            logger.warning(
                "Dropped a half-written end from %s: %d bytes, with %d whole commands of an "
                "unfinished script. Redis never acknowledged it, so nothing else has changed.",
                *dropped,
            )
        self._note_disk(capacity.disk_is_full(log.parent, was_full=self._process is not None))
        options = {
            "port": "0",
            "unixsocket": str(self._socket),
            "unixsocketperm": "700",
            "appendonly": "yes",
            "aof-load-truncated": "no",
            "save": "",
            "maxmemory": str(self._memory_cap),
            "maxmemory-policy": "noeviction",
            **(_REFUSING_WRITES if self._disk_full else _TAKING_WRITES),
        }
        flags = flatten((f"--{name}", value) for name, value in options.items())
        with log.open("ab") as output:
            self._process = children.start(
                [self._program.path, *flags],
                cwd=log.parent,
                stdout=output,
                stderr=output,
                pass_fds=[self._lock.fileno()],
                # SIGXFSZ stays ignored, so a limit on file size acts like a full disk.
                restore_signals=False,
            )
        while not _answers(self._socket):
            if self._process.poll() is not None:
                raise Refused("redis_failed", f"Redis did not start. {log} ends: {_last_line(log)}")
            time.sleep(0.02)


@contextmanager
def borrowed(folder: Path, megabytes: int = 0) -> Iterator[str]:
    """Yields the URL of the folder's Redis, which is started for the block if it is not running."""
    with (folder / "borrowers").open("a") as borrowers:
        fcntl.flock(borrowers, fcntl.LOCK_SH)
        while not _answers(socket := _holder(folder)[1]):
            with suppress(FolderInUse), EmbeddedRedis(folder, megabytes) as own:
                try:
                    yield own.url
                finally:
                    # Another command may be using this server by now.
                    fcntl.flock(borrowers, fcntl.LOCK_EX)
                return
            time.sleep(0.1)
        yield _url(socket)


def _last_line(log: Path) -> str:
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - 1000))
        line = file.read().decode(errors="replace").strip().rpartition("\n")[2]
    return line.partition(" # ")[2] or line


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _holder(folder: Path) -> tuple[int, Path]:
    """Returns the id of the process that holds the folder's lock, and its server's socket."""
    with suppress(OSError, ValueError):
        pid, _, socket = (folder / "lock").read_text().partition("\n")
        # A copy of a folder names the original's socket, so the note counts only while locked.
        with (folder / "lock").open() as lock:
            if not _try_lock(lock):
                return int(pid), Path(socket)
    return 0, folder / "redis.sock"


def _is_running(pid: int) -> bool:
    try:
        return bool(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _answers(socket: Path) -> bool:
    try:
        with redis.Redis.from_url(_url(socket)) as client:
            return bool(client.ping())
    except (redis.RedisError, OSError) as error:
        return "MISCONF" in str(error)


def _url(socket: Path) -> str:
    return f"unix://{quote(str(socket.absolute()))}"
