"""The temporary folder in which a node's workers keep their metrics."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

import psutil

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""prometheus-client reads it when it is imported, so this module does not import that."""


class Scratch:
    def __enter__(self) -> "Scratch":
        self.path = Path(tempfile.mkdtemp(prefix="war-metrics-"))
        return self

    def __exit__(self, *error: object) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def restore(self) -> bool:
        """Makes the folder again if a cleaner has removed it. Returns whether one had."""
        removed = not self.path.is_dir()
        _make_own(self.path)
        return removed


class SharedScratch:
    """The folder of the workers of one gunicorn master, which runs none of the service's code.

    It is named for the master, and removed by the next start after that has gone. The operator's
    own PROMETHEUS_MULTIPROC_DIR comes first.
    """

    def __init__(self, master: int) -> None:
        if not os.environ.get(FOLDER_VARIABLE):
            root, prefix = Path(tempfile.gettempdir()), f"war-gunicorn-{os.getuid()}-"
            for folder in root.glob(f"{prefix}*"):
                pid = folder.name.removeprefix(prefix)
                if pid.isdecimal() and not psutil.pid_exists(int(pid)):
                    shutil.rmtree(folder, ignore_errors=True)
            os.environ[FOLDER_VARIABLE] = str(_make_own(root / f"{prefix}{master}"))
        self.path = Path(os.environ[FOLDER_VARIABLE])
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._mark = self.path / f"worker-{os.getpid()}"
        self._mark.touch()

    def was_removed(self) -> bool:
        """Whether a cleaner has taken the files that this worker counts into."""
        return not self._mark.exists()


def _make_own(folder: Path) -> Path:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if folder.lstat().st_uid != os.getuid():
        raise PermissionError(errno.EPERM, "another user has made it", str(folder))
    return folder
