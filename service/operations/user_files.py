"""Where a path that a user gave leads: a file, a link, a pipe, a device, or with `-` the shell."""

import errno
import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, Any

from events import disk

DASH = Path("-")


@contextmanager
def writing(path: Path) -> Iterator[IO[bytes]]:
    """Yields what `path` leads to. Only a regular file is replaced, and only when it is whole."""
    with _opened(path) as file:
        yield file
        file.flush()
        if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            os.fsync(file.fileno())


def is_standard_output(path: Path) -> bool:
    return _descriptor(path) == 1


def is_replaceable(path: Path) -> bool:
    """Whether `path` leads to a regular file or to none yet, and not to one that a shell opened."""
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(path.stat().st_mode):
            return False
    return _descriptor(path) is None


def _opened(path: Path) -> AbstractContextManager[IO[bytes]]:
    if is_replaceable(path):
        return disk.replacing(path.resolve())
    descriptor = _descriptor(path)
    if descriptor is None:
        return path.open("wb")
    # One that cannot be inherited is this process's own, such as its connection to Redis.
    if descriptor > 2 and not (path.exists() and os.get_inheritable(descriptor)):
        raise OSError(errno.EBADF, os.strerror(errno.EBADF), str(path))
    # Opening it again by its name would empty a file that the shell appends to.
    return open(descriptor, "wb", closefd=False)


def _descriptor(path: Path) -> int | None:
    """Returns the number of the open file that `-`, `/dev/stdout` or `/dev/fd/3` stands for."""
    if path == DASH:
        return 1
    with suppress(FileNotFoundError):
        path.stat()  # Raises for links that go round in a circle.
    if path.name.isdecimal() and path.parent.resolve() == Path("/dev/fd").resolve():
        return int(path.name)
    return _descriptor(path.absolute().parent / path.readlink()) if path.is_symlink() else None


class Piped(io.RawIOBase):
    """Input that comes only once. What is read of it is kept, so that it can be read again."""

    def __init__(self, name: str, pipe: IO[bytes], copy: IO[bytes]) -> None:
        self._name, self._pipe, self._copy = name, pipe, copy

    def __str__(self) -> str:
        return self._name

    def from_start(self) -> "Piped":
        self._copy.seek(0)
        return self

    def readinto(self, buffer: Any, /) -> int:
        content = self._copy.read(len(buffer))
        if not content:
            rest = content = self._pipe.read(len(buffer))
            try:
                while rest:
                    rest = rest[self._copy.write(rest) :]
            except OSError as error:
                error.filename = f"The copy of {self} in {gettempdir()}"
                raise
        buffer[: len(content)] = content
        return len(content)


@contextmanager
def rereadable(path: Path) -> Iterator[Path | Piped]:
    """Yields the path of a regular file as it is, and all other input as `Piped`."""
    if path != DASH and path.is_file():
        yield path
        return
    # The copy has no name, so not even a kill leaves it behind.
    with (
        nullcontext(sys.stdin.buffer) if path == DASH else path.open("rb") as pipe,
        TemporaryFile(buffering=0) as copy,
    ):
        yield Piped("Standard input" if path == DASH else str(path), pipe, copy)
