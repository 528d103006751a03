"""The temporary folder in which a node's workers keep their metrics."""

import errno
import os
import shutil
import tempfile
from pathlib import Path

import psutil

FOLDER_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"
"""prometheus-client reads it when it is imported, so this module does not import that."""


class MetricsFolder:
    """The folder that `war serve` or the operator has named, or else one for gunicorn's master."""

    def __init__(self, master: int, supervised: bool) -> None:
        named = os.environ.get(FOLDER_VARIABLE)
        self.path = Path(named) if named else _folder_of(master)
        os.environ[FOLDER_VARIABLE] = str(self.path)
        # A cleaner of the temp directory may have removed it, and anyone could then take its name.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        if (supervised or not named) and self.path.lstat().st_uid != os.getuid():
            raise PermissionError(errno.EPERM, "another user has made it", str(self.path))
        self._mark = self.path / f"worker-{os.getpid()}"
        self._mark.touch()

    def was_removed(self) -> bool:
        """Whether a cleaner has taken the files that this worker counts into."""
        return not self._mark.exists()


def _folder_of(master: int) -> Path:
    """Also removes the folders of masters that have gone, since a master runs no War code."""
    root, prefix = Path(tempfile.gettempdir()), f"war-gunicorn-{os.getuid()}-"
    for folder in root.glob(f"{prefix}*"):
        pid = folder.name.removeprefix(prefix)
        if pid.isdecimal() and not psutil.pid_exists(int(pid)):
            shutil.rmtree(folder, ignore_errors=True)
    return root / f"{prefix}{master}"
