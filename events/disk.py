"""Writing a file so that a crash leaves the old content or the new, and never a part."""

import errno
import fcntl
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


_STEP = 4 * 2**20


class _SteadyFile(io.FileIO):
    """Goes to the disk as it grows. One large fsync at its end would hold up Redis's own."""

    _unsent = 0

    def write(self, content: Any, /) -> int:
        written = super().write(content)
        self._unsent += written
        if self._unsent >= _STEP and hasattr(os, "posix_fadvise"):
            # Linux starts writing these pages out, and does not wait for that.
            os.posix_fadvise(self.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            self._unsent = 0
        return written


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Yields a file that only its owner can read. It becomes `path` if the block succeeds."""
    _make_folder(path.parent)
    # The draft's name is fixed, so the next writer takes over what a killed one left behind.
    draft = path.with_name(f".{path.name}.part")
    with _locked(draft) as file:
        try:
            yield file
            file.flush()
            os.fsync(file.fileno())
            draft.replace(path)
        except BaseException as error:
            draft.unlink(missing_ok=True)
            if isinstance(error, OSError) and error.errno in _NO_ROOM:
                error.filename = str(path)
                # Closing would try the write again, and fail with no name.
                with suppress(OSError):
                    file.close()
            raise
    _sync(path.parent)


def _locked(draft: Path) -> BinaryIO:
    while True:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600)
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        # The writer before us may have renamed this very file while we waited.
        with suppress(FileNotFoundError):
            if os.path.samestat(os.fstat(descriptor), draft.stat()):
                os.ftruncate(descriptor, 0)
                return io.BufferedWriter(_SteadyFile(descriptor, "wb"))
        os.close(descriptor)


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync(folder.parent)


def _sync(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
